// What the timeline says about a call, a step of the critical path, an average, and itself.
import { metricNamed, metricTree, page, pathName, pathTrail } from "./data.js";
import { count, exactBytes, moment, percent, rankRange, seconds } from "./format.js";
import { sumOf } from "./hierarchy.js";
import { bandAt, fullWaiting, hasThinRows } from "./timeline_paint.js";
import { Columns } from "./timeline_pixels.js";
import { states } from "./tracks.js";
import { valuesByPath } from "./values.js";

/**
 * @typedef {import("./viewport.js").Viewport} Viewport
 * @typedef {{text: string, link?: string, bar?: number}} Line it may lead to another bar, unless that is -1
 */

/**
 * @param {Viewport} view
 * @param {number} bar
 */
function barName({ tracks, locations }, bar) {
  const { isGap, path, state, mpiShare } = tracks.bars;
  if (!isGap[bar] && path[bar] >= 0) return pathName(path[bar]);
  if (mpiShare[bar] >= 5) return "Short MPI calls";
  if (state[bar] !== states.idle) return state[bar] === states.computing ? "Computing" : "Short calls";
  return locations.threadName(tracks.trackOf(bar).location) ? "Idle" : "Outside all calls";
}

/**
 * @param {Viewport} view
 * @param {number} begin
 * @param {number} end
 */
function spanText({ tracks }, begin, end) {
  return `${seconds(end - begin)} from ${moment(begin, Math.max((end - begin) / 100, tracks.unit))}`;
}

/**
 * @param {Viewport} view
 * @param {number} bar
 * @returns {Line}
 */
export function waitLine(view, bar) {
  const { waits, bars } = view.tracks;
  const wait = bars.wait[bar];
  const cause = view.tracks.causeOf(wait);
  const kind = view.timeline.kinds[waits.kind[wait]];
  const text = `waits ${seconds(waits.seconds[wait])} for ${view.locations.name(waits.cause[wait])} (${kind})`;
  if (cause < 0) return { text, link: "Go to the cause", bar: view.tracks.barAt(waits.cause[wait], waits.end[wait]) };
  const verb = 2 * bars.waiting[cause] > bars.end[cause] - bars.begin[cause] ? "itself waits" : "is longest";
  const work = bars.path[cause] >= 0 ? `, which ${verb} in ${pathName(bars.path[cause])}` : "";
  return { text: text + work, link: "Go to the cause", bar: cause };
}

/**
 * @param {Viewport} view
 * @param {number} bar
 * @param {number} most
 * @returns {Line[]}
 */
function messageLines(view, bar, most) {
  const { tracks, locations } = view;
  const { sends, receives } = tracks;
  const envelope = (/** @type {number} */ send) =>
    send < 0 || sends.bytes[send] < 0 ? "" : `: ${exactBytes(sends.bytes[send])}, tag ${sends.tag[send]}`;
  const [sent, received] = [tracks.messagesOf("sends", [bar, bar + 1]), tracks.messagesOf("receives", [bar, bar + 1])];
  /** @type {Line[]} */
  const lines = [];
  for (let send = sent[0]; send < sent[1] && lines.length < most; send++) {
    const isLost = sends.other[send] < 0 && view.timeline.isWhole && view.hasAllRanks() && page.focus === "";
    const text = `sends to rank ${sends.partner[send]}${envelope(send)}${isLost ? ", which no call receives" : ""}`;
    lines.push({ text, link: "Go to the receive", bar: receives.bar[sends.other[send]] ?? -1 });
  }
  for (let receive = received[0]; receive < received[1] && lines.length < most; receive++) {
    const text = `receives from rank ${locations.rankOf(receives.partner[receive])}${envelope(receives.other[receive])}`;
    lines.push({ text, link: "Go to the send", bar: sends.bar[receives.other[receive]] ?? -1 });
  }
  const more = sent[1] - sent[0] + received[1] - received[0] - lines.length;
  return more > 0 ? [...lines, { text: `and ${count(more, "more message")}` }] : lines;
}

/**
 * @param {Viewport} view
 * @param {number} bar
 * @param {number} mostMessages
 * @returns {Line[]} the first is the heading
 */
export function describeBar(view, bar, mostMessages) {
  const { bars } = view.tracks;
  const trail = bars.path[bar] >= 0 && pathTrail(bars.path[bar], 4);
  const facts = [
    `${barName(view, bar)} on ${view.locations.name(view.tracks.trackOf(bar).location)}`,
    spanText(view, bars.begin[bar], bars.end[bar]),
    trail && bars.isGap[bar] && bars.share[bar] < 10 ? `at least ${10 * bars.share[bar]}% in ${trail}` : trail,
    bars.mpiShare[bar] > 0 && `about ${10 * bars.mpiShare[bar]}% in MPI calls that the page does not hold`,
  ];
  return [
    ...facts.flatMap((text) => (text ? [{ text }] : [])),
    ...(bars.waiting[bar] > 0 ? [waitLine(view, bar)] : []),
    ...messageLines(view, bar, mostMessages),
  ];
}

/**
 * @param {Viewport} view
 * @returns {Line[]}
 */
export function describeStep(view) {
  const { critical } = view.tracks;
  const { location, begin, end } = critical[view.step];
  const length = critical.reduce((sum, step) => sum + step.end - step.begin, 0);
  const inCalls = sumOf(valuesByPath(metricTree.subtree(metricNamed("critical_path"))));
  const whole = `, which take ${seconds(length)}${inCalls < 0.999 * length ? `, ${seconds(inCalls)} of it in calls` : ""}`;
  return [
    `Critical path on ${view.locations.name(location)}`,
    spanText(view, begin, end),
    `step ${view.step + 1} of ${critical.length}${view.timeline.bins ? " that this page holds" : whole}`,
  ].map((text) => ({ text }));
}

/**
 * The bar that is drawn at a point, or -1. A short call is easier to hit than the computation around it.
 * @param {Viewport} view
 * @param {number} x
 * @param {number} y
 */
export function barAtPoint(view, x, y) {
  const { bars } = view.tracks;
  const rows = bandAt(view, view.rowAt(y));
  if (rows.length !== 1 || x < view.frame.left || x > view.frame.left + view.frame.width) return -1;
  for (const span of view.barsOf(rows[0])) {
    const [first, end] = view.tracks.within(span, view.time(x), view.time(x));
    if (first === end) continue;
    const isThinCall = (/** @type {number} */ bar) =>
      bar >= span[0] &&
      bar < span[1] &&
      bars.state[bar] > states.computing &&
      Math.max(Math.abs(view.x(bars.begin[bar]) - x), Math.abs(view.x(bars.end[bar]) - x)) < 3;
    return bars.state[first] > states.computing ? first : ([first + 1, first - 1].find(isThinCall) ?? first);
  }
  return -1;
}

/**
 * @param {Viewport} view
 * @param {number} x
 * @param {number} y
 * @returns {string[]} none if nothing is there
 */
export function describePoint(view, x, y) {
  const bar = barAtPoint(view, x, y);
  if (bar >= 0) return describeBar(view, bar, 5).map((line) => line.text);
  const rows = bandAt(view, view.rowAt(y));
  if (rows.length === 0) return [];
  if (x < view.frame.left || x > view.frame.left + view.frame.width) {
    const rank = mostBlamed(view, rows);
    return view.blame[rank] > 0
      ? [`rank ${rank}`, `makes others wait ${seconds(view.blame[rank])} in the whole run`]
      : [];
  }
  if (rows.length === 1 && view.isExact(rows[0])) return [];
  const pixel = view.time(x + 1) - view.time(x);
  const shares = Array.from(new Columns(view, view.time(x), view.time(x + 1), 1).measure(rows), percent);
  const width = rows.every((row) => view.isExact(row)) ? pixel : Math.max(view.binWidth, pixel);
  const together = view.isSorted
    ? rows
        .map((row) => view.locations.rowName(row))
        .slice(0, 4)
        .join(", ") + (rows.length > 4 ? ", …" : "")
    : rankRange(rows[0].rank, rows[rows.length - 1].lastRank);
  return [
    `${rows.length === 1 ? view.locations.rowName(rows[0]) : together} at ${moment(view.time(x), width)}`,
    `${shares[0]} computing, ${shares[1]} MPI, ${shares[2] === "0%" ? "" : `${shares[2]} runtime, `}${shares[3]} waiting`,
    `averaged over ${seconds(width)}`,
  ];
}

/**
 * The rank of some rows that makes others wait most.
 * @param {Viewport} view
 * @param {import("./locations.js").Row[]} rows
 */
export function mostBlamed({ blame }, rows) {
  let worst = rows[0].rank;
  for (const row of rows)
    for (let { rank } = row; rank <= row.lastRank; rank++) if (blame[rank] > blame[worst]) worst = rank;
  return worst;
}

/**
 * @param {Viewport} view
 * @param {ReturnType<typeof import("./timeline_paint.js").paintTimeline>} painted
 */
export function timelineNote(view, { detail, hidesMessages, isPathJoined }) {
  const { bins, timeUnit } = view.timeline;
  const rows = view.visible();
  const hasCalls = detail.some((spans) => spans.length > 0);
  const isExact = rows.every((row) => view.isExact(row));
  const groups = bins && rows.some((row) => row.location < 0) ? ` and ${count(bins.ranksEach, "rank")}` : "";
  const averages = `averaged over bins of ${seconds(view.binWidth)}${groups}`;
  const hidden = [
    hidesMessages && "the messages",
    view.layers.path && hasCalls && !isPathJoined && "the critical path as a line",
  ].filter(Boolean);
  return [
    `${seconds(view.to - view.from)} in sight.`,
    view.ranks && `${view.ranks.length} of ${count(page.ranks, "rank")}.`,
    isExact
      ? view.timeline.isWhole
        ? "Every call."
        : "Single calls, where the page holds them."
      : hasCalls
        ? `Single calls, and elsewhere ${averages}.`
        : `Aggregated: ${averages}.`,
    hasCalls && timeUnit > 1 && `Times are rounded to ${seconds(view.tracks.unit)}.`,
    hasThinRows(view) &&
      fullWaiting() < 1 &&
      `In rows this thin, ${percent(fullWaiting())} of waiting has the full colour.`,
    hidden.length > 0 && `Zoom in to see ${hidden.join(" and ")}.`,
    view.locations.hasThreads && bins && !bins.isByLocation && !isExact && "Averages are those of the master threads.",
  ]
    .filter(Boolean)
    .join(" ");
}
