// Paints the timeline: its axes, its rows with the names of their calls, and the waiting that each rank causes.
import { color, drawPixels } from "./canvas.js";
import { page, pathName } from "./data.js";
import { clamp, moment, seconds } from "./format.js";
import { barOf, paintCriticalPath, paintMessages, paintSelection } from "./timeline_marks.js";
import { Bands, Columns, activities } from "./timeline_pixels.js";

/**
 * @typedef {import("./canvas.js").Pen} Pen
 * @typedef {import("./viewport.js").Viewport} Viewport
 * @typedef {import("./hierarchy.js").Span} Span
 */

const thinnestSplit = 6;

/**
 * Rows that are thinner than two pixels share a band.
 * @param {Viewport} view
 * @returns {Span[]}
 */
function bandsOf(view) {
  const [first, count] = [Math.round(view.top), Math.round(view.count)];
  const each = Math.ceil((2 * count) / view.frame.height);
  return Array.from({ length: Math.ceil(count / each) }, (_, band) => [
    first + band * each,
    first + Math.min(count, (band + 1) * each),
  ]);
}

/**
 * The rows that share a band with one.
 * @param {Viewport} view
 * @param {number} row
 */
export function bandAt(view, row) {
  return view.rows.slice(...(bandsOf(view).find(([first, end]) => first <= row && row < end) ?? [0, 0]));
}

/** The share of waiting that gives a thin row the full colour: well above the mean of the run. */
export function fullWaiting() {
  const { time, allocation } = page.assessment;
  const waiting = time.reduce((sum, part) => sum + (part.name.endsWith("waiting") ? part.seconds : 0), 0);
  return [0.05, 0.1, 0.2, 0.5].find((share) => share > (2 * waiting) / allocation) ?? 1;
}

/** @param {Viewport} view */
export function hasThinRows(view) {
  return view.frame.height / Math.round(view.count) < thinnestSplit;
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Span[][]} detail by row in sight, its bars
 */
function paintRows(pen, view, detail) {
  const { left, top, width, height } = view.frame;
  const columns = new Columns(view, view.from, view.to, width);
  const bands = new Bands(width, height);
  const [hasDetail, full] = [detail.some((spans) => spans.length > 0), fullWaiting()];
  for (const [first, end] of bandsOf(view)) {
    columns.measure(view.rows.slice(first, end));
    if (!view.isExact(view.rows[first])) detail[first - Math.round(view.top)].forEach((span) => columns.overlay(span));
    const [y, thickness] = barOf(view, first, end);
    if (hasThinRows(view)) bands.blend(columns, y - top, thickness, full);
    else bands.stack(columns, y - top, thickness, hasDetail);
  }
  drawPixels(pen, bands.image, [left, top, width, height]);
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Span[][]} detail
 */
function paintNames(pen, view, detail) {
  const { bars } = view.tracks;
  const inks = ["muted", ...activities.map((name) => `on-${name}`)].map(color);
  const x = (/** @type {number} */ time) => view.x(clamp(time, view.from, view.to));
  pen.textAlign = "left";
  detail.forEach((spans, row) => {
    const [top, height] = barOf(view, Math.round(view.top) + row);
    for (const [first, end] of spans.filter((span) => span[1] - span[0] < 8 * view.frame.width)) {
      for (let bar = first; bar < end; bar++) {
        const [left, right] = [x(bars.begin[bar]), x(bars.end[bar])];
        if (right - left < 8) continue;
        if (bars.begin[bar] > view.from) pen.clearRect(Math.round(left), top, 1, height);
        const arrival = x(bars.begin[bar] + bars.waiting[bar]);
        const isWaiting = arrival - left > right - arrival;
        const room = Math.floor(((isWaiting ? arrival - left : right - arrival) - 8) / 6.4);
        if (room < 5 || height < 13 || bars.path[bar] < 0) continue;
        const name = pathName(bars.path[bar]);
        const withShare = bars.isGap[bar] && bars.share[bar] < 9 ? `${name} (≥${10 * bars.share[bar]}%)` : name;
        const text = withShare.length <= room ? withShare : bars.isGap[bar] && bars.share[bar] < 5 ? "" : name;
        pen.fillStyle = inks[isWaiting ? 4 : bars.state[bar]];
        pen.fillText(
          text.length > room ? `${text.slice(0, room - 1)}…` : text,
          (isWaiting ? left : arrival) + 4,
          top + height / 2 + 1,
        );
      }
    }
  });
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 */
function paintTimeAxis(pen, view) {
  const { left, top, width, height } = view.frame;
  const labelWidth = pen.measureText(moment(view.to, (view.to - view.from) / 20)).width;
  const least = ((view.to - view.from) / width) * Math.max(width / 12, labelWidth + 24);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  pen.textAlign = "center";
  for (let tick = Math.ceil(view.from / step); tick * step <= view.to; tick++) {
    const x = Math.round(view.x(tick * step));
    pen.fillStyle = color("line");
    pen.fillRect(x, top - 5, 1, height + 5);
    pen.fillStyle = color("muted");
    if (x < left + width - labelWidth / 2) pen.fillText(moment(tick * step, step, view.to), x, top - 13);
  }
}

/**
 * Where the names would collide, the selected rank has its way, and a tick leads from each name to its row.
 * @param {Pen} pen
 * @param {Viewport} view
 */
function paintRowNames(pen, view) {
  const { left, height } = view.frame;
  const [top, rows] = [Math.round(view.top), view.visible()];
  const middle = (/** @type {number} */ row) => view.y(top + row + 0.5);
  const each = height / rows.length;
  const step = each >= 13 ? 1 : 2 ** Math.ceil(Math.log2(24 / each));
  const marked = rows.findIndex((row) => row.rank <= view.rank && view.rank <= row.lastRank);
  pen.textAlign = "right";
  rows.forEach((row, i) => {
    const collides = marked >= 0 && Math.abs(middle(i) - middle(marked)) < 12;
    if (i !== marked && (i % step !== 0 || collides)) return;
    const thread = row.location >= 0 && step === 1 && i > 0 && view.locations.threadName(row.location);
    pen.fillStyle = color(i === marked ? "focus" : thread ? "muted" : "text");
    pen.fillText(thread || view.locations.rowName(row), left - 8, middle(i), left - 10);
    if (step > 1) pen.fillRect(left - 5, Math.floor(middle(i)), 5, 1);
  });
}

/**
 * A bar beside each rank. A band has that of its worst rank, so that one among thousands stands out.
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {number} room
 */
function paintBlame(pen, view, room) {
  const { left, top, width } = view.frame;
  const { rank: ranks, seconds: costs } = view.timeline.blame;
  if (room < 8) return;
  const x = left + width + 8;
  pen.textAlign = "left";
  pen.fillStyle = color("muted");
  if (room > 60) pen.fillText("delay costs", x, top - 13);
  for (const [first, end] of bandsOf(view)) {
    const rows = view.rows
      .slice(first, end)
      .filter((row) => row.location < 0 || !view.locations.threadName(row.location));
    const blame = rows.reduce((most, row) => Math.max(most, view.blameOf(row)), 0);
    const [y, height] = barOf(view, first, end);
    const thickness = clamp(height, blame === costs[0] ? 3 : 1, 6);
    const hasText = room > 60 && (height >= 24 ? blame > 0 : blame === costs[0] && hasThinRows(view));
    const barTop = Math.round(y + (height - thickness) / 2 + (hasText && height >= 24 ? 7 : 0));
    pen.fillStyle = color("blame");
    pen.fillRect(x, barTop, (room * blame) / costs[0], thickness);
    pen.fillStyle = color("text");
    if (hasText)
      pen.fillText(
        height >= 24 ? seconds(blame) : `rank ${ranks[0]}`,
        x,
        barTop + (barTop < top + 12 && height < 24 ? 11 : -8),
      );
  }
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {{width: number, height: number}} size
 */
export function paintTimeline(pen, view, size) {
  const isNarrow = size.width < 600;
  const nameWidth = (/** @type {string} */ name) => pen.measureText(name).width;
  const longest = Math.max(
    nameWidth(view.locations.rowName({ ...view.rows[view.rows.length - 1], location: -1 })),
    view.layers.threads && view.locations.hasThreads ? 90 : 52,
  );
  const left = Math.round(Math.min(longest, isNarrow ? 72 : 130)) + (isNarrow ? 12 : 20);
  const blameRoom = view.timeline.blame.rank.length === 0 || page.ranks === 1 ? 0 : isNarrow ? 16 : 68;
  const width = Math.max(1, size.width - left - blameRoom - 16);
  view.frame = { left, top: 28, width, height: clamp(size.height - 32, 1, 96 * Math.round(view.count)) };

  const detail = view.visible().map((row) => view.barsOf(row));
  paintTimeAxis(pen, view);
  paintRowNames(pen, view);
  paintBlame(pen, view, blameRoom);
  pen.save();
  pen.beginPath();
  pen.rect(left, view.frame.top - 2, width, view.frame.height + 4);
  pen.clip();
  paintRows(pen, view, detail);
  if (!hasThinRows(view)) paintNames(pen, view, detail);
  const hidesMessages = view.layers.messages && paintMessages(pen, view, detail);
  const isPathJoined = view.layers.path && paintCriticalPath(pen, view, detail);
  paintSelection(pen, view);
  pen.restore();
  return { detail, hidesMessages, isPathJoined };
}

/**
 * The mean over all ranks for the whole run, as an image of a given size.
 * @param {Viewport} view
 * @param {number} width
 * @param {number} height
 */
export function wholeRunPixels(view, width, height) {
  const { begin, end, bins } = view.timeline;
  const masters = Array.from(view.locations.first.subarray(0, -1));
  const rows = bins
    ? (bins.isByLocation ? masters : Array.from({ length: bins.shares[0].length / bins.width }, (_, row) => row)).map(
        (row) => ({ location: -1, bins: row }),
      )
    : masters.map((location) => ({ location, bins: -1 }));
  const [columns, bands] = [new Columns(view, begin, end, width), new Bands(width, height)];
  columns.measure(rows.map((row) => ({ rank: 0, lastRank: 0, ...row })));
  bands.stack(columns, 0, height);
  return bands.image;
}
