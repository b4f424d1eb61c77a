// What part of the timeline is in sight, and what is selected there.
import { page } from "./data.js";
import { clamp } from "./format.js";
import { Locations, parseRanks, spellRanks } from "./locations.js";
import { Tracks } from "./tracks.js";

/** @typedef {import("./locations.js").Row} Row */

export const layerNames = /** @type {const} */ (["path", "messages", "threads"]);

export class Viewport {
  from = 0;
  to = 1;
  /** @type {number[] | undefined} the ranks that have rows, if not all */
  ranks;
  isSorted = false;
  layers = { path: true, messages: true, threads: true };
  /** @type {Row[]} */
  rows = [];
  /** @type {Map<number, number>} by location */
  rowNumbers = new Map();
  /** The rows in sight, which gestures move by fractions. */
  top = 0;
  count = 1;
  // What is selected, or -1: a bar, a step of the critical path, and a rank.
  bar = -1;
  step = -1;
  rank = -1;
  /** Where the rows are drawn. */
  frame = { left: 0, top: 0, width: 1, height: 1 };

  /** @param {import("./schema.js").Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.tracks = new Tracks(timeline);
    this.locations = new Locations(timeline.locations);
    this.binWidth = timeline.bins ? (timeline.end - timeline.begin) / timeline.bins.width : Infinity;
    /** By rank, the waiting that it causes. */
    this.blame = new Float64Array(page.ranks);
    timeline.blame.rank.forEach((rank, i) => (this.blame[rank] = timeline.blame.seconds[i]));
  }

  /** @param {URLSearchParams} parameters */
  restore(parameters) {
    /** @type {(name: string, otherwise: number) => number} */
    const number = (name, otherwise) => {
      const value = parseFloat(parameters.get(name) ?? "");
      return Number.isFinite(value) ? value : otherwise;
    };
    /** @type {(name: string, size: number) => number} */
    const index = (name, size) => (number(name, -1) < size ? Math.max(-1, Math.floor(number(name, -1))) : -1);
    const { begin, started, end, drawnRanks } = this.timeline;
    for (const name of layerNames) this.layers[name] = !parameters.get("hide")?.split(",").includes(name);
    this.isSorted = parameters.get("sort") === "blame";
    this.setRanks(parseRanks(parameters.get("ranks") ?? drawnRanks.join("-")));
    this.setRows(number("top", 0), number("rows", Infinity));
    // A short run is mostly the start of MPI, which is not what its reader came for.
    const from = number("from", started - begin > (end - begin) / 3 ? started : begin);
    this.setTimes(from, number("to", end) - from);
    this.bar = index("bar", this.tracks.bars.size);
    this.step = index("step", this.tracks.critical.length);
    this.rank = index("rank", page.ranks);
  }

  /** @returns {import("./address.js").State} */
  state() {
    const digits = clamp(Math.ceil(5 - Math.log10(this.to - this.from)), 0, 20);
    const isPart = this.visible().length < this.rows.length;
    return {
      from: Number(this.from.toFixed(digits)),
      to: Number(this.to.toFixed(digits)),
      ranks: this.ranks ? spellRanks(this.ranks) : this.hasAllRanks() ? undefined : "all",
      top: isPart && Math.round(this.top),
      rows: isPart && Math.round(this.count),
      sort: this.isSorted && "blame",
      hide: layerNames.filter((name) => !this.layers[name]).join(","),
      bar: this.bar >= 0 && this.bar,
      step: this.step >= 0 && this.step,
      rank: this.rank >= 0 && this.rank,
    };
  }

  hasAllRanks() {
    const [first, last] = this.timeline.drawnRanks;
    return last - first + 1 === page.ranks;
  }

  /**
   * Makes the rows anew, and shows all of them. A rank of a group gets its own only if it is asked for and has calls.
   * @param {number[]} [ranks] all if there are none
   */
  setRanks(ranks) {
    const { bins, isWhole } = this.timeline;
    const { first } = this.locations;
    const each = bins?.ranksEach ?? 1;
    this.ranks = ranks && ranks.length > 0 && ranks.length < page.ranks ? ranks : undefined;
    this.rows = [];
    for (const rank of this.ranks ?? this.blame.keys()) {
      const group = Math.floor(rank / each);
      if (each > 1 && !(this.ranks && this.tracks.hasBars(first[rank]))) {
        const lastRank = Math.min(page.ranks, (group + 1) * each) - 1;
        if (this.rows.at(-1)?.bins !== group)
          this.rows.push({ rank: group * each, lastRank, location: -1, bins: group });
        continue;
      }
      for (let location = first[rank]; location < first[rank + 1]; location++) {
        const isMaster = location === first[rank];
        const row = bins?.isByLocation ? location : bins && isMaster && each === 1 ? rank : -1;
        const isKnown = row >= 0 || ((isWhole || this.ranks) && this.tracks.hasBars(location));
        if (isMaster || (this.layers.threads && isKnown)) this.rows.push({ rank, lastRank: rank, location, bins: row });
      }
    }
    if (this.isSorted) this.rows.sort((a, b) => this.blameOf(b) - this.blameOf(a));
    this.rowNumbers = new Map(this.rows.map((row, number) => [row.location, number]));
    this.setRows(0, Infinity);
  }

  /**
   * Of its rank, or of the worst of its ranks.
   * @param {Row} row
   */
  blameOf({ rank, lastRank }) {
    let most = 0;
    for (; rank <= lastRank; rank++) most = Math.max(most, this.blame[rank]);
    return most;
  }

  /**
   * @param {number} top
   * @param {number} count
   */
  setRows(top, count) {
    this.count = clamp(count, 1, this.rows.length);
    this.top = clamp(top, 0, this.rows.length - this.count);
  }

  /**
   * @param {number} factor above 1 to see more
   * @param {number} around the share of the height that stays in its place
   */
  zoomRows(factor, around = 0.5) {
    const count = clamp(this.count * factor, 1, this.rows.length);
    this.setRows(this.top + around * (this.count - count), count);
  }

  visible() {
    return this.rows.slice(Math.round(this.top), Math.round(this.top) + Math.round(this.count));
  }

  /**
   * The number of the row that shows a location, or else its rank; -1 if there is none.
   * @param {number} location
   */
  rowOf(location) {
    const own = this.rowNumbers.get(location);
    if (own !== undefined) return own;
    const rank = this.locations.rankOf(location);
    const master = this.rowNumbers.get(this.locations.first[rank]);
    return master ?? this.rows.findIndex((row) => row.rank <= rank && rank <= row.lastRank);
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  setTimes(from, length) {
    const { begin, end } = this.timeline;
    const shown = Math.min(Math.max(length, 1e-8, -begin * 1e-12, end * 1e-12), end - begin);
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

  /** @param {number} row its number, or a fraction */
  y(row) {
    return this.frame.top + ((row - Math.round(this.top)) * this.frame.height) / Math.round(this.count);
  }

  /** @param {number} y */
  rowAt(y) {
    return Math.round(this.top) + Math.floor(((y - this.frame.top) / this.frame.height) * Math.round(this.count));
  }

  /**
   * Whether the page holds every call of a row.
   * @param {Row} row
   */
  isExact({ rank, location, bins }) {
    const [first, last] = this.timeline.drawnRanks;
    return location >= 0 && (bins < 0 || (this.timeline.isWhole && first <= rank && rank <= last));
  }

  /** Whether the averages have nothing more to show. */
  isPastBins() {
    const { begin, end } = this.timeline;
    return this.binWidth > (2 * (this.to - this.from)) / this.frame.width && this.to - this.from < (end - begin) / 2;
  }

  /**
   * The bars in sight that a row shows. Those of a mere part of the run wait until they tell more than the averages.
   * @param {Row} row
   */
  barsOf(row) {
    if (!this.isExact(row) && !(this.isPastBins() && this.count < this.frame.height / 3)) return [];
    const spans = this.tracks.of(row.location).map((track) => this.tracks.within(track.bars, this.from, this.to));
    return spans.filter(([first, end]) => first < end);
  }
}
