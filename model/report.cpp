#include "scout/report.hpp"

#include <algorithm>
#include <cmath>

namespace scout {

std::optional<std::size_t> Dimensions::find_metric(std::string_view name) const {
  const auto found = std::ranges::find(metrics, name, &MetricDefinition::name);
  if (found == metrics.end()) return std::nullopt;
  return static_cast<std::size_t>(found - metrics.begin());
}

std::vector<std::string> Dimensions::names_of(PathId path) const {
  std::vector<std::string> names;
  for (; path.valid(); path = tree[path].parent) names.push_back(region_of(path).name);
  std::ranges::reverse(names);
  return names;
}

void merge_duplicates(Cells& cells) {
  const auto place = [](const Cell& cell) { return std::uint64_t{cell.location} << 32 | cell.path; };
  std::ranges::stable_sort(cells, {}, place);
  Cell* kept = cells.begin();
  for (const Cell* next = cells.begin(); next != cells.end();) {
    Cell sum = *next;
    while (++next != cells.end() && place(*next) == place(sum)) sum.value += next->value;
    if (sum.value != 0) *kept++ = sum;
  }
  cells.truncate_at(kept);
}

Cells to_exclusive(const Cells& inclusive, const CallTree& tree) {
  Cells exclusive;
  exclusive.append(inclusive.rows());
  for (const Cell& cell : inclusive) {
    if (const PathId caller = tree[cell.path].parent; caller.valid()) {
      exclusive.push_back({caller, cell.location, -cell.value});
    }
  }
  merge_duplicates(exclusive);
  return exclusive;
}

}  // namespace scout
