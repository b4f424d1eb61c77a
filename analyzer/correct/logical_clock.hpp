// The rule of the forward sweep that moves each logical receive behind its logical sends.
#pragma once

#include <limits>

#include "analyzer/sweep/graph.hpp"

namespace scout {

/// A step that had to move further than the steps before it.
struct Jump {
  LocationId location;
  std::uint32_t step;
  Ticks shift;
};

inline constexpr Ticks decay_time = 100'000;  ///< that it takes to lose one tick of a shift

/// What is left of a shift after some time.
inline Ticks decayed(Ticks shift, Ticks elapsed) {
  return shift > 0 ? std::max<Ticks>(0, shift - (elapsed + decay_time - 1) / decay_time) : shift;
}

/// Each step comes with the time since the one before.
struct LogicalClock {
  static constexpr Ticks no_time = std::numeric_limits<Ticks>::min();

  struct Clock {
    [[nodiscard]] Ticks shift_now() const { return decayed(shift, time - shifted_at); }

    Ticks time = 0;
    Ticks shift = 0;
    Ticks shifted_at = 0;
    std::uint32_t steps = 0;
    bool is_in_team = false;
  };

  /// The latest sender, and the latest from another location: a thread never waits for itself.
  struct Time {
    void add(Ticks time, std::uint32_t from) {
      if (from != location) other = std::max(other, std::min(time, latest));
      if (time > latest) std::tie(latest, location) = std::pair(time, from);
    }
    void merge(const Time& more) {
      add(more.latest, more.location);
      add(more.other, absent - 1);
    }

    Ticks latest = no_time;
    Ticks other = no_time;
    std::uint32_t location = absent;
  };

  static void read(Clock& clock, StepHead head, const std::byte*& in) {
    clock.time += varint::get_signed(in);
    clock.is_in_team = head.kind == Dependency::Kind::team;
    ++clock.steps;
  }

  static Time send(const Clock& clock, LocationId location) {
    return {clock.time + clock.shift_now(), no_time, location};
  }

  void receive(Clock& clock, const Time& senders, LocationId location) {
    const Ticks latest = senders.location == location ? senders.other : senders.latest;
    if (latest == no_time) return;
    const Ticks needed = latest + (clock.is_in_team ? 0 : latency) - clock.time;
    if (needed <= clock.shift_now()) return;
    clock.shift = needed;
    clock.shifted_at = clock.time;
    jumps.push_back({location, clock.steps - 1, needed});
  }

  Ticks latency = 0;  ///< between processes
  Column<Jump> jumps = {};
};

}  // namespace scout
