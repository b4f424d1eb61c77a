#pragma once

#include <cstdint>
#include <vector>

#include "model/tables.hpp"

namespace scout {

/// From two numbers to a third, or to `absent`. Each look-up of a callee needs the result of the one before, so what
/// counts is latency: one multiplication and one load here, a third of that of a general map.
class PairTable {
 public:
  [[nodiscard]] std::uint32_t find(std::uint32_t first, std::uint32_t second) const {
    return slots_[place(first, second)].value;
  }

  void insert(std::uint32_t first, std::uint32_t second, std::uint32_t value) {
    if (find(first, second) == absent && ++size_ > slots_.size() / 4) {
      --shift_;
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.value != absent) slots_[place(slot.first, slot.second)] = slot;
      }
    }
    slots_[place(first, second)] = {first, second, value};
  }

 private:
  struct Slot {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    std::uint32_t value = absent;
  };

  [[nodiscard]] std::size_t place(std::uint32_t first, std::uint32_t second) const {
    std::size_t index = (first * 0x9e3779b97f4a7c15 + second * 0xc2b2ae3d27d4eb4f) >> shift_;
    while ((slots_[index].first != first || slots_[index].second != second) && slots_[index].value != absent)
      [[unlikely]] { index = (index + 1) & (slots_.size() - 1); }
    return index;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  int shift_ = 64 - 6;
  std::size_t size_ = 0;
};

}  // namespace scout
