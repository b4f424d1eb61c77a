// What lies over the rows of the timeline: the messages, the critical path, and the selection.
import { color } from "./canvas.js";
import { clamp } from "./format.js";
import { firstIndex } from "./hierarchy.js";

/**
 * @typedef {import("./canvas.js").Pen} Pen
 * @typedef {import("./viewport.js").Viewport} Viewport
 * @typedef {import("./hierarchy.js").Span[][]} Detail by row in sight, its bars
 */

const mostMessages = 400;

/**
 * The top and the height of the bar of a row, or of several that share one.
 * @param {Viewport} view
 * @param {number} row
 */
export function barOf(view, row, end = row + 1) {
  const each = view.y(1) - view.y(0);
  const gap = each < 6 ? 0 : Math.max(1, Math.round(each * 0.2));
  const top = Math.round(view.y(row) + gap / 2);
  return [top, Math.round(view.y(end) + gap / 2) - gap - top];
}

/**
 * Canvases lose lines whose ends are very far away.
 * @param {Viewport} view
 * @param {number} time
 */
function nearX(view, time) {
  return clamp(view.x(time), -1e6, 1e6);
}

/**
 * From the start of the call that sends to the end of the call that receives.
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {number} send
 */
function paintArrow(pen, view, send) {
  const { tracks } = view;
  if (send < 0 || tracks.sends.other[send] < 0 || tracks.sends.bar[send] < 0) return;
  const [from, to] = [tracks.sends.bar[send], tracks.receives.bar[tracks.sends.other[send]]];
  const [sender, receiver] = [from, to].map((bar) => view.rowNumbers.get(tracks.trackOf(bar).location));
  if (sender === undefined || receiver === undefined) return;
  const [x0, y0] = [nearX(view, tracks.bars.begin[from]), view.y(sender + 0.5)];
  const [x1, y1] = [nearX(view, tracks.bars.end[to]), view.y(receiver + 0.5)];
  const angle = Math.atan2(y1 - y0, x1 - x0);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(x1, y1);
  for (const side of [-0.4, 0.4]) pen.lineTo(x1 - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
  pen.fill();
}

/**
 * The sends of the messages that some bars send or receive, unless they are more than `most`.
 * @param {Viewport} view
 * @param {import("./hierarchy.js").Span[]} spans
 * @param {number} most
 */
function sendsOf({ tracks }, spans, most) {
  /** @type {Set<number>} */
  const sends = new Set();
  for (const bars of spans) {
    const [sent, received] = [tracks.messagesOf("sends", bars), tracks.messagesOf("receives", bars)];
    if (sends.size + Math.max(sent[1] - sent[0], received[1] - received[0]) > 2 * most) return undefined;
    for (let send = sent[0]; send < sent[1]; send++) sends.add(send);
    for (const send of tracks.receives.other.subarray(...received)) sends.add(send);
  }
  return sends.size > most ? undefined : sends;
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Detail} detail
 * @returns {boolean} whether there were too many to draw
 */
export function paintMessages(pen, view, detail) {
  const sends = sendsOf(view, detail.flat(), mostMessages);
  if (!sends) return true;
  pen.strokeStyle = pen.fillStyle = color("text");
  pen.globalAlpha = clamp(16 / sends.size, 0.2, 0.7);
  for (const send of sends) paintArrow(pen, view, send);
  pen.globalAlpha = 1;
  return false;
}

/**
 * The critical path runs along the top of its row.
 * @param {Viewport} view
 * @param {number} row
 */
function pathY(view, row) {
  return barOf(view, row)[0] + 1;
}

/**
 * For each column of pixels, a mark on the row that has the path for longest there.
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {import("./tracks.js").Tracks["critical"]} steps
 */
function paintPathMarks(pen, view, steps) {
  const { left, width } = view.frame;
  const [longest, holders] = [new Float64Array(width), new Int32Array(width)];
  for (const { location, begin, end } of steps) {
    const [from, to] = [Math.max(0, view.x(begin) - left), Math.min(width, view.x(end) - left)];
    for (let x = Math.floor(from); x < to; x++) {
      const length = Math.min(to, x + 1) - Math.max(from, x);
      if (length > longest[x]) [longest[x], holders[x]] = [length, location];
    }
  }
  holders.forEach((location, x) => {
    if (longest[x] > 0 && view.rowOf(location) >= 0)
      pen.fillRect(left + x, pathY(view, view.rowOf(location)) - 1, 1, 2);
  });
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {import("./schema.js").Bins} bins
 */
function paintBinnedPath(pen, view, { critical }) {
  const rows = new Map(view.rows.flatMap((row, number) => (view.isExact(row) ? [] : [[row.bins, number]])));
  critical.forEach((holder, bin) => {
    const row = rows.get(holder);
    const [left, right] = [bin, bin + 1].map((edge) => nearX(view, view.timeline.begin + edge * view.binWidth));
    if (row !== undefined) pen.fillRect(left, pathY(view, row) - 1, right - left, 2);
  });
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Detail} detail
 * @returns {boolean} whether it is one line, and not marks where most of it lies
 */
export function paintCriticalPath(pen, view, detail) {
  const { critical, unit } = view.tracks;
  const { bins, isWhole } = view.timeline;
  const hasDetail = detail.some((spans) => spans.length > 0);
  pen.strokeStyle = pen.fillStyle = color("critical");
  if (bins && (isWhole || !hasDetail)) paintBinnedPath(pen, view, bins);
  if (!hasDetail) return false;
  const first = Math.max(0, firstIndex(critical.length, (step) => critical[step].begin > view.from) - 1);
  const steps = critical.slice(
    first,
    firstIndex(critical.length, (step) => critical[step].begin > view.to),
  );
  if (steps.length > view.frame.width / 4) return (paintPathMarks(pen, view, steps), false);

  const [along, across] = [new Path2D(), new Path2D()];
  steps.forEach(({ location, begin, end }, i) => {
    const [row, last] = [view.rowOf(location), steps[i - 1]];
    if (row < 0) return;
    along.moveTo(nearX(view, begin), pathY(view, row));
    along.lineTo(nearX(view, end), pathY(view, row));
    if (!last || view.rowOf(last.location) < 0 || (bins && begin - last.end > 2 * unit)) return;
    across.moveTo(nearX(view, last.end), pathY(view, view.rowOf(last.location)));
    across.lineTo(nearX(view, begin), pathY(view, row));
  });
  pen.lineWidth = 1.5;
  pen.stroke(across);
  pen.lineWidth = view.y(1) - view.y(0) < 12 ? 2 : 4;
  pen.stroke(along);
  pen.lineWidth = 1;
  return true;
}

/**
 * Frames the selection, and joins a wait's end to the row that ended it.
 * @param {Pen} pen
 * @param {Viewport} view
 */
export function paintSelection(pen, view) {
  const { tracks, bar } = view;
  /** @type {(location: number, begin: number, end: number) => void} */
  const frame = (location, begin, end) => {
    if (view.rowOf(location) < 0) return;
    const [top, height] = barOf(view, view.rowOf(location));
    pen.strokeRect(nearX(view, begin), top - 1, nearX(view, end) - nearX(view, begin), height + 2);
  };
  pen.strokeStyle = pen.fillStyle = color("text");
  pen.lineWidth = 2;
  const step = tracks.critical[view.step];
  if (step) frame(step.location, step.begin, step.end);
  if (bar < 0) return;
  const { location } = tracks.trackOf(bar);
  frame(location, tracks.bars.begin[bar], tracks.bars.end[bar]);
  for (const send of sendsOf(view, [[bar, bar + 1]], mostMessages) ?? []) paintArrow(pen, view, send);

  if (tracks.bars.waiting[bar] === 0) return;
  const wait = tracks.bars.wait[bar];
  const [waiter, cause] = [location, tracks.waits.cause[wait]].map((each) => view.rowOf(each));
  if (waiter < 0 || cause < 0) return;
  const x = nearX(view, tracks.waits.end[wait]);
  pen.setLineDash([4, 3]);
  pen.stroke(new Path2D(`M${x} ${view.y(cause + 0.5)}V${view.y(waiter + 0.5)}`));
  pen.setLineDash([]);
  pen.beginPath();
  pen.arc(x, view.y(cause + 0.5), 4, 0, 2 * Math.PI);
  pen.fill();
}
