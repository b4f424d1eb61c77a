// A map for entries that come and go.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/large_map.hpp"

namespace scout {

/// Few entries live at a time, so most have a slot to themselves. Only those that find theirs taken go into a general
/// map, in which an entry that has just been added or erased holds up the next look-up.
template <class Value>
class SlotMap {
 public:
  /// `slots` is a power of two, and not 1.
  explicit SlotMap(std::size_t slots) : slots_(slots), shift_(64 - std::countr_zero(slots)) {}

  /// A value stays in its place until the next entry is added.
  Value* find(std::uint64_t key) {
    Slot& slot = slot_of(key);
    if (slot.holds(key)) return &slot.value;
    return slot.others == 0 ? nullptr : find_other(key);
  }

  /// Also returns whether the entry is new. Its value is then any.
  std::pair<Value*, bool> find_or_add(std::uint64_t key) {
    Slot& slot = slot_of(key);
    if (slot.holds(key)) return {&slot.value, false};
    if (Value* other = slot.others == 0 ? nullptr : find_other(key)) return {other, false};
    if (slot.is_used) return {add_other(slot, key), true};
    slot.key = key;
    slot.is_used = true;
    return {&slot.value, true};
  }

  std::optional<Value> take(std::uint64_t key) {
    Slot& slot = slot_of(key);
    Value value{};
    if (slot.holds(key)) {
      slot.is_used = false;
      return slot.value;
    }
    return slot.others != 0 && take_other(slot, key, value) ? std::optional(value) : std::nullopt;
  }

  /// Calls `visit(key, value)`.
  void for_each(auto visit) const {
    for (const Slot& slot : slots_) {
      if (slot.is_used) visit(slot.key, slot.value);
    }
    for (const auto& [key, value] : others_) visit(key, value);
  }

 private:
  struct Slot {
    [[nodiscard]] bool holds(std::uint64_t wanted) const { return is_used && key == wanted; }

    std::uint64_t key = 0;
    Value value{};
    std::uint32_t others = 0;  ///< that have found it taken
    bool is_used = false;
  };

  Slot& slot_of(std::uint64_t key) { return slots_[key * 0x9e3779b97f4a7c15 >> shift_]; }

  [[gnu::noinline]] Value* find_other(std::uint64_t key) {
    const auto found = others_.find(key);
    return found == others_.end() ? nullptr : &found->second;
  }
  [[gnu::noinline]] Value* add_other(Slot& slot, std::uint64_t key) {
    ++slot.others;
    return &others_[key];
  }
  [[gnu::noinline]] bool take_other(Slot& slot, std::uint64_t key, Value& value) {
    const auto found = others_.find(key);
    if (found == others_.end()) return false;
    value = found->second;
    others_.erase(found);
    --slot.others;
    return true;
  }

  std::vector<Slot> slots_;
  int shift_;
  LargeMap<std::uint64_t, Value> others_;
};

}  // namespace scout
