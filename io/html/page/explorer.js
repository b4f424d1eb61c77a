// Three linked trees: what is measured, where in the program, and where in the system.
import { callTree, metricNamed, metricTree, page, pathName, pathSource, pathTrail, systemTree } from "./data.js";
import { button, div, element, fill, onKeys, span } from "./dom.js";
import { count, quantity } from "./format.js";
import { heatMap } from "./heatmap.js";
import { indexOfLargest, sumOf } from "./hierarchy.js";
import { Tree } from "./tree.js";
import { valuesByGroup, valuesByMetric, valuesByPath } from "./values.js";

/**
 * @param {string} metric
 * @param {number} [path] the largest if there is none
 */
export function explorerLink(metric, path) {
  return `#explorer?${new URLSearchParams(path === undefined ? { metric } : { metric, path: String(path) })}`;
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

/** @returns {import("./main.js").View} */
export function explorerView() {
  const metrics = new Tree("Metrics", metricTree, (metric) => page.metrics.title[metric], showPaths);
  const paths = new Tree("Call paths", callTree, pathName, showSystem);
  const system = new Tree(
    "System",
    systemTree,
    (item) => page.system.name[item],
    () => {},
  );
  const map = heatMap(groupName, (group) => system.reveal(page.groups.item[group]));
  const [definition, place, systemNote] = [div("definition"), div("definition"), div("note")];
  const unit = () => page.metrics.unit[metrics.selected];

  function showPaths() {
    const { title, name, description, advice } = page.metrics;
    const metric = metrics.selected;
    fill(
      definition,
      element("h3", {}, title[metric], scopeOf(metrics, "its parts"), " ", element("code", {}, name[metric])),
      element("p", {}, description[metric] || "The report does not define this metric."),
      advice[metric] && element("p", {}, element("strong", {}, "Try: "), advice[metric]),
    );
    const own = valuesByPath(metrics.selection());
    const whole = sumOf(own);
    paths.show({ own, unit, whole: () => whole });
    showSystem();
  }

  function showSystem() {
    const { sums, missing } = valuesByGroup(metrics.selection(), paths.selection());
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
  }

  const findLargest = () => paths.reveal(indexOfLargest(paths.values.own));
  paths.search.before(button("Largest", "Go to the call path with the largest value of its own (L)", findLargest));
  metrics.pane.append(definition);
  if (page.paths.folded > 0) {
    paths.pane.append(
      div("note", `Aggregated: the ${count(page.paths.folded, "smallest call path")} count towards their callers.`),
    );
  }
  paths.pane.append(place);
  system.pane.append(systemNote);

  const roots = Array.from(page.metrics.parent, (_, metric) => metricTree.lineage(metric)[0]);
  metrics.show({
    own: valuesByMetric(),
    unit: (metric) => page.metrics.unit[metric],
    // Each root would be all of itself.
    whole: (metric) => (roots[metric] === metric && !metrics.open[metric] ? 0 : metrics.inclusive[roots[metric]]),
  });
  system.reveal(page.groups.rank.length > page.ranks ? systemTree.parent[page.groups.item[0]] : page.groups.item[0]);

  const root = div("explorer", metrics.pane, paths.pane, div("stack", map.pane, system.pane));
  onKeys(root, { l: findLargest });
  let isFresh = true;
  return {
    root,
    open(parameters) {
      if (!isFresh && !parameters.has("metric")) return;
      isFresh = false;
      const named = metricNamed(parameters.get("metric") ?? "");
      metrics.reveal(named >= 0 ? named : Math.max(0, metricNamed("comp")));
      const path = Number(parameters.get("path") ?? NaN);
      if (path in page.paths.parent) paths.reveal(path);
      else findLargest();
    },
  };
}
