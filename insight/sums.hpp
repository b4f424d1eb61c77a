// Sums over the cells of a report. Each worker sums up its own cells, and the results are merged.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "model/grouped.hpp"
#include "scout/report.hpp"

namespace scout {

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

/// Adds one sparse vector to another. Both are in ascending order of `at`.
template <class Row>
void add_sorted(std::vector<Row>& sum, const std::vector<Row>& more, auto Row::*at) {
  auto next = more.begin();
  for (Row row : std::exchange(sum, {})) {
    for (; next != more.end() && *next.*at < row.*at; ++next) sum.push_back(*next);
    if (next != more.end() && *next.*at == row.*at) row.value += next++->value;
    sum.push_back(row);
  }
  sum.insert(sum.end(), next, more.end());
}

/// Sorts by falling size, and drops all but the first few.
template <class Row>
void keep_largest(std::vector<Row>& rows, std::size_t most, auto size_of) {
  std::ranges::stable_sort(rows, std::greater(), size_of);
  rows.resize(std::min(rows.size(), most));
}

/// Asks for the sum of a metric over some call paths, exclusive of callees, on each location.
struct LocationQuery {
  bool operator==(const LocationQuery&) const = default;

  std::size_t metric = 0;
  std::vector<PathId> paths;
};

struct LocationSum {
  std::size_t query = 0;  ///< its index
  LocationId location;
  double value = 0;
};

/// Without zeros.
std::vector<LocationSum> sum_by_location(const Dimensions& dimensions, const Values& values,
                                         std::span<const LocationQuery> queries);

/// `sum_by_location` over the values of all workers.
using SumByLocation = std::function<std::vector<LocationSum>(const std::vector<LocationQuery>&)>;

}  // namespace scout
