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
  /// `slots` is a power of two, and at least 128.
  explicit SlotMap(std::size_t slots) : slots_(slots), shift_(64 - std::countr_zero(slots)) {}

  /// A value stays in its place until the next entry is added.
  Value* find(std::uint64_t key) {
    Slot& slot = slot_of(key);
    if (slot.holds(key)) return &slot.value;
    return slot.has_others() ? find_other(key) : nullptr;
  }

  /// Also returns whether the entry is new. Its value is then any.
  std::pair<Value*, bool> find_or_add(std::uint64_t key) {
    Slot& slot = slot_of(key);
    if (slot.holds(key)) return {&slot.value, false};
    if (slot.is_used()) return find_or_add_other(slot, key);
    if (Value* other = slot.has_others() ? find_other(key) : nullptr) return {other, false};
    slot.key = key;
    ++slot.load;
    return {&slot.value, true};
  }

  std::optional<Value> take(std::uint64_t key) {
    Slot& slot = slot_of(key);
    Value value{};
    if (slot.holds(key)) {
      --slot.load;
      return slot.value;
    }
    return slot.has_others() && take_other(slot, key, value) ? std::optional(value) : std::nullopt;
  }

  /// Calls `visit(key, value)`.
  void for_each(auto visit) const {
    for (const Slot& slot : slots_) {
      if (slot.is_used()) visit(slot.key, slot.value);
    }
    for (const auto& [key, value] : others_) visit(key, value);
  }

 private:
  struct Slot {
    [[nodiscard]] bool is_used() const { return load % 2 == 1; }
    [[nodiscard]] bool has_others() const { return load > 1; }
    [[nodiscard]] bool holds(std::uint64_t wanted) const { return is_used() && key == wanted; }

    std::uint64_t key = 0;
    Value value{};
    std::uint32_t load = 0;  ///< 1 if it is used, and 2 for each entry that has found it taken
  };

  /// A few consecutive numbers get neighbouring slots.
  Slot& slot_of(std::uint64_t key) { return slots_[(key / 8 * 0x9e3779b97f4a7c15 >> shift_) ^ key % 8]; }

  [[gnu::noinline]] Value* find_other(std::uint64_t key) {
    const auto found = others_.find(key);
    return found == others_.end() ? nullptr : &found->second;
  }
  [[gnu::noinline]] std::pair<Value*, bool> find_or_add_other(Slot& slot, std::uint64_t key) {
    const auto [entry, is_new] = others_.try_emplace(key);
    if (is_new) slot.load += 2;
    return {&entry->second, is_new};
  }
  [[gnu::noinline]] bool take_other(Slot& slot, std::uint64_t key, Value& value) {
    const auto found = others_.find(key);
    if (found == others_.end()) return false;
    value = found->second;
    others_.erase(found);
    slot.load -= 2;
    return true;
  }

  std::vector<Slot> slots_;
  int shift_;
  LargeMap<std::uint64_t, Value> others_;
};

}  // namespace scout
