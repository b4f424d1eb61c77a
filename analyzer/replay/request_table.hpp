#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

namespace scout {

/// The open requests of a thread, by id. Recorders count their ids up, and few are open at a time. So most have a slot
/// to themselves, and only those that find theirs taken go into a general map.
template <class Request>
class RequestTable {
 public:
  Request* find(std::uint64_t id) {
    if (Slot& slot = slot_of(id); slot.is_used && slot.id == id) return &slot.request;
    const auto found = others_.empty() ? others_.end() : others_.find(id);
    return found == others_.end() ? nullptr : &found->second;
  }
  /// The id must not be open.
  Request& add(std::uint64_t id) {
    Slot& slot = slot_of(id);
    if (std::exchange(slot.is_used, true)) return others_[id];
    slot.id = id;
    return slot.request;
  }
  void erase(std::uint64_t id) {
    Slot& slot = slot_of(id);
    slot.is_used&& slot.id == id ? void(slot.is_used = false) : void(others_.erase(id));
  }

  /// Calls `visit(id, request)`.
  void for_each(auto visit) const {
    for (const Slot& slot : slots_) {
      if (slot.is_used) visit(slot.id, slot.request);
    }
    for (const auto& [id, request] : others_) visit(id, request);
  }

 private:
  struct Slot {
    std::uint64_t id;
    Request request;
    bool is_used = false;
  };

  Slot& slot_of(std::uint64_t id) { return slots_[id % slots_.size()]; }

  std::array<Slot, 256> slots_;
  boost::unordered_flat_map<std::uint64_t, Request> others_;
};

}  // namespace scout
