// A sparse accumulator.
#pragma once

#include "scout/column.hpp"

namespace scout {

/// Sums by index. Reading and clearing them takes time only for the indices in use.
template <class T>
class SparseSums {
 public:
  explicit SparseSums(std::size_t size) : entries_(size), used_(size) {}

  void add(std::size_t index, T amount) {
    add_all([&](auto add_one) { add_one(index, amount); });
  }
  /// `source(add)` calls `add(index, amount)` any number of times. The state stays in registers meanwhile.
  [[gnu::always_inline]] void add_all(auto source) {
    Entry* entries = entries_.data();
    std::uint32_t* next = used_.data() + count_;
    source([&](std::size_t index, T amount) {
      Entry& entry = entries[index];
      if (!std::exchange(entry.is_used, true)) *next++ = static_cast<std::uint32_t>(index);
      entry.sum += amount;
    });
    count_ = static_cast<std::size_t>(next - used_.data());
  }

  T operator[](std::size_t index) const { return entries_[index].sum; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// In the order of their first use.
  [[nodiscard]] std::span<const std::uint32_t> used() const { return {used_.data(), count_}; }
  void clear() {
    for (const std::uint32_t index : used()) entries_[index] = {};
    count_ = 0;
  }
  /// Calls `use(index, sum)` for the sums that are not zero, and clears them.
  void drain(auto use) {
    for (const std::uint32_t index : used()) {
      if (entries_[index].sum != T()) use(index, entries_[index].sum);
    }
    clear();
  }

 private:
  struct Entry {
    T sum;
    bool is_used;
  };

  Column<Entry> entries_;
  Column<std::uint32_t> used_;
  std::size_t count_ = 0;
};

}  // namespace scout
