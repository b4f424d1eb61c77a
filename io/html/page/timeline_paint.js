// Paints the timeline: bins first, then single calls where they are known, then the critical path and the messages.
import { color, drawPixels, labelStep, rgb } from "./canvas.js";
import { pathName } from "./data.js";
import { clamp, moment, percent, seconds } from "./format.js";
import { overlapping } from "./lanes.js";

/**
 * @typedef {import("./canvas.js").Pen} Pen
 * @typedef {import("./lanes.js").Viewport} Viewport
 * @typedef {[number, number][][]} Detail by lane, the times that show single calls
 */

const activities = ["computation", "mpi", "waiting"];
const mostMessages = 400;

/**
 * The top and the height of a lane's bar.
 * @param {Viewport} view
 * @param {number} lane
 */
function barOf({ frame }, lane) {
  const gap = frame.laneHeight < 6 ? 0 : Math.max(1, Math.round(frame.laneHeight * 0.24));
  const top = Math.round(frame.top + lane * frame.laneHeight + gap / 2);
  return [top, Math.round(frame.top + (lane + 1) * frame.laneHeight + gap / 2) - gap - top];
}

/**
 * @param {Viewport} view
 * @param {number} lane
 */
function middleOf(view, lane) {
  const [top, height] = barOf(view, lane);
  return top + height / 2;
}

/**
 * Columns of pixels, each split from the top by its shares. A pixel that holds several activities blends them.
 * @param {number[][]} columns
 * @param {number} height
 * @param {number[][]} colors
 */
function stackedPixels(columns, height, colors) {
  const image = new ImageData(columns.length, height);
  columns.forEach((shares, x) => {
    for (let y = 0; y < height; y++) {
      let [red, green, blue, cover, top] = [0, 0, 0, 0, height * (1 - shares[0] - shares[1] - shares[2])];
      for (let activity = 0; activity < 3; activity++) {
        const bottom = top + shares[activity] * height;
        const part = Math.max(0, Math.min(bottom, y + 1) - Math.max(top, y));
        red += part * colors[activity][0];
        green += part * colors[activity][1];
        blue += part * colors[activity][2];
        cover += part;
        top = bottom;
      }
      const at = 4 * (y * columns.length + x);
      image.data[at] = red / cover;
      image.data[at + 1] = green / cover;
      image.data[at + 2] = blue / cover;
      image.data[at + 3] = 255 * cover;
    }
  });
  return image;
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Detail} detail
 * @param {boolean} withCriticalPath
 */
function paintBins(pen, view, detail, withCriticalPath) {
  const { left, width } = view.frame;
  const colors = activities.map(rgb);
  const holders = Array.from({ length: width }, () => ({ lane: -1, share: 0 }));
  // Beside single calls, averages step back.
  pen.globalAlpha = !view.timeline.isComplete && detail.some((times) => times.length > 0) ? 0.35 : 1;
  view.lanes.forEach(({ row }, lane) => {
    if (view.timeline.isComplete && detail[lane].length > 0) return;
    const columns = holders.map((_, x) => view.shares(row, view.time(left + x), view.time(left + x + 1)));
    const [top, height] = barOf(view, lane);
    if (height > 0) drawPixels(pen, stackedPixels(columns, height, colors), [left, top, width, height]);
    columns.forEach(([, , , share], x) => share > holders[x].share && (holders[x] = { lane, share }));
  });
  pen.fillStyle = color("text");
  holders.forEach(({ lane }, x) => {
    // The bins of a row do not tell which of its ranks is meant.
    if (!withCriticalPath || lane < 0 || (view.wait && view.timeline.ranksEach > 1)) return;
    const [top, height] = barOf(view, lane);
    pen.fillRect(left + x, top + (height < 12 ? height / 2 - 1 : 0), 1, height < 12 ? 2 : 3);
  });
  pen.globalAlpha = 1;
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Detail} detail
 * @param {boolean} withCriticalPath
 */
function paintCalls(pen, view, detail, withCriticalPath) {
  const { calls, critical } = view.timeline;
  const [computing, mpi, waiting, ink, onComputing, onMpi, onWaiting] = [
    ...activities,
    "text",
    ...activities.map((name) => `on-${name}`),
  ].map(color);
  pen.textAlign = "left";
  view.lanes.forEach((lane, index) => {
    const [top, height] = barOf(view, index);
    for (const [from, to] of detail[index]) {
      /** @param {number} time */
      const x = (time) => view.x(clamp(time, from, to));
      /** @type {(begin: number, end: number, fill: string, thickness?: number) => void} */
      const box = (begin, end, fill, thickness = height) => {
        pen.fillStyle = fill;
        if (x(end) > x(begin)) pen.fillRect(x(begin), top, Math.max(x(end) - x(begin), 0.5), thickness);
      };
      /** @type {(begin: number, end: number, fill: string, name: string, more?: string) => void} */
      const label = (begin, end, fill, name, more = "") => {
        const room = Math.floor((x(end) - x(begin) - 8) / 6.4);
        if (room < 5 || height < 14) return;
        const text = name.length + more.length <= room ? name + more : name;
        pen.fillStyle = fill;
        pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, x(begin) + 4, top + height / 2 + 1);
      };

      box(from, to, computing);
      const [first, end] = overlapping(calls, lane, from, to);
      for (let call = first; call <= end && calls.rank[call] === lane.rank; call++) {
        const [enter, leave] = [calls.begin[call], calls.end[call]];
        const arrival = Math.min(leave, enter + calls.waiting[call]);
        const previous = calls.rank[call - 1] === lane.rank ? calls.end[call - 1] : from;
        const share = calls.beforeShare[call] < 230 ? ` (${percent(calls.beforeShare[call] / 255)})` : "";
        if (calls.before[call] >= 0) label(previous, enter, onComputing, pathName(calls.before[call]), share);
        box(arrival, leave, mpi);
        box(enter, arrival, waiting);
        if (x(leave) - x(enter) > 12 && enter > from) pen.clearRect(Math.round(x(enter)), top, 1, height);
        if (x(arrival) - x(enter) > x(leave) - x(arrival)) label(enter, arrival, onWaiting, pathName(calls.path[call]));
        else label(arrival, leave, onMpi, pathName(calls.path[call]));
      }
      const [firstStretch, endStretch] = overlapping(critical, lane, from, to);
      for (let stretch = firstStretch; withCriticalPath && stretch < endStretch; stretch++) {
        box(critical.begin[stretch], critical.end[stretch], ink, height < 12 ? 2 : 3);
      }
    }
  });
}

/**
 * @param {Pen} pen
 * @param {number[]} line from x, y to x, y
 */
function arrow(pen, [x0, y0, x1, y1]) {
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
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {Detail} detail
 * @returns {boolean} whether there were too many to draw
 */
function paintMessages(pen, view, detail) {
  const { from, to, sent, received } = view.timeline.messages;
  const laneOf = new Map(view.lanes.flatMap(({ rank }, lane) => (detail[lane].length > 0 ? [[rank, lane]] : [])));
  const lines = [];
  for (let i = 0; i < from.length; i++) {
    const [sender, receiver] = [laneOf.get(from[i]), laneOf.get(to[i])];
    if (sender === undefined || receiver === undefined) continue;
    if (!detail[receiver].some(([begin, end]) => received[i] >= begin && sent[i] <= end)) continue;
    const line = [view.x(sent[i]), middleOf(view, sender), view.x(received[i]), middleOf(view, receiver)];
    lines.push({
      line,
      isChosen: [from[i], to[i]].every((rank) => rank === view.wait?.rank || rank === view.wait?.cause),
    });
  }
  if (lines.length > mostMessages) return true;
  pen.strokeStyle = pen.fillStyle = color("text");
  // In a crowd, those between the two ranks of the chosen wait stand out.
  for (const { line, isChosen } of lines) {
    pen.globalAlpha = isChosen ? 0.9 : clamp(16 / lines.length, 0.16, 0.7);
    arrow(pen, line);
  }
  pen.globalAlpha = 1;
  return false;
}

/**
 * Frames the chosen wait, and joins its end to the rank that ended it.
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {import("./schema.js").Instance} wait
 */
function paintWait(pen, view, wait) {
  const [top, height] = barOf(view, wait.ranks.indexOf(wait.rank));
  const [left, right] = [view.x(wait.begin), view.x(wait.begin + wait.seconds)].map((x) => clamp(x, -9, 1e5));
  const cause = middleOf(view, wait.ranks.indexOf(wait.cause));
  pen.strokeStyle = pen.fillStyle = color("focus");
  pen.lineWidth = 2;
  pen.strokeRect(left, top - 1, right - left, height + 2);
  pen.setLineDash([4, 3]);
  pen.stroke(new Path2D(`M${right} ${cause}V${top + height / 2}`));
  pen.setLineDash([]);
  pen.beginPath();
  pen.arc(right, cause, 4, 0, 2 * Math.PI);
  pen.fill();
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 */
function paintAxes(pen, view) {
  const { left, top, width, laneHeight } = view.frame;
  const least = ((view.to - view.from) / width) * 100;
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  pen.textAlign = "center";
  for (let tick = Math.ceil(view.from / step); tick * step <= view.to; tick++) {
    const x = Math.round(view.x(tick * step));
    pen.fillStyle = color("line");
    pen.fillRect(x, top - 5, 1, laneHeight * view.lanes.length + 5);
    pen.fillStyle = color("muted");
    if (x < left + width - 20) pen.fillText(moment(tick * step, step, view.to), x, top - 13);
  }
  pen.textAlign = "right";
  for (let lane = 0; lane < view.lanes.length; lane += labelStep(laneHeight, 15)) {
    const { rank } = view.lanes[lane];
    const role =
      rank === view.wait?.rank ? `waits ${seconds(view.wait.seconds)}` : rank === view.wait?.cause && "is late";
    const hasRoom = role && laneHeight >= 26;
    pen.fillStyle = color(role ? "focus" : "muted");
    pen.fillText(`rank ${rank}`, left - 8, middleOf(view, lane) - (hasRoom ? 6 : 0));
    if (hasRoom) pen.fillText(role, left - 8, middleOf(view, lane) + 7);
  }
}

/**
 * @param {Pen} pen
 * @param {Viewport} view
 * @param {{messages: boolean, criticalPath: boolean}} layers
 */
export function paintTimeline(pen, view, layers) {
  const detail = view.lanes.map((lane) => view.detailed(lane));
  paintAxes(pen, view);
  pen.save();
  pen.beginPath();
  pen.rect(view.frame.left, 0, view.frame.width, 1e4);
  pen.clip();
  paintBins(pen, view, detail, layers.criticalPath);
  paintCalls(pen, view, detail, layers.criticalPath);
  const hidesMessages = layers.messages && paintMessages(pen, view, detail);
  if (view.wait) paintWait(pen, view, view.wait);
  pen.restore();
  const covered = (/** @type {number[][]} */ times) => times.reduce((sum, [from, to]) => sum + to - from, 0);
  const least = view.timeline.isComplete ? 0 : 0.99 * (view.to - view.from);
  return {
    showsCalls: detail.some((times) => times.length > 0),
    showsBins: detail.some((times) => covered(times) <= least),
    hidesMessages,
  };
}

/**
 * The mean over all ranks for the whole run, as an image of a given size.
 * @param {Viewport} view
 * @param {number} width
 * @param {number} height
 */
export function wholeRunPixels(view, width, height) {
  const { begin, end } = view.timeline;
  const columns = Array.from({ length: width }, (_, x) => {
    const mean = [0, 0, 0, 0];
    for (let row = 0; row < view.rows; row++) {
      const shares = view.shares(row, begin + ((end - begin) * x) / width, begin + ((end - begin) * (x + 1)) / width);
      for (let activity = 0; activity < 3; activity++) mean[activity] += shares[activity] / view.rows;
    }
    return mean;
  });
  return stackedPixels(columns, height, activities.map(rgb));
}
