// A counting sort.
#pragma once

#include <numeric>

#include "scout/column.hpp"

namespace scout {

/// Rows, grouped by a small number. Within a group they keep their order.
template <class Row>
class Grouped {
 public:
  Grouped() = default;
  /// `for_each(use)` is called twice, and must call `use(row)` with the same rows each time.
  Grouped(std::size_t groups, auto key, auto for_each) : starts_(groups + 2) {
    for_each([&](const Row& row) { ++starts_[key(row) + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    rows_.extend(starts_.back());
    for_each([&](const Row& row) { rows_[starts_[key(row) + 1]++] = row; });
  }

  std::span<Row> operator[](std::size_t group) const {
    if (rows_.empty()) return {};
    return rows_.rows().subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }
  Slice<Row> all() && { return rows_.cut(); }

 private:
  Column<std::size_t> starts_;
  Column<Row> rows_;
};

}  // namespace scout
