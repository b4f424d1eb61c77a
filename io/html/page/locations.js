// The threads and streams of the ranks, and the rows that show them in the timeline.
import { page } from "./data.js";
import { rankRange } from "./format.js";
import { firstIndex } from "./hierarchy.js";

/**
 * @typedef {object} Row
 * @property {number} rank
 * @property {number} lastRank
 * @property {number} location -1 if it is the mean of several ranks
 * @property {number} bins its row of the averages, or -1
 */

export class Locations {
  /** @param {import("./schema.js").Timeline["locations"]} runs */
  constructor({ ranks, each, name }) {
    /** By rank, and then the end. */
    this.first = new Int32Array(page.ranks + 1);
    let rank = 0;
    ranks.forEach((count, run) => {
      for (const end = rank + count; rank < end; rank++) this.first[rank + 1] = this.first[rank] + each[run];
    });
    this.names = name;
    this.hasThreads = this.first[page.ranks] > page.ranks;
  }

  /** @param {number} location */
  rankOf(location) {
    return firstIndex(page.ranks, (rank) => this.first[rank + 1] > location);
  }

  /**
   * Empty for a master thread.
   * @param {number} location
   */
  threadName(location) {
    const thread = location - this.first[this.rankOf(location)];
    return thread === 0 ? "" : (this.names[location] ?? `thread ${thread}`);
  }

  /**
   * Such as "rank 3" or "rank 3, CUDA[0:7]".
   * @param {number} location
   */
  name(location) {
    return [`rank ${this.rankOf(location)}`, this.threadName(location)].filter(Boolean).join(", ");
  }

  /** @param {Row} row */
  rowName({ rank, lastRank, location }) {
    return location < 0 ? rankRange(rank, lastRank) : this.name(location);
  }
}

/**
 * Such as "0-3,8", as ranks in ascending order.
 * @param {string} text
 */
export function parseRanks(text) {
  const isChosen = new Uint8Array(page.ranks);
  for (const [, first, last = first] of text.matchAll(/(\d+)(?:\s*[-–]\s*(\d+))?/g)) {
    isChosen.fill(1, Number(first), Number(last) + 1);
  }
  return Array.from(isChosen.keys()).filter((rank) => isChosen[rank]);
}

/** @param {number[]} ranks in ascending order */
export function spellRanks(ranks) {
  const firsts = ranks.filter((rank, i) => ranks[i - 1] !== rank - 1);
  const lasts = ranks.filter((rank, i) => ranks[i + 1] !== rank + 1);
  return firsts.map((first, i) => (first === lasts[i] ? first : `${first}-${lasts[i]}`)).join(",");
}
