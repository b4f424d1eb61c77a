// Sums over the report. Each stored value leaves out both its metric's children and its call path's callees, so
// every selection is a plain sum over a range of metrics and a range of call paths.
import { callTree, metricTree, page } from "./data.js";
import { sumOf } from "./hierarchy.js";

/** @typedef {import("./hierarchy.js").Span} Span */

export function valuesByMetric() {
  const { first, value } = page.totals;
  return new Float64Array(metricTree.size).map((_, metric) => sumOf(value.subarray(first[metric], first[metric + 1])));
}

/** @param {Span} metrics */
export function valuesByPath([begin, end]) {
  const { first, path, value } = page.totals;
  const sums = new Float64Array(callTree.size);
  for (let row = first[begin]; row < first[end]; row++) sums[path[row]] += value[row];
  return sums;
}

/**
 * By group of locations. In a large report, the smallest call paths are kept by group only as one sum, and `missing`
 * is what they add to the selection.
 * @param {Span} metrics
 * @param {Span} paths
 */
export function valuesByGroup([begin, end], [firstPath, endPath]) {
  const { metric, path, value } = page.spread;
  const groups = page.groups.size.length;
  const sums = new Float64Array(groups);
  const all = valuesByPath([begin, end]);
  const selected = sumOf(all.subarray(firstPath, endPath));
  const isWhole = all.every((each, at) => each === 0 || (at >= firstPath && at < endPath));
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
