// The first screen: what to fix, how efficient the run is, where its time goes, and how far to trust the trace.
import { writeAddress } from "./address.js";
import { callTree, callerNames, metricNamed, metricTree, page, pathName, pathTrail } from "./data.js";
import { div, element, prose, span, table } from "./dom.js";
import { explorerLink } from "./explorer.js";
import { findingCard } from "./findings.js";
import { count, grouped, percent, seconds } from "./format.js";
import { valuesByPath } from "./values.js";

const acceptable = 0.8;

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 */
function card(title, ...content) {
  return element("section", { class: "card" }, element("h2", {}, title), ...content);
}

/**
 * @param {string} className
 * @param {number} share
 */
function meter(className, share) {
  const bar = span(className);
  bar.style.width = `${Math.min(1, share) * 100}%`;
  return bar;
}

/** @param {NonNullable<import("./schema.js").Assessment["efficiency"]>} efficiency */
function efficiencyCard({ factors, isEstimate }) {
  const rows = factors.map(({ title, meaning, level, value, isJudged }) => {
    const isLow = isJudged && value < acceptable;
    return element(
      "div",
      { class: `factor level-${level}`, title: meaning },
      span("name", title),
      span("meter", meter(isLow ? "waiting" : "mpi", value)),
      element(isLow ? "strong" : "span", { class: "number" }, percent(value)),
    );
  });
  const estimate = isEstimate ? " Estimated from a report's sums." : "";
  return card(
    "Efficiency",
    ...rows,
    div("note", `Each is the product of its parts. The mark at 80% is what POP accepts.${estimate}`),
  );
}

function timeCard() {
  const { time, allocation } = page.assessment;
  const rows = time.map((part) =>
    div(
      "figure",
      span("name", span(`swatch part-${part.name}`), part.title),
      span("number", seconds(part.seconds)),
      span("number muted", percent(part.seconds / allocation)),
    ),
  );
  return card(
    "Where the time goes",
    div("split", ...time.map((part) => meter(`part-${part.name}`, part.seconds / allocation))),
    ...rows,
    div("note", `Of the allocation: ${seconds(allocation)}, summed over ${count(page.threads, "thread")}.`),
  );
}

/**
 * @param {string} title
 * @param {{metric: string, path: number, seconds: number, name?: string}[]} places
 */
function placesCard(title, places) {
  const callers = callerNames(places.map((place) => place.path));
  /** @param {{path: number, name?: string}} place */
  const callerOfWait = ({ path, name }) => name && callTree.depth[path] > 0 && ` in ${pathName(callTree.parent[path])}`;
  const rows = places.map((place, index) =>
    element(
      "a",
      { class: "figure", href: explorerLink(place.metric, place.path), title: pathTrail(place.path, 12) },
      span("name", element("code", {}, pathName(place.path)), span("muted", callers[index] || callerOfWait(place))),
      span("number", seconds(place.seconds)),
      span("number muted", percent(place.seconds / page.assessment.allocation)),
    ),
  );
  return rows.length > 0 && card(title, ...rows);
}

function hotSpots() {
  const computation = metricNamed("comp");
  if (computation < 0) return [];
  return Array.from(valuesByPath(metricTree.subtree(computation)), (time, path) => ({
    metric: "comp",
    path,
    seconds: time,
  }))
    .filter((place) => place.seconds > 0.001 * page.assessment.allocation)
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, 5);
}

function runCard() {
  const { command, date, hosts, mpi } = page.provenance;
  const facts = [date, hosts && `on ${hosts}`, mpi && `with ${mpi}`].filter(Boolean).join(", ");
  const line = command !== "" && element("p", {}, element("code", {}, command));
  return (command !== "" || facts !== "") && card("What was run", line, div("note", facts));
}

function traceCard() {
  const { defects, correction, skipped, events } = page;
  const rows = defects.map((defect) => [defect.title, grouped(defect.count), defect.place, defect.meaning]);
  const corrected =
    correction &&
    `The clocks were corrected by up to ${seconds(correction.largestShift)}: of ` +
      `${count(correction.violations, "violation")} of causal order, ${grouped(correction.left)} are left.`;
  return card(
    "Defects of the trace",
    rows.length > 0
      ? table(["defect", "count", "first seen", "what it means"], rows, [1])
      : element("p", { class: "muted" }, events > 0 ? `None in ${count(events, "event")}.` : "The report lists none."),
    corrected !== null && element("p", {}, corrected),
    skipped.length > 0 && element("p", {}, `Turned off for this analysis: ${skipped.join(", ")}.`),
  );
}

/** @returns {import("./main.js").View} */
export function overviewView() {
  const { verdict, findings, minorFindings, warnings, efficiency, waits, isProfile } = page.assessment;
  const cautions = warnings.map(({ text, advice, filter }) =>
    element(
      "section",
      { class: "card caution" },
      element("h2", {}, "The measurement distorts this run"),
      element("p", {}, ...prose(`${text} ${advice}`)),
      filter && element("details", {}, element("summary", {}, "The filter file"), element("pre", {}, filter)),
    ),
  );
  const minor = element(
    "details",
    { class: "minor" },
    element("summary", {}, `${count(minorFindings.length, "smaller finding")}, not worth acting on`),
    ...minorFindings.map((finding, index) => findingCard(finding, findings.length + index)),
  );
  const figures = [efficiency !== null && efficiencyCard(efficiency), timeCard()];
  const places = [placesCard("Most computation", hotSpots()), placesCard("Most waiting", waits)];
  const rest = [minorFindings.length > 0 && minor, ...cautions];
  const defects = !isProfile && traceCard();
  const isHealthy = findings.length === 0;
  const root = div(
    isHealthy ? "overview healthy" : "overview",
    element("h1", {}, ...prose(verdict)),
    div("stack", ...(isHealthy ? [...figures, ...rest] : [...findings.map(findingCard), ...rest, defects, runCard()])),
    div("stack", ...(isHealthy ? [...places, defects, runCard()] : [...figures, ...places])),
  );
  const remember = () => writeAddress({ minor: minor.open && "open" }, "none");
  minor.addEventListener("toggle", () => root.isConnected && remember());
  return { root, open: (parameters) => ((minor.open = parameters.has("minor")), remember()) };
}
