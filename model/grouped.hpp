// Linear passes over cells, where `to_exclusive` would sort them.
#pragma once

#include <numeric>
#include <span>
#include <vector>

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

/// Cells, grouped by a small number such as their path.
class Grouped {
 public:
  Grouped() = default;
  /// `for_each(use)` must call `use(cell)` with the same cells each time.
  Grouped(std::size_t groups, auto key, auto for_each) : starts_(groups + 2) {
    for_each([&](const Cell& cell) { ++starts_[key(cell) + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    cells_.extend(starts_.back());
    for_each([&](const Cell& cell) { cells_[starts_[key(cell) + 1]++] = cell; });
  }

  std::span<const Cell> operator[](std::size_t group) const {
    if (cells_.empty()) return {};
    return cells_.rows().subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  std::vector<std::size_t> starts_;
  Cells cells_;
};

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
