// The places that links, lists and keys lead to in the timeline.
import { page } from "./data.js";
import { clamp } from "./format.js";
import { firstIndex } from "./hierarchy.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */

const readableRows = 32;

/**
 * Makes the rows of some locations readable: among all rows if those are few, and otherwise among their neighbours.
 * @param {Viewport} view
 * @param {number[]} locations
 */
function showLocations(view, locations) {
  const top = Math.round(view.top);
  const isInSight = (/** @type {number} */ location) => {
    const row = view.rowNumbers.get(location) ?? -1;
    return row >= top && row < top + Math.round(view.count);
  };
  if (view.count <= readableRows && locations.every(isInSight)) return;
  if (locations.some((location) => view.locations.threadName(location))) view.layers.threads = true;
  view.setRanks();
  if (view.rows.length <= readableRows && locations.every(isInSight)) return;
  const reach = view.locations.hasThreads && view.layers.threads ? 1 : 3;
  const near = locations.flatMap((location) => {
    const rank = view.locations.rankOf(location);
    return Array.from({ length: 2 * reach + 1 }, (_, i) => clamp(rank - reach + i, 0, page.ranks - 1));
  });
  view.setRanks([...new Set(near)].sort((a, b) => a - b));
}

/**
 * Moves to a time unless it can be seen well already.
 * @param {Viewport} view
 * @param {number} begin
 * @param {number} end
 */
function showTime(view, begin, end) {
  const [length, shown] = [end - begin, view.to - view.from];
  const wanted = length === 0 || (length > shown / 100 && length < shown) ? shown : 4 * length;
  if (wanted !== shown || begin < view.from || end > view.to) view.setTimes((begin + end - wanted) / 2, wanted);
}

/**
 * @param {Viewport} view
 * @param {number} bar
 */
export function goToBar(view, bar) {
  const { bars } = view.tracks;
  const { location } = view.tracks.trackOf(bar);
  const last = view.bar >= 0 ? [view.tracks.trackOf(view.bar).location] : [];
  [view.bar, view.step] = [bar, -1];
  showLocations(view, [location, ...last]);
  showTime(view, bars.begin[bar], bars.end[bar]);
}

/**
 * To the next call on the row of the selected bar, or else to the first in sight.
 * @param {Viewport} view
 * @param {number} direction
 */
export function stepBar(view, direction) {
  if (view.bar < 0) {
    const [first] = view.visible().flatMap((row) => view.barsOf(row));
    return first && goToBar(view, first[0]);
  }
  const [first, end] = view.tracks.trackOf(view.bar).bars;
  goToBar(view, clamp(view.bar + direction, first, end - 1));
}

/**
 * The cause was delayed before the wait ended, and probably for about as long.
 * @param {Viewport} view
 * @param {{location: number, cause: number, begin: number, seconds: number}} wait
 */
export function goToWait(view, { location, cause, begin, seconds }) {
  [view.bar, view.step] = [view.tracks.barAt(location, begin + view.tracks.unit / 2), -1];
  showLocations(view, [location, cause]);
  view.setTimes(begin - 0.75 * seconds, 2.25 * seconds);
}

/**
 * Goes to the longest of the waits that fit best.
 * @param {Viewport} view
 * @param {(path: number, causingRank: number) => number} fit 0 for a wait that does not
 * @returns {boolean} whether there is one
 */
function goToBestWait(view, fit) {
  const { waits, bars } = view.tracks;
  let [best, bestFit] = [-1, 0];
  for (let wait = 0; wait < waits.size; wait++) {
    const own = fit(bars.path[waits.bar[wait]], view.locations.rankOf(waits.cause[wait]));
    if (own > bestFit || (own > 0 && own === bestFit && waits.seconds[wait] > waits.seconds[best])) {
      [best, bestFit] = [wait, own];
    }
  }
  if (best < 0) return false;
  const { location } = view.tracks.trackOf(waits.bar[best]);
  goToWait(view, { location, cause: waits.cause[best], begin: waits.begin[best], seconds: waits.seconds[best] });
  return true;
}

/**
 * The call paths whose waits show a finding.
 * @param {import("./schema.js").Finding} finding
 */
function waitingPaths({ chain, symptoms }) {
  return new Set([...chain.slice(0, 1), ...symptoms].map((wait) => wait.path));
}

/**
 * @param {import("./schema.js").Finding} finding
 * @param {import("./schema.js").Timeline} timeline
 */
export function isInTimeline(finding, timeline) {
  const paths = waitingPaths(finding).add(finding.path);
  return timeline.paths.number.some((path) => paths.has(path));
}

/**
 * To a wait that its ranks cause at first hand, or else to any of its symptoms, or else to its longest call.
 * @param {Viewport} view
 * @param {import("./schema.js").Finding} finding
 */
export function goToFinding(view, finding) {
  const paths = waitingPaths(finding);
  /** @type {(path: number, rank: number) => number} */
  const fit = (path, rank) => {
    if (!paths.has(path)) return 0;
    const isByItsRanks = finding.causes.some(([first, last]) => first <= rank && rank <= last);
    return 1 + Number(path === finding.chain[0]?.path) + 2 * Number(isByItsRanks);
  };
  if (goToBestWait(view, fit)) return;
  const { path, begin, end, size } = view.tracks.bars;
  let best = -1;
  for (let bar = 0; bar < size; bar++) {
    if (path[bar] !== finding.path && !paths.has(path[bar])) continue;
    if (best < 0 || end[bar] - begin[bar] > end[best] - begin[best]) best = bar;
  }
  if (best >= 0) goToBar(view, best);
}

/**
 * @param {Viewport} view
 * @param {number} rank
 */
export function goToRank(view, rank) {
  const master = view.locations.first[rank];
  const [first, last] = view.timeline.drawnRanks;
  view.rank = rank;
  view.setRanks();
  const isGrouped = view.rows[view.rowOf(master)].location < 0;
  if (isGrouped && view.timeline.isWhole && first <= rank && rank <= last) return showLocations(view, [master]);
  if (view.rows.length > readableRows) view.setRows(view.rowOf(master) - readableRows / 4, readableRows / 2 + 1);
}

/**
 * To the longest wait for a rank, if the page has one.
 * @param {Viewport} view
 * @param {number} rank
 */
export function goToBlamed(view, rank) {
  goToRank(view, rank);
  goToBestWait(view, (_, cause) => Number(cause === rank));
}

/**
 * Along the critical path. It starts with the first step in sight, or backwards with the last.
 * @param {Viewport} view
 * @param {number} direction
 */
export function stepPath(view, direction) {
  const { critical } = view.tracks;
  if (critical.length === 0) return;
  const start =
    direction > 0
      ? firstIndex(critical.length, (step) => critical[step].end > view.from)
      : firstIndex(critical.length, (step) => critical[step].begin >= view.to) - 1;
  view.step = clamp(view.step < 0 ? start : view.step + direction, 0, critical.length - 1);
  view.bar = -1;
  view.layers.path = true;
  const { begin, end } = critical[view.step];
  const near = critical.slice(Math.max(0, view.step - 1), view.step + 1);
  showLocations(
    view,
    near.map((step) => step.location),
  );
  showTime(view, begin, end);
}
