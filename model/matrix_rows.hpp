// A worker's part of a view whose rows stand for ranges of ranks.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace scout {

/// How many ranks go into one row, so that there are at most `most` rows. A power of two, which keeps labels round.
constexpr std::uint32_t ranks_per_row(std::size_t ranks, std::size_t most) {
  return static_cast<std::uint32_t>(std::bit_ceil((ranks + most - 1) / most));
}

/// Consecutive rows of a dense matrix. Neighbouring workers can share a row, which then holds their sum.
template <class T>
struct MatrixRows {
  static MatrixRows zeros(std::size_t first, std::size_t end, std::size_t width) {
    return {first, width, std::vector<T>((end - first) * width)};
  }

  std::span<T> row(std::size_t index) { return std::span(values).subspan((index - first) * width, width); }

  /// `later` must not start before this one.
  void merge(const MatrixRows& later) {
    if (values.empty()) {
      *this = later;
    } else if (!later.values.empty()) {
      const std::size_t offset = (later.first - first) * width;
      values.resize(std::max(values.size(), offset + later.values.size()));
      for (std::size_t i = 0; i < later.values.size(); ++i) values[offset + i] += later.values[i];
    }
  }

  std::size_t first = 0;
  std::size_t width = 0;
  std::vector<T> values;
};

}  // namespace scout
