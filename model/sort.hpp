#pragma once

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <span>
#include <utility>

namespace scout {

/// In place, and quick on rows that are nearly in order, as most tables are.
void sort_by(auto&& rows, auto key) {
  const auto is_less = [&](const auto& a, const auto& b) { return key(a) < key(b); };
  if (!std::is_sorted(rows.begin(), rows.end(), is_less))
    boost::sort::pdqsort_branchless(rows.begin(), rows.end(), is_less);
}

/// Up to `count` leading rows. They leave `rest`.
template <class Row>
std::span<Row> take_first(std::span<Row>& rest, std::size_t count) {
  count = std::min(count, rest.size());
  return std::exchange(rest, rest.subspan(count)).first(count);
}

/// Like `std::partition_point`, as an index. It is quickest if that is a little past `guess`.
template <class Row>
std::size_t partition_near(std::span<Row> rows, std::size_t guess, auto is_before) {
  std::size_t low = guess > 0 && guess <= rows.size() && is_before(rows[guess - 1]) ? guess : 0;
  std::size_t reach = 1;
  for (; low + reach <= rows.size() && is_before(rows[low + reach - 1]); reach *= 2) low += reach;
  const std::span<Row> near = rows.subspan(low, std::min(reach - 1, rows.size() - low));
  return low + static_cast<std::size_t>(std::partition_point(near.begin(), near.end(), is_before) - near.begin());
}

}  // namespace scout
