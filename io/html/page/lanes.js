// What part of the timeline is in sight, and what is known about it.
import { page } from "./data.js";
import { clamp } from "./format.js";
import { firstIndex } from "./hierarchy.js";

/**
 * @typedef {import("./schema.js").Timeline} Timeline
 * @typedef {{row: number, rank: number, size: number}} Lane one rank, or all `size` ranks of a row of bins
 */

/**
 * The rows of a table that overlap a time on a lane.
 * @param {Timeline["strips"]} table
 * @param {Lane} lane
 * @param {number} from
 * @param {number} to
 * @returns {import("./hierarchy.js").Span}
 */
export function overlapping({ rank, begin, end }, lane, from, to) {
  if (lane.size > 1) return [0, 0];
  return [
    firstIndex(rank.length, (i) => rank[i] > lane.rank || (rank[i] === lane.rank && end[i] >= from)),
    firstIndex(rank.length, (i) => rank[i] > lane.rank || (rank[i] === lane.rank && begin[i] > to)),
  ];
}

export class Viewport {
  /** @type {Lane[]} */
  lanes = [];
  /** @type {import("./schema.js").Instance | undefined} */
  wait;
  /** Where the lanes are drawn. */
  frame = { left: 0, top: 0, width: 1, laneHeight: 1 };
  from = 0;
  to = 1;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.binWidth = (timeline.end - timeline.begin) / timeline.bins;
    this.rows = Math.ceil(page.ranks / timeline.ranksEach);
    this.showAll();
  }

  showAll() {
    this.wait = undefined;
    this.setRows(0, this.rows);
    this.setTimes(this.timeline.begin, Infinity);
  }

  /** @param {import("./schema.js").Instance} wait */
  focus(wait) {
    this.wait = wait;
    this.lanes = Array.from(wait.ranks, (rank) => ({ row: Math.floor(rank / this.timeline.ranksEach), rank, size: 1 }));
    this.setTimes(wait.from, wait.to - wait.from);
  }

  /**
   * @param {number} first
   * @param {number} count
   */
  setRows(first, count) {
    const { ranksEach } = this.timeline;
    const length = clamp(Math.round(count), 1, this.rows);
    const start = clamp(Math.round(first), 0, this.rows - length);
    this.lanes = Array.from({ length }, (_, i) => {
      const rank = (start + i) * ranksEach;
      return { row: start + i, rank, size: Math.min(ranksEach, page.ranks - rank) };
    });
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  setTimes(from, length) {
    const { begin, end } = this.timeline;
    const shown = clamp(length, Math.max(1e-8, -begin * 1e-12, end * 1e-12), end - begin);
    this.from = clamp(from, begin, end - shown);
    this.to = this.from + shown;
  }

  /**
   * @param {number} factor above 1 to see more
   * @param {number} around the time that stays in its place
   */
  zoom(factor, around = (this.from + this.to) / 2) {
    this.setTimes(around - (around - this.from) * factor, (this.to - this.from) * factor);
  }

  /** @param {number} share of the time in sight */
  pan(share) {
    this.setTimes(this.from + share * (this.to - this.from), this.to - this.from);
  }

  /** @param {number} time */
  x(time) {
    return this.frame.left + ((time - this.from) / (this.to - this.from)) * this.frame.width;
  }

  /** @param {number} x */
  time(x) {
    return this.from + ((x - this.frame.left) / this.frame.width) * (this.to - this.from);
  }

  /** @param {number} y */
  laneAt(y) {
    return Math.floor((y - this.frame.top) / this.frame.laneHeight);
  }

  /**
   * The mean shares of computing, MPI, waiting and the critical path, over the bins that a time touches.
   * @param {number} row
   * @param {number} from
   * @param {number} to
   */
  shares(row, from, to) {
    const { begin, bins, shares } = this.timeline;
    const first = clamp(Math.floor((from - begin) / this.binWidth), 0, bins - 1);
    const end = clamp(Math.floor((to - begin) / this.binWidth), first + 1, bins);
    return shares.map((column) => {
      let sum = 0;
      for (let bin = first; bin < end; bin++) sum += column[row * bins + bin];
      return sum / (255 * (end - first));
    });
  }

  /**
   * The times in sight in which a lane shows single calls: where they are known, unless bins tell more.
   * @param {Lane} lane
   * @returns {[number, number][]}
   */
  detailed(lane) {
    const { strips, calls } = this.timeline;
    const [first, end] = overlapping(strips, lane, this.from, this.to);
    const pixel = (this.to - this.from) / this.frame.width;
    /** @type {[number, number][]} */
    const times = [];
    for (let strip = first; strip < end; strip++) {
      const [from, to] = [Math.max(strips.begin[strip], this.from), Math.min(strips.end[strip], this.to)];
      const [firstCall, endCall] = overlapping(calls, lane, from, to);
      const isReadable = to - from > 2 * pixel * (endCall - firstCall) || this.binWidth > 2 * pixel;
      if (isReadable && (this.timeline.isComplete || to - from > (this.to - this.from) / 8)) times.push([from, to]);
    }
    return times;
  }
}
