// The sum and the largest of some threads' values. Neither depends on their order.
#pragma once

#include <algorithm>

#include "model/numbers.hpp"

namespace scout {

struct Tally {
  void add(std::int64_t value) { merge({1, Fixed(static_cast<double>(value)), value}); }
  void merge(const Tally& other) {
    count += other.count;
    fixed_sum += other.fixed_sum;
    most = std::max(most, other.most);
  }
  [[nodiscard]] double sum() const { return fixed_sum.value(); }
  [[nodiscard]] double mean() const { return count == 0 ? 0 : sum() / static_cast<double>(count); }
  [[nodiscard]] double largest() const { return static_cast<double>(most); }

  std::uint64_t count = 0;
  Fixed fixed_sum;
  std::int64_t most = 0;  ///< or 0, if all are negative
};

/// For a reduction of equally long tables of them.
inline constexpr auto merge_each = [](auto& all, const auto& more) {
  for (std::size_t i = 0; i < all.size(); ++i) all[i].merge(more[i]);
};

}  // namespace scout
