// Three linked trees: what is measured, where in the program, and where in the system.
import { writeAddress } from "./address.js";
import {
  allFindings,
  callTree,
  metricNamed,
  metricTree,
  page,
  pathName,
  pathSource,
  pathTrail,
  systemTree,
} from "./data.js";
import { button, div, element, fill, onKeys, prose, span } from "./dom.js";
import { count, quantity, seconds } from "./format.js";
import { heatMap } from "./heatmap.js";
import { indexOfLargest, sumOf } from "./hierarchy.js";
import { Tree } from "./tree.js";
import { cellsOf, valuesByGroup, valuesByMetric, valuesByPath } from "./values.js";

/**
 * Opens a metric at a call path without its callees, as the overview counts it.
 * @param {string} metric
 * @param {number} path
 */
export function explorerLink(metric, path) {
  return `#explorer?${new URLSearchParams({ metric, path: String(path), own: "path" })}`;
}

/**
 * @param {Tree} tree
 * @param {string} parts what an open item leaves out
 */
function scopeOf(tree, parts) {
  return (
    !tree.shape.isLeaf(tree.selected) && span("muted", ` ${tree.open[tree.selected] ? "without" : "with"} ${parts}`)
  );
}

/** @param {number} group */
function groupName(group) {
  const item = page.groups.item[group];
  const isThread = page.groups.rank.length > page.ranks;
  return isThread ? `rank ${page.groups.rank[group]}, ${page.system.name[item]}` : page.system.name[item];
}

/**
 * A profile counts no messages and no collectives, so these sums hold its one-sided calls alone.
 * @param {number} metric
 */
function isOnlyOneSided(metric) {
  const name = page.metrics.name[metric];
  return (name === "comms" || name === "syncs") && metricNamed(`${name}_p2p`) < 0;
}

/** @param {number} metric */
function metricTitle(metric) {
  return page.metrics.title[metric] + (isOnlyOneSided(metric) ? ", one-sided only" : "");
}

/**
 * @param {number} index
 * @param {number} sum of its cells
 */
function findingNotice(index, sum) {
  const { title, seconds: lost, isBound } = allFindings()[index];
  const figure = element("strong", {}, ...prose(seconds(sum)));
  const account =
    Math.abs(sum - lost) <= 1e-4 * lost
      ? ["These values make up its ", figure, "."]
      : [
          `Its ${isBound ? "bound" : "loss"} of ${seconds(lost)} is worked out from these values, which add up to `,
          figure,
          ".",
        ];
  return ["Only this finding: ", ...prose(title), ". ", ...account, " "];
}

/** @returns {import("./main.js").View} */
export function explorerView() {
  const metrics = new Tree("Metrics", metricTree, metricTitle, showPaths);
  const paths = new Tree("Call paths", callTree, pathName, showSystem);
  const system = new Tree("System", systemTree, (item) => page.system.name[item], remember);
  const map = heatMap(groupName, (group) => system.reveal(page.groups.item[group]), remember);
  const [definition, place, systemNote] = [div("definition"), div("definition"), div("note")];
  const notice = element("div", { class: "card notice", role: "status" });
  const trees = Object.entries({ metric: metrics, path: paths, item: system });
  const roots = Array.from(page.metrics.parent, (_, metric) => metricTree.lineage(metric)[0]);
  const unit = () => page.metrics.unit[metrics.selected];
  let [finding, cells, isOpening] = [-1, cellsOf(), true];

  function state() {
    return {
      finding: finding >= 0 && finding,
      metric: page.metrics.name[metrics.selected],
      path: paths.selected,
      item: system.selected,
      own: trees.flatMap(([name, tree]) => (tree.open[tree.selected] ? [name] : [])).join(","),
      layout: map.menu.selectedIndex || undefined,
    };
  }

  function remember() {
    if (isOpening) return;
    if (finding < 0) fill(notice);
    writeAddress(state(), "move");
  }

  function showMetrics() {
    const own = valuesByMetric(cells);
    const sums = metricTree.inclusive(own);
    metrics.isHidden = (metric) => isOnlyOneSided(metric) && sums[metric] === 0;
    metrics.show({
      own,
      unit: (metric) => page.metrics.unit[metric],
      // Each root would be all of itself.
      whole: (metric) => (roots[metric] === metric && !metrics.open[metric] ? 0 : sums[roots[metric]]),
    });
  }

  function showPaths() {
    const { name, description, advice } = page.metrics;
    const metric = metrics.selected;
    fill(
      definition,
      element("h3", {}, metricTitle(metric), scopeOf(metrics, "its parts"), " ", element("code", {}, name[metric])),
      element("p", {}, description[metric] || "The report does not define this metric."),
      advice[metric] && element("p", {}, element("strong", {}, "Try: "), advice[metric]),
    );
    const own = valuesByPath(metrics.selection(), cells);
    const whole = sumOf(own);
    paths.show({ own, unit, whole: () => whole });
    showSystem();
  }

  function showSystem() {
    const { sums, missing } = valuesByGroup(metrics.selection(), paths.selection(), cells);
    const whole = paths.valueOf(paths.selected);
    const own = new Float64Array(systemTree.size);
    sums.forEach((sum, group) => (own[page.groups.item[group]] = sum));
    system.show({ own, unit, whole: () => whole });
    map.show(sums, unit());
    fill(
      place,
      element("h3", {}, pathName(paths.selected), scopeOf(paths, "its callees")),
      element("p", {}, pathTrail(paths.selected, 6)),
      element("p", { class: "muted" }, pathSource(paths.selected)),
    );
    fill(
      systemNote,
      page.groups.ranksEach > 1 && `Aggregated: ${count(page.groups.ranksEach, "rank")} to a group. `,
      page.groups.ranksEach === 1 && page.groups.size.some((size) => size > 1) && "Aggregated: threads are summed. ",
      missing !== 0 && `${quantity(missing, unit())} of this selection is in call paths too small to be kept by rank.`,
    );
    remember();
  }

  const findLargest = () => paths.reveal(indexOfLargest(paths.values.own));
  /**
   * Selects the innermost item that holds all values.
   * @param {Tree} tree
   */
  function revealAll(tree) {
    const lineage = tree.shape.lineage(indexOfLargest(tree.values.own));
    const all = tree.inclusive[lineage[0]];
    tree.reveal(lineage.filter((item) => tree.inclusive[item] >= all * (1 - 1e-9)).at(-1) ?? 0);
  }

  /** @param {URLSearchParams} parameters */
  function open(parameters) {
    const number = (/** @type {string} */ name) => parseInt(parameters.get(name) ?? "");
    isOpening = true;
    finding = number("finding") in allFindings() ? number("finding") : -1;
    cells = cellsOf(allFindings()[finding]?.cells);
    map.menu.selectedIndex = number("layout") in map.menu.options ? number("layout") : 0;
    showMetrics();
    const name = parameters.get("metric");
    const isOwn = (/** @type {string} */ tree) => parameters.get("own")?.split(",").includes(tree) ?? false;
    if (finding >= 0 && name === null) revealAll(metrics);
    else metrics.reveal(Math.max(0, metricNamed(name ?? "comp")), isOwn("metric"));
    if (number("path") in page.paths.parent) paths.reveal(number("path"), isOwn("path"));
    else if (finding >= 0) revealAll(paths);
    else findLargest();
    if (number("item") in page.system.parent) system.reveal(number("item"), isOwn("item"));
    else if (finding >= 0) revealAll(system);
    else
      system.reveal(
        page.groups.rank.length > page.ranks ? systemTree.parent[page.groups.item[0]] : page.groups.item[0],
      );
    isOpening = false;

    const everything = element(
      "a",
      { href: `#explorer?metric=${state().metric}&path=${paths.selected}` },
      "Show all values",
    );
    if (finding >= 0) fill(notice, ...findingNotice(finding, sumOf(metrics.values.own)), everything);
    else fill(notice);
    if (name !== null && metricNamed(name) < 0) {
      fill(
        notice,
        "This report has no metric ",
        element("code", {}, name),
        `. This is ${metricTitle(metrics.selected)}.`,
      );
    } else {
      writeAddress(state(), "none");
    }
  }

  // A search for "late sender" means the waiting, and not its count or its causes.
  metrics.priority = (metric) =>
    Number(page.metrics.name[roots[metric]] === "time") + Number(page.metrics.unit[metric] === "sec");
  paths.search.before(button("Largest", "Go to the call path with the largest value of its own (L)", findLargest));
  metrics.pane.append(definition);
  if (page.paths.folded > 0) {
    paths.pane.append(
      div("note", `Aggregated: the ${count(page.paths.folded, "smallest call path")} count towards their callers.`),
    );
  }
  paths.pane.append(place);
  system.pane.append(systemNote);

  const root = div(
    "with-notice",
    notice,
    div("explorer", metrics.pane, paths.pane, div("stack", map.pane, system.pane)),
  );
  onKeys(root, { l: findLargest });
  return { root, open };
}
