// The command that makes a page with every call of what is in sight, where this page has only averages.
import { metricNamed, metricTree, page } from "./data.js";
import { clamp } from "./format.js";
import { valuesByPath } from "./values.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */

/** Half of what a page holds, since some parts of a run are busier than others. */
const callsOfCommand = 500_000;

/** The calls that the timeline would draw, by rank and second. */
export function callRate() {
  const [visits, computation] = ["visits", "comp"].map((name) => valuesByPath(metricTree.subtree(metricNamed(name))));
  const calls = visits.reduce((sum, count, path) => sum + (computation[path] > 0 ? 0 : count), 0);
  return calls / page.ranks / page.assessment.duration;
}

/** @param {string} word */
function shellWord(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Whether a zoom has come to rows that lack single calls.
 * @param {Viewport} view
 * @param {import("./hierarchy.js").Span[][]} detail
 */
export function isPastDetail(view, detail) {
  const { bars } = view.tracks;
  const lacksCalls = view.visible().some((row, i) => {
    if (view.timeline.isWhole && view.isExact(row) && view.tracks.hasBars(row.location)) return false;
    return !detail[i].some(([first, end]) => bars.begin[first] <= view.from && bars.end[end - 1] >= view.to);
  });
  const isOnFewGroups = view.count <= 32 && view.visible().some((row) => row.location < 0);
  return lacksCalls && !(view.timeline.isWhole && view.hasAllRanks()) && (view.isPastBins() || isOnFewGroups);
}

/**
 * If what is in sight is too much for one page, it takes fewer ranks, and then the middle of the time.
 * @param {Viewport} view
 * @param {number} rate
 */
export function zoomCommand(view, rate) {
  const { begin, end, runTimes, command } = view.timeline;
  const rows = view.visible();
  const low = rows.reduce((least, row) => Math.min(least, row.rank), Infinity);
  const high = rows.reduce((most, row) => Math.max(most, row.lastRank), 0);
  const ranks = Math.min(high - low + 1, Math.max(16, Math.floor(callsOfCommand / rate / (view.to - view.from))));
  const length = Math.min(view.to - view.from, callsOfCommand / rate / ranks);
  const middle = view.rank >= low && view.rank <= high ? view.rank : rows[rows.length >> 1].rank;
  const first = clamp(middle - (ranks >> 1), low, high - ranks + 1);

  const digits = clamp(Math.ceil(2 - Math.log10(length)), 0, 12);
  const [from, to] = [Math.floor, Math.ceil].map((round, side) => {
    const time = (view.from + view.to) / 2 + (side - 0.5) * length;
    const own = runTimes[round(((time - begin) / (end - begin)) * (runTimes.length - 1))] ?? time;
    return `${(round(Math.max(0, own) * 10 ** digits) / 10 ** digits).toFixed(digits)}s`;
  });
  const range = ranks < page.ranks ? ["--ranks", `${first}-${first + ranks - 1}`] : [];
  return {
    text: [...command, "--from", from, "--to", to, ...range, "-o", "scout_zoom"].map(shellWord).join(" "),
    isAll: ranks === high - low + 1 && length === view.to - view.from,
  };
}
