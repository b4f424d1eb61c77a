// How the pointer and the keys move through the timeline, and what the pointer finds there.
import { page, pathName, pathTrail } from "./data.js";
import { hideTooltip, onKeys, showTooltip } from "./dom.js";
import { count, moment, percent, rankRange, seconds } from "./format.js";
import { overlapping } from "./lanes.js";

/** @typedef {import("./lanes.js").Viewport} Viewport */

/**
 * @param {import("./schema.js").Timeline} timeline
 * @param {number} call
 */
function describeCall({ calls, messages }, call) {
  const [rank, begin, end] = [calls.rank[call], calls.begin[call], calls.end[call]];
  const lines = [];
  for (let i = 0; i < messages.from.length; i++) {
    /** @type {(who: number, time: number) => boolean} */
    const isHere = (who, time) => who === rank && time >= begin - 1e-10 && time <= end + 1e-10;
    if (isHere(messages.from[i], messages.sent[i])) lines.push(`sends to rank ${messages.to[i]}`);
    if (isHere(messages.to[i], messages.received[i])) lines.push(`receives from rank ${messages.from[i]}`);
  }
  return [
    `${pathName(calls.path[call])} on rank ${rank}`,
    pathTrail(calls.path[call], 4),
    `${seconds(end - begin)} from ${moment(begin, (end - begin) / 10)}`,
    ...(calls.waiting[call] > 0 ? [`${seconds(calls.waiting[call])} of it waiting`] : []),
    ...(lines.length > 5 ? [...lines.slice(0, 4), `and ${count(lines.length - 4, "more message")}`] : lines),
  ];
}

/**
 * @param {Viewport} view
 * @param {import("./lanes.js").Lane} lane
 * @param {number} x
 */
function describeLane(view, lane, x) {
  const { calls, ranksEach } = view.timeline;
  const time = view.time(x);
  if (!view.detailed(lane).some(([from, to]) => from <= time && time <= to)) {
    const [computing, mpi, waiting] = view.shares(lane.row, time, view.time(x + 1)).map(percent);
    const width = Math.max(view.binWidth, view.time(x + 1) - time);
    const ranks = rankRange(lane.row * ranksEach, Math.min(page.ranks, (lane.row + 1) * ranksEach) - 1);
    const shares = `${computing} computing, ${mpi} MPI, ${waiting} waiting`;
    return [`${ranks} at ${moment(time, width)}`, shares, `averaged over ${seconds(width)}`];
  }
  const [call, end] = overlapping(calls, lane, view.time(x - 1), view.time(x + 1));
  if (call < end) return describeCall(view.timeline, call);
  const lines = [`Computing on rank ${lane.rank}`];
  if (calls.rank[call] === lane.rank && calls.before[call] >= 0) {
    lines.push(`${percent(calls.beforeShare[call] / 255)} in ${pathTrail(calls.before[call], 3)}`);
    if (calls.rank[call - 1] === lane.rank) lines.push(`${seconds(calls.begin[call] - calls.end[call - 1])} in all`);
  }
  return lines;
}

/**
 * Dragging selects what to zoom into. The wheel zooms, and sideways it pans.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} band shows the selection
 * @param {Viewport} view
 * @param {() => void} redraw
 */
export function followPointer(canvas, band, view, redraw) {
  /** @type {[number, number] | undefined} */
  let start;
  /** @type {(from: number[], to: number[]) => {left: number, right: number, first: number, lanes: number}} */
  const selection = ([x0, y0], [x1, y1]) => {
    const hasRows = !view.wait && view.rows > 32 && Math.abs(y1 - y0) > 24;
    const first = hasRows ? Math.max(0, view.laneAt(Math.min(y0, y1))) : 0;
    const last = Math.min(view.lanes.length - 1, hasRows ? view.laneAt(Math.max(y0, y1)) : Infinity);
    return { left: Math.min(x0, x1), right: Math.max(x0, x1), first, lanes: last - first + 1 };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    start = [event.offsetX, event.offsetY];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY, clientX, clientY }) => {
    const lane = view.lanes[view.laneAt(offsetY)];
    if (!start && lane && offsetX >= view.frame.left) showTooltip(clientX, clientY, describeLane(view, lane, offsetX));
    else hideTooltip();
    band.hidden = !start;
    if (!start) return;
    const { left, right, first, lanes } = selection(start, [offsetX, offsetY]);
    const { top, laneHeight } = view.frame;
    band.style.inset = `${top + first * laneHeight}px auto auto ${left}px`;
    Object.assign(band.style, { width: `${right - left}px`, height: `${lanes * laneHeight}px` });
  });
  canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
    const chosen = start && selection(start, [offsetX, offsetY]);
    [start, band.hidden] = [undefined, true];
    if (!chosen || chosen.right - chosen.left < 4 || chosen.lanes < 1) return;
    view.setTimes(view.time(chosen.left), view.time(chosen.right) - view.time(chosen.left));
    if (!view.wait) view.setRows(view.lanes[chosen.first].row, chosen.lanes);
    redraw();
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX / view.frame.width);
      else view.zoom(1.002 ** event.deltaY, view.time(event.offsetX));
      hideTooltip();
      redraw();
    },
    { passive: false },
  );
}

/**
 * @param {HTMLElement} target
 * @param {Viewport} view
 * @param {() => void} redraw
 */
export function followKeys(target, view, redraw) {
  /** @type {(shift: number, factor: number) => void} */
  const moveRows = (shift, factor) => {
    const { length } = view.lanes;
    const first = view.lanes[0].row + shift * Math.ceil(length / 4) + (length * (1 - factor)) / 2;
    if (!view.wait) view.setRows(first, length * factor);
  };
  const actions = {
    "+": () => view.zoom(0.5),
    "=": () => view.zoom(0.5),
    "-": () => view.zoom(2),
    ArrowLeft: () => view.pan(-0.2),
    ArrowRight: () => view.pan(0.2),
    ArrowUp: () => moveRows(-1, 1),
    ArrowDown: () => moveRows(1, 1),
    "]": () => moveRows(0, 0.5),
    "[": () => moveRows(0, 2),
  };
  onKeys(target, Object.fromEntries(Object.entries(actions).map(([key, act]) => [key, () => (act(), redraw())])));
}
