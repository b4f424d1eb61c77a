// The devices that one thread drives, in a replay. They depend on no other process, so they need no sweep: the thread's
// steps hold a little program for them, whose variables are times.
#pragma once

#include <utility>
#include <vector>

#include "model/varint.hpp"
#include "scout/ids.hpp"

namespace scout {

/// Each is followed by a slot.
enum class DeviceCommand : std::uint8_t {
  mark,   ///< keeps the thread's time
  run,    ///< keeps the end of an operation
  await,  ///< the call needs the time that was kept
};

/// Stands for the thread's own time among the slots that an operation starts after.
inline constexpr std::uint32_t own_slot = 0;

template <class Time>
class DeviceLanes {
 public:
  Time& operator[](std::size_t slot) {
    if (slot >= slots_.size()) slots_.resize(slot + 1);
    return slots_[slot];
  }

  /// As in a call, the time from when it was ready to its end stays, less what the remedies save. `save(lanes, in)`
  /// reads that.
  void run(std::size_t slot, const Time& own, const std::byte*& in, auto save) {
    Time time;
    for (auto left = static_cast<unsigned>(*in++); left > 0; --left) {
      const auto earlier = varint::get<std::uint32_t>(in);
      time.merge(earlier == own_slot ? own : slots_[earlier]);
    }
    const Ticks end = own.recorded + varint::get_signed(in);
    const auto passed = static_cast<double>(end - std::exchange(time.recorded, end));
    time.lanes.update([=](auto ready) { return ready + passed; });
    save(time.lanes, in);
    (*this)[slot] = time;
  }

 private:
  std::vector<Time> slots_;
};

}  // namespace scout
