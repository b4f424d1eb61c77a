// Rows that come and go.
#pragma once

#include "scout/column.hpp"

namespace scout {

/// Hands out runs of `width` rows by number. The last one given back goes out first, while it is still in the cache.
template <class Row>
class Pool {
 public:
  explicit Pool(std::size_t width = 1) : width_(width) {}

  /// Its rows are zero, or as they were given back. The other runs may move.
  std::uint32_t take() {
    if (free_.empty()) [[unlikely]]
      return rows_.extend(width_), taken_++;
    const std::uint32_t run = free_.back();
    free_.truncate_at(free_.end() - 1);
    return run;
  }
  void give_back(std::uint32_t run) { free_.push_back(run); }
  Row* operator[](std::uint32_t run) const { return rows_.data() + run * width_; }

 private:
  std::size_t width_;
  Column<Row> rows_;
  Column<std::uint32_t> free_;
  std::uint32_t taken_ = 0;
};

}  // namespace scout
