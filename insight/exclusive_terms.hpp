// Linear passes over cells, where `to_exclusive` would sort them.
#pragma once

#include <vector>

#include "model/grouped.hpp"
#include "scout/report.hpp"

namespace scout::insight {

/// Calls `use(cell)` with terms that add up to the values of a metric exclusive of callees.
void for_each_exclusive_term(const Dimensions& dimensions, const Values& values, std::size_t metric, auto use) {
  const bool is_inclusive = dimensions.metrics[metric].is_inclusive;
  for (const Cell& cell : values[metric]) {
    use(cell);
    if (const PathId caller = dimensions.tree[cell.path].parent; is_inclusive && caller.valid()) {
      use(Cell{caller, cell.location, -cell.value});
    }
  }
}

/// The same by name. A metric that the report lacks has no terms.
void for_each_exclusive_term(const Dimensions& dimensions, const Values& values, std::string_view name, auto use) {
  if (const auto metric = dimensions.find_metric(name)) for_each_exclusive_term(dimensions, values, *metric, use);
}

/// Turns values by path that are exclusive of callees into inclusive ones.
inline std::vector<double> with_callees(std::vector<double> values, const CallTree& tree) {
  for (std::size_t path = tree.size(); path-- > 0;) {
    if (tree[path].parent.valid()) values[tree[path].parent] += values[path];
  }
  return values;
}

/// Adds up values that are inclusive of callees by region. A recursive call is in its outermost one already.
inline std::vector<double> sum_by_region(const std::vector<double>& inclusive, const Dimensions& dimensions) {
  const CallTree& tree = dimensions.tree;
  std::vector<double> sums(dimensions.regions.size());
  std::vector<std::size_t> open_calls(sums.size());
  PathId innermost;
  for (const PathId path : depth_first(tree)) {
    for (; innermost != tree[path].parent; innermost = tree[innermost].parent) --open_calls[tree[innermost].region];
    if (open_calls[tree[path].region]++ == 0) sums[tree[path].region] += inclusive[path];
    innermost = path;
  }
  return sums;
}

}  // namespace scout::insight
