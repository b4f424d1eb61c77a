// The single calls of the timeline, with their waits and messages and the critical path. model/tracks.hpp defines them.
// Each table holds the rows of all tracks, by location and then time.
import { firstIndex } from "./hierarchy.js";
import { NumberReader, RowReader } from "./packed.js";

/**
 * @typedef {import("./hierarchy.js").Span} Span
 * @typedef {{location: number, bars: Span, sends: Span, receives: Span}} Track
 */

export const states = { idle: 0, computing: 1, mpi: 2, runtime: 3 };

/** @param {number} size */
const barTable = (size) => ({
  size: 0,
  begin: new Float64Array(size),
  end: new Float64Array(size),
  path: new Int16Array(size),
  state: new Uint8Array(size),
  isGap: new Uint8Array(size),
  /** In tenths, as is `mpiShare`. */
  share: new Uint8Array(size),
  mpiShare: new Uint8Array(size),
  /** How much of its start is waiting. */
  waiting: new Float64Array(size),
  /** Its longest row of `waits`, if it has any waiting. */
  wait: new Int32Array(size),
});

/** @param {number} size */
const waitTable = (size) => ({
  size: 0,
  /** The first of its bars. */
  bar: new Int32Array(size),
  kind: new Uint8Array(size),
  cause: new Int32Array(size),
  seconds: new Float64Array(size),
  begin: new Float64Array(size),
  end: new Float64Array(size),
});

/** @param {number} size */
const messageTable = (size) => ({
  size: 0,
  /** -1 for a send on a rank that has no bars. */
  bar: new Int32Array(size),
  /** The receiver's rank, or the sender's location. */
  partner: new Int32Array(size),
  /** Of the send. */
  position: new Uint32Array(size),
  /** Its row in the other table, or -1. */
  other: new Int32Array(size).fill(-1),
});

export class Tracks {
  /** @type {Track[]} */
  all = [];
  /** @type {Map<number, Track[]>} */
  byLocation = new Map();
  /** @type {{location: number, begin: number, end: number}[]} by time */
  critical = [];

  /** @param {import("./schema.js").Timeline} timeline */
  constructor({ parts, paths, tick, timeUnit }) {
    const total = (/** @type {number} */ table) => parts.reduce((sum, part) => sum + part.rows[table], 0);
    this.bars = barTable(total(0));
    this.waits = waitTable(total(1));
    this.sends = { ...messageTable(total(2)), tag: new Uint32Array(total(2)), bytes: new Float64Array(total(2)) };
    this.receives = messageTable(total(3));
    this.unit = tick * timeUnit;
    this.pathNumbers = new Int16Array((paths.id.at(-1) ?? -1) + 1);
    paths.id.forEach((id, i) => (this.pathNumbers[id] = paths.number[i]));

    for (const { count, streams } of parts) {
      const numbers = new NumberReader(streams[0]);
      const rows = [3, 3, 5, 3].map((width, i) => new RowReader(streams[i + 1], width));
      for (let track = 0; track < count; track++) this.read(numbers, rows);
    }
    this.critical.sort((a, b) => a.begin - b.begin);
    this.joinMessages();
  }

  /**
   * @param {NumberReader} numbers
   * @param {RowReader[]} rows
   */
  read(numbers, rows) {
    const [location, rank, bars, waits, sends, receives, critical] = Array.from({ length: 7 }, () => numbers.next());
    /** @type {(table: {size: number}, count: number) => Span} */
    const extend = (table, count) => [table.size, (table.size += count)];
    const track = {
      location,
      bars: extend(this.bars, bars),
      sends: extend(this.sends, sends),
      receives: extend(this.receives, receives),
    };
    this.all.push(track);
    this.byLocation.set(location, [...this.of(location), track]);
    let time = numbers.signed();
    this.readBars(numbers, rows[0], track.bars, time);
    this.readWaits(numbers, rows[1], track, waits);
    this.readMessages(rows[2], rows[3], track, rank);
    for (let i = 0; i < critical; i++) {
      const begin = (time += numbers.signed());
      this.critical.push({ location, begin: begin * this.unit, end: (time += numbers.next()) * this.unit });
    }
  }

  /**
   * @param {NumberReader} numbers
   * @param {RowReader} rows
   * @param {Span} span
   * @param {number} time
   */
  readBars(numbers, rows, [first, end], time) {
    const { bars, unit, pathNumbers } = this;
    for (let bar = first; bar < end; bar++) {
      const row = rows.next();
      bars.begin[bar] = time * unit;
      bars.end[bar] = (time += numbers.next()) * unit;
      bars.path[bar] = row[0] >= 0 && row[0] < pathNumbers.length ? pathNumbers[row[0]] : -1;
      bars.state[bar] = row[1] >> 1;
      bars.isGap[bar] = row[1] & 1;
      bars.share[bar] = row[2] & 15;
      bars.mpiShare[bar] = row[2] >> 4;
    }
  }

  /**
   * @param {NumberReader} numbers
   * @param {RowReader} rows
   * @param {Track} track
   * @param {number} pieces
   */
  readWaits(numbers, rows, track, pieces) {
    const { bars, waits } = this;
    for (let piece = 0, bar = track.bars[0]; piece < pieces; piece++) {
      const row = rows.next();
      bar += row[0];
      const seconds = bars.end[bar] - bars.begin[bar] - numbers.next() * this.unit;
      if ((row[2] & 1) === 0) {
        waits.bar[waits.size] = bar;
        waits.kind[waits.size] = row[2] >> 1;
        waits.cause[waits.size] = track.location + row[1];
        waits.begin[waits.size++] = bars.begin[bar] + bars.waiting[bar];
      }
      if (seconds > bars.waiting[bar]) bars.wait[bar] = waits.size - 1;
      waits.seconds[waits.size - 1] += seconds;
      waits.end[waits.size - 1] = bars.begin[bar] + (bars.waiting[bar] += seconds);
    }
  }

  /**
   * @param {RowReader} sent
   * @param {RowReader} received
   * @param {Track} track
   * @param {number} rank
   */
  readMessages(sent, received, track, rank) {
    const { sends, receives } = this;
    const hasBars = track.bars[0] < track.bars[1];
    for (let send = track.sends[0], bar = track.bars[0], position = 0; send < track.sends[1]; send++) {
      const row = sent.next();
      sends.bar[send] = hasBars ? (bar += row[0]) : -1;
      sends.partner[send] = rank + row[1];
      sends.position[send] = position += row[2];
      sends.tag[send] = row[3];
      sends.bytes[send] = row[4];
    }
    const lastSends = new Array(64).fill(0);
    for (let receive = track.receives[0], bar = track.bars[0]; receive < track.receives[1]; receive++) {
      const row = received.next();
      receives.bar[receive] = bar += row[0];
      receives.partner[receive] = track.location + row[1];
      receives.position[receive] = lastSends[(track.location + row[1]) % 64] += row[2];
    }
  }

  joinMessages() {
    const { sends, receives } = this;
    for (let receive = 0; receive < receives.size; receive++) {
      const position = receives.position[receive];
      for (const { sends: span } of this.of(receives.partner[receive])) {
        const send = lowerBound(sends.position, span, position);
        if (send === span[1] || sends.position[send] !== position) continue;
        receives.other[receive] = send;
        sends.other[send] = receive;
      }
    }
  }

  /** @param {number} location */
  of(location) {
    return this.byLocation.get(location) ?? [];
  }

  /** @param {number} location */
  hasBars(location) {
    return this.of(location).some(({ bars }) => bars[0] < bars[1]);
  }

  /** @param {number} bar */
  trackOf(bar) {
    return this.all[firstIndex(this.all.length, (i) => this.all[i].bars[1] > bar)];
  }

  /**
   * Those of some bars that touch a time.
   * @param {Span} span
   * @param {number} from
   * @param {number} to
   * @returns {Span}
   */
  within(span, from, to) {
    const first = lowerBound(this.bars.end, span, from);
    return [first, first + firstIndex(span[1] - first, (i) => this.bars.begin[first + i] > to)];
  }

  /**
   * The first bar of a location that lasts until a time, or -1 if that time has none.
   * @param {number} location
   * @param {number} time
   */
  barAt(location, time) {
    const spans = this.of(location).map((track) => this.within(track.bars, time, time));
    return spans.find(([first, end]) => first < end)?.[0] ?? -1;
  }

  /**
   * The rows of the sends or the receives of some bars of one track.
   * @param {"sends" | "receives"} side
   * @param {Span} bars
   * @returns {Span}
   */
  messagesOf(side, [first, end]) {
    if (first === end) return [0, 0];
    const span = this.trackOf(first)[side];
    return [lowerBound(this[side].bar, span, first), lowerBound(this[side].bar, span, end)];
  }

  /**
   * What kept the cause of a wait busy meanwhile: the longest bar of the call path that took longest. -1 if the page
   * does not hold most of that time.
   * @param {number} wait
   */
  causeOf(wait) {
    const { bars } = this;
    const [from, to] = [this.waits.begin[wait], this.waits.end[wait]];
    /** @type {Map<number, {sum: number, longest: number, bar: number}>} */
    const byPath = new Map();
    let known = 0;
    for (const track of this.of(this.waits.cause[wait])) {
      for (let [bar, end] = this.within(track.bars, from, to); bar < end; bar++) {
        const length = Math.min(to, bars.end[bar]) - Math.max(from, bars.begin[bar]);
        const own = byPath.get(bars.path[bar]) ?? { sum: 0, longest: -1, bar };
        byPath.set(bars.path[bar], own);
        known += length;
        own.sum += length;
        if (length > own.longest) [own.longest, own.bar] = [length, bar];
      }
    }
    return known > (to - from) / 2 ? [...byPath.values()].reduce((a, b) => (b.sum > a.sum ? b : a)).bar : -1;
  }
}

/**
 * The first index in a span whose value is not below `value`.
 * @param {ArrayLike<number>} sorted
 * @param {Span} span
 * @param {number} value
 */
function lowerBound(sorted, [first, end], value) {
  return first + firstIndex(end - first, (i) => sorted[first + i] >= value);
}
