#include "io/html/shown_paths.hpp"

#include <cmath>
#include <numeric>

#include "model/sparse_sums.hpp"

namespace scout::html {
namespace {

/// A caller weighs as much as all of its callees, so it comes before them.
void sort_by_weight(std::vector<PathId>& paths, const CallTree& tree, const Breakdown& breakdown,
                    std::span<const PathId> named) {
  std::vector<double> weights(tree.size());
  for (std::size_t row = 0; const double share : breakdown.totals.shares(breakdown.metrics.size())) {
    weights[breakdown.totals.rows[row++].at.path] += share;
  }
  for (const PathId path : named) weights[path] += 1;
  weights = with_callees(std::move(weights), tree);
  // A chain of callers can be longer than the room, so these must not wait for theirs.
  for (const PathId path : named) weights[path] = HUGE_VAL;
  if (!tree.empty()) weights[0] = HUGE_VAL;
  std::ranges::stable_sort(paths, std::greater(), [&](PathId path) { return weights[path]; });
}

}  // namespace

ShownPaths::ShownPaths(const CallTree& tree, const Breakdown& breakdown, std::span<const PathId> named) {
  std::vector<PathId> order(tree.size());
  std::iota(order.begin(), order.end(), PathId{0});
  if (tree.size() > most_paths || breakdown.totals.rows.size() > most_totals) {
    sort_by_weight(order, tree, breakdown, named);
  }
  for (std::size_t count = std::min(tree.size(), most_paths);; count = count * most_totals / totals.size() * 15 / 16) {
    number(tree, std::span(order).first(count));
    add_up(breakdown);
    if (totals.size() <= most_totals) break;
  }
}

void ShownPaths::number(const CallTree& tree, std::span<const PathId> chosen) {
  std::vector<bool> is_chosen(tree.size());
  for (const PathId path : chosen) is_chosen[path] = true;
  folded = tree.size() - chosen.size();
  const bool has_one_root = std::ranges::count(tree, PathId(), &CallPath::parent) == 1;
  paths.assign(has_one_root ? 0 : 1, PathId());
  parents.assign(paths.size(), -1);
  numbers_.resize(tree.size());
  for (const PathId path : depth_first(tree)) {
    const std::int32_t caller = tree[path].parent.valid() ? numbers_[tree[path].parent] : has_one_root ? -1 : 0;
    numbers_[path] = is_chosen[path] ? static_cast<std::int32_t>(paths.size()) : caller;
    if (!is_chosen[path]) continue;
    paths.push_back(path);
    parents.push_back(caller);
  }
}

void ShownPaths::add_up(const Breakdown& breakdown) {
  const Grouped<Totals::Row> by_metric(
      breakdown.metrics.size(), [](const Totals::Row& row) { return row.at.metric; },
      [&](auto use) { std::ranges::for_each(breakdown.totals.rows, use); });
  totals.clear();
  first_totals = {0};
  SparseSums<double> sums(paths.size());
  for (std::size_t metric = 0; metric < breakdown.metrics.size(); ++metric) {
    for (const auto& [at, value] : by_metric[metric]) sums.add(static_cast<std::size_t>(numbers_[at.path]), value);
    sums.drain([&](std::uint32_t path, double sum) { totals.push_back({static_cast<std::uint16_t>(path), sum}); });
    first_totals.push_back(totals.size());
  }
}

}  // namespace scout::html
