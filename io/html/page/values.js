// Sums over the report. Each stored value leaves out both its metric's children and its call path's callees, so
// every selection is a plain sum over a range of metrics and a range of call paths.
import { callTree, metricTree, page } from "./data.js";
import { sumOf } from "./hierarchy.js";

/**
 * @typedef {import("./hierarchy.js").Span} Span
 * @typedef {Pick<import("./schema.js").Page, "totals" | "spread">} Values
 */

/**
 * The report with only some of its cells left, or with all.
 * @param {import("./schema.js").Finding["cells"]} [chosen]
 * @returns {Values}
 */
export function cellsOf(chosen) {
  const { totals, spread } = page;
  if (!chosen) return page;
  const [metrics, paths, groups] = [chosen.metrics, chosen.paths, chosen.groups].map((ids) => new Set(ids));
  const rows = spread.metric.length;
  const byGroup = new Float32Array(spread.value.length);
  /** The totals of the chosen groups alone, as far as values by group are kept. */
  const ofGroups = new Map();
  for (let row = 0; row < rows; row++) {
    if (!metrics.has(spread.metric[row]) || !paths.has(spread.path[row])) continue;
    let sum = 0;
    for (const group of groups) sum += byGroup[group * rows + row] = spread.value[group * rows + row];
    if (groups.size < page.groups.size.length) ofGroups.set(`${spread.metric[row]} ${spread.path[row]}`, sum);
  }
  const value = new Float64Array(totals.value.length);
  for (const metric of metrics) {
    for (let row = totals.first[metric]; row < totals.first[metric + 1]; row++) {
      if (paths.has(totals.path[row])) value[row] = ofGroups.get(`${metric} ${totals.path[row]}`) ?? totals.value[row];
    }
  }
  return { totals: { ...totals, value }, spread: { ...spread, value: byGroup } };
}

/** @param {Values} cells */
export function valuesByMetric({ totals }) {
  const { first, value } = totals;
  return new Float64Array(metricTree.size).map((_, metric) => sumOf(value.subarray(first[metric], first[metric + 1])));
}

/**
 * @param {Span} metrics
 * @param {Values} cells
 */
export function valuesByPath([begin, end], cells = page) {
  const { first, path, value } = cells.totals;
  const sums = new Float64Array(callTree.size);
  for (let row = first[begin]; row < first[end]; row++) sums[path[row]] += value[row];
  return sums;
}

/**
 * By group of locations. In a large report, the smallest call paths are kept by group only as one sum, and `missing`
 * is what they add to the selection.
 * @param {Span} metrics
 * @param {Span} paths
 * @param {Values} cells
 */
export function valuesByGroup([begin, end], [firstPath, endPath], cells) {
  const { metric, path, value } = cells.spread;
  const groups = page.groups.size.length;
  const sums = new Float64Array(groups);
  const all = valuesByPath([begin, end], cells);
  const selected = sumOf(all.subarray(firstPath, endPath));
  const isWhole = cells === page && all.every((each, at) => each === 0 || (at >= firstPath && at < endPath));
  let isComplete = true;
  for (let row = 0; row < metric.length; row++) {
    if (metric[row] < begin || metric[row] >= end) continue;
    if (path[row] < 0 && !isWhole) isComplete = false;
    if (!isWhole && (path[row] < firstPath || path[row] >= endPath)) continue;
    for (let group = 0; group < groups; group++) sums[group] += value[group * metric.length + row];
  }
  const missing = isComplete ? 0 : selected - sumOf(sums);
  return { sums, missing: Math.abs(missing) > 1e-5 * Math.abs(selected) ? missing : 0 };
}
