// A sparse accumulator.
#pragma once

#include <bit>

#include "scout/column.hpp"

namespace scout {

/// Sums by index. Reading and clearing them takes time only for the indices in use.
template <class T>
class SparseSums {
 public:
  explicit SparseSums(std::size_t size) : sums_(size), words_(size / 64 + 1), used_words_(words_.size()) {}

  void add(std::size_t index, T amount) {
    add_all([&](auto add_one) { add_one(index, amount); });
  }

  /// `source(add)` calls `add(index, amount)` any number of times. The state stays in registers meanwhile.
  [[gnu::always_inline]] void add_all(auto source) {
    std::uint32_t* next = used_words_.data() + count_;
    source([&next, sums = sums_.data(), words = words_.data()](std::size_t index, T amount) {
      const std::uint64_t word = words[index / 64];
      if (word == 0) *next++ = static_cast<std::uint32_t>(index / 64);
      words[index / 64] = word | std::uint64_t{1} << index % 64;
      sums[index] += amount;
    });
    count_ = static_cast<std::size_t>(next - used_words_.data());
  }

  T operator[](std::size_t index) const { return sums_[index]; }
  [[nodiscard]] std::size_t size() const { return sums_.size(); }
  [[nodiscard]] std::size_t most_in_use() const { return 64 * count_; }

  /// Calls `use(index, sum)` for the indices in use.
  [[gnu::always_inline]] void for_each(auto use) const {
    for (const std::uint32_t word : std::span(used_words_.data(), count_)) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        const std::uint32_t index = 64 * word + static_cast<std::uint32_t>(std::countr_zero(bits));
        use(index, sums_[index]);
      }
    }
  }

  /// The same, and clears them.
  [[gnu::always_inline]] void take_each(auto use) {
    for_each([&, sums = sums_.data()](std::uint32_t index, T sum) {
      sums[index] = T();
      words_[index / 64] = 0;
      use(index, sum);
    });
    count_ = 0;
  }

  void clear() {
    take_each([](std::uint32_t, T) {});
  }

  /// Takes only the sums that are not zero.
  void drain(auto use) {
    take_each([&](std::uint32_t index, T sum) {
      if (sum != T()) use(index, sum);
    });
  }

 private:
  Column<T> sums_;
  Column<std::uint64_t> words_;  ///< a bit for each index in use. Unlike a list of those, that takes no guess to keep
  Column<std::uint32_t> used_words_;
  std::size_t count_ = 0;
};

}  // namespace scout
