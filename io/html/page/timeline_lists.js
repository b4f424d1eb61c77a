// The lists beside the timeline: the ranks that make others wait, and the worst waits.
import { callerNames, page, pathName, pathTrail } from "./data.js";
import { div, element, span } from "./dom.js";
import { moment, percent, seconds } from "./format.js";
import { sumOf } from "./hierarchy.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */

const mostBlamedRanks = 32;

/**
 * @param {Viewport} view
 * @param {HTMLElement} sorting
 */
export function blameList(view, sorting) {
  const { rank: ranks, seconds: costs } = view.timeline.blame;
  if (ranks.length === 0 || page.ranks === 1) return false;
  const total = view.timeline.blame.hasAll ? sumOf(view.blame) : 0;
  const entries = Array.from(ranks.subarray(0, mostBlamedRanks), (rank, i) =>
    element(
      "a",
      { class: "entry spread", href: `#timeline?blame=${rank}`, title: "Go to the longest wait for this rank" },
      span("name", `rank ${rank}`),
      element("strong", {}, seconds(costs[i])),
      total > 0 && span("number muted", percent(costs[i] / total)),
    ),
  );
  const title = "The waiting that each rank causes, at first hand and through other waits: its delay costs";
  return element(
    "section",
    { class: "card pane blamed" },
    element("header", {}, element("h2", { title }, "Who makes others wait"), sorting),
    div("scroll", ...entries),
  );
}

/** @param {Viewport} view */
export function waitList({ timeline, locations }) {
  const { waits, kinds, end, waitsOfArrival } = timeline;
  const callers = callerNames(waits.map((wait) => wait.path));
  const entries = waits.map((wait, index) =>
    element(
      "a",
      { class: "entry", href: `#timeline?wait=${index}`, title: pathTrail(wait.path, 8) },
      div(
        "spread",
        span("name", pathName(wait.path), span("muted", callers[index])),
        element("strong", {}, seconds(wait.seconds)),
      ),
      div("muted", `${locations.name(wait.location)} waits for ${locations.name(wait.cause)}`),
      div("muted", `${kinds[wait.kind]}, at ${moment(wait.begin, end / 2000, end)}`),
    ),
  );
  const pane = element(
    "section",
    { class: "card pane worst" },
    element("header", {}, element("h2", {}, "Worst waits")),
    div("scroll", ...entries, entries.length === 0 && div("note", "Nobody waits for another.")),
    div(
      "note",
      page.threads > waitsOfArrival + 1 && `Of the waits for one arrival, only the ${waitsOfArrival} longest.`,
    ),
  );
  return { pane, entries };
}
