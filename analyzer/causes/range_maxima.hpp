// For each index, the largest value that was given to any range that holds it.
#pragma once

#include <algorithm>
#include <vector>

#include "scout/column.hpp"

namespace scout {

/// So that a long range is no long loop, each few indices form a block, and so do each few blocks.
class RangeMaxima {
 public:
  explicit RangeMaxima(std::size_t size) {
    for (; size > 0; size /= block) levels_.emplace_back(size);
  }

  void raise(std::size_t begin, std::size_t end, double value) {
    is_settled_ = false;
    for (auto level = levels_.begin(); begin < end; ++level, begin /= block, end /= block) {
      for (; begin < end && begin % block != 0; ++begin) (*level)[begin] = std::max((*level)[begin], value);
      for (; begin < end && end % block != 0; --end) (*level)[end - 1] = std::max((*level)[end - 1], value);
    }
  }

  /// Between the last `raise` and the first look-up.
  void settle() {
    for (; levels_.size() > 1; levels_.pop_back()) {
      const Column<double>& blocks = levels_.back();
      const Column<double>& parts = levels_[levels_.size() - 2];
      for (std::size_t i = 0; i < blocks.size() * block && !is_settled_; ++i)
        parts[i] = std::max(parts[i], blocks[i / block]);
    }
  }

  double operator[](std::size_t index) const { return levels_.front()[index]; }

 private:
  static constexpr std::size_t block = 4;

  std::vector<Column<double>> levels_;
  bool is_settled_ = true;
};

}  // namespace scout
