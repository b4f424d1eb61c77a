// The rule of the forward sweep that replays the run with several sets of remedies at once, each in a lane of its own.
//
// A call that was entered at E and left at L, and whose last arrival was at R, has the residual L - max(E, R). In a
// lane it is entered at E', and left at max(E', R') + residual, where R' is the latest of all that it depends on.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "analyzer/predict/device_lanes.hpp"
#include "analyzer/predict/remedy.hpp"
#include "analyzer/sweep/graph.hpp"

namespace scout {

/// Lane 0 has the ideal network, lane 1 no change, and the others what was asked for.
inline constexpr std::size_t fixed_lanes = 2;

/// A time for each lane. They are whole ticks, in doubles because any processor has vector instructions for those.
template <std::size_t Count>
struct Lanes {
  using Pair = double __attribute__((vector_size(16), aligned(8)));

  Lanes() {}  // not defaulted, so that `Lanes{}` takes no time to clear them
  explicit Lanes(double value) { std::ranges::fill(pairs, Pair{value, value}); }

  /// Sets each pair of lanes to a function of itself, and of the same pair in other lanes.
  /// With no loop, the pairs stay in registers.
  template <std::size_t First = 0>
  [[gnu::always_inline]] void update(auto function, const auto&... others) {
    pairs[First] = function(pairs[First], others.pairs[First]...);
    if constexpr (First + 1 < Count / 2) update<First + 1>(function, others...);
  }
  static Pair later(Pair one, Pair other) { return one > other ? one : other; }

  double operator[](std::size_t lane) const { return pairs[lane / 2][lane % 2]; }
  void set(std::size_t lane, double value) { pairs[lane / 2][lane % 2] = value; }

  Pair pairs[Count / 2];
};

/// The way to the next call row. The first step of each row has one, and is marked. An operation of a device has one
/// too, which leads to its end.
struct Advance {
  void write(std::byte*& out) const {
    varint::put_signed(out, elapsed);
    *out++ = std::byte{remedies};
    for (unsigned rest = remedies; rest != 0; rest &= rest - 1)
      varint::put_signed(out, saved[static_cast<std::size_t>(std::countr_zero(rest))]);
  }

  Ticks elapsed = 0;
  RemedySet remedies = 0;                           ///< that save some of it
  std::array<Ticks, 1 + most_remedies> saved = {};  ///< by bit
};

/// What comes with a logical receive.
struct Awaiting {
  void write(std::byte*& out) const {
    varint::put(out, static_cast<std::uint64_t>(longest));
    *out++ = std::byte{ignored_by};
    *out++ = std::byte{removed_by};
  }

  static Awaiting read(const std::byte*& in) { return {varint::get<Ticks>(in), RemedySet(*in++), RemedySet(*in++)}; }

  Ticks longest = 0;         ///< the rest of its call
  RemedySet ignored_by = 0;  ///< the remedies that drop the dependency
  RemedySet removed_by = 0;  ///< and those that save the whole call, its waiting included
};

/// What comes with the last step of a master thread: two recorded times. Like all in a replay, they count
/// from the start of the window.
struct Ending {
  void write(std::byte*& out) const {
    varint::put_signed(out, of_window);
    varint::put_signed(out, of_timeline);
  }

  Ticks of_window = 0;  ///< its entry into MPI_Finalize
  Ticks of_timeline = 0;
};

template <std::size_t Count>
class LaneRule {
  using Times = Lanes<Count>;
  using Pair = typename Times::Pair;
  static constexpr Ticks no_time = std::numeric_limits<Ticks>::min();

 public:
  struct Time {
    void merge(const Time& other) {
      if (other.recorded == no_time) return;
      recorded == no_time ? void(lanes = other.lanes) : lanes.update(Times::later, other.lanes);
      recorded = std::max(recorded, other.recorded);
    }

    Ticks recorded = no_time;
    Times lanes;
  };

  struct Clock {
    Ticks time = 0;    ///< as recorded, at the anchor of the call row
    Ticks waited = 0;  ///< as recorded, since then
    Awaiting awaiting;
    Times lanes{0};
    DeviceLanes<Time> devices;
  };

  struct Ends {
    void merge(const Ends& other) {
      lanes.update(Times::later, other.lanes);
      error = std::max(error, other.error);
    }

    Times lanes{0};    ///< when the last rank enters MPI_Finalize
    double error = 0;  ///< the most by which a rank ends otherwise than recorded, with no change
  };

  explicit LaneRule(std::span<const RemedySet> sets) {
    for (unsigned remedies = 0; remedies < 2U << most_remedies; ++remedies) {
      Membership& of = memberships_.emplace_back();
      for (std::size_t lane = 0; lane < Count; ++lane) {
        const bool is_asked = lane >= fixed_lanes && lane - fixed_lanes < sets.size();
        const bool has_any = (remedies & (lane == 0 ? ideal_network : is_asked ? sets[lane - fixed_lanes] : 0)) != 0;
        of.has.set(lane, has_any ? 1 : 0);
        of.never.set(lane, has_any ? -std::numeric_limits<double>::infinity() : 0);
      }
    }
  }

  void read(Clock& clock, StepHead head, const std::byte*& in) {
    if (head.is_marked) advance(clock, in);
    if (head.action == Step::Action::receive) {
      clock.awaiting = Awaiting::read(in);
    } else if (head.kind == Dependency::Kind::device) {
      drive_devices(clock, in);
    } else if (head.action == Step::Action::none) {
      end(clock, {varint::get_signed(in), varint::get_signed(in)});
    }
  }

  static Time send(const Clock& clock, LocationId) { return {clock.time, clock.lanes}; }

  void receive(Clock& clock, const Time& senders, LocationId) const {
    if (senders.recorded == no_time) return;
    const Ticks lateness = senders.recorded - clock.time;
    clock.waited = std::max(clock.waited, std::min(lateness, clock.awaiting.longest));
    const Times& ignores = memberships_[clock.awaiting.ignored_by].never;
    const auto follow = [](Pair own, Pair other, Pair never) { return Times::later(own, other + never); };
    if (lateness <= clock.awaiting.longest) [[likely]]
      return clock.lanes.update(follow, senders.lanes, ignores);
    // Where clocks disagree, an arrival seems to come after the call. The ideal network has no use for those times.
    Times arrivals = senders.lanes;
    for (std::size_t lane = 1; lane < Count; ++lane)
      arrivals.set(lane, arrivals[lane] - static_cast<double>(lateness - clock.awaiting.longest));
    clock.lanes.update(follow, arrivals, ignores);
  }

  Ends ends;

 private:
  /// For each lane, whether it has any of some remedies.
  struct Membership {
    Times has;    ///< 1 or 0
    Times never;  ///< minus infinity or 0
  };

  void advance(Clock& clock, const std::byte*& in) const {
    const Ticks ticks = varint::get_signed(in);
    clock.time += ticks;
    const auto waited = static_cast<double>(clock.waited);
    const auto passed = static_cast<double>(ticks - std::exchange(clock.waited, 0));
    Times steps = memberships_[clock.awaiting.removed_by].has;
    steps.update([=](Pair removes) { return passed + removes * waited; });
    save(steps, in);
    // Two remedies can each save most of the same work, but not more than all of it.
    const double least = std::min(passed, 0.0);
    clock.lanes.update([=](Pair time, Pair step) { return time + Times::later(Pair{least, least}, step); }, steps);
  }

  void save(Times& lanes, const std::byte*& in) const {
    const auto remedies = static_cast<unsigned>(*in++);
    if ((remedies & ideal_network) != 0) lanes.pairs[0] -= Pair{static_cast<double>(varint::get_signed(in)), 0};
    for_each_remedy(remedies, [&](std::size_t bit) {
      const auto saved = static_cast<double>(varint::get_signed(in));
      lanes.update([=](Pair time, Pair has) { return time - has * saved; }, memberships_[1U << bit].has);
    });
  }

  [[gnu::noinline, gnu::flatten]] void drive_devices(Clock& clock, const std::byte*& in) const {
    const auto command = static_cast<DeviceCommand>(*in++);
    const auto slot = varint::get<std::uint32_t>(in);
    switch (command) {
      case DeviceCommand::mark: clock.devices[slot] = send(clock, {}); break;
      case DeviceCommand::run:
        return clock.devices.run(slot, send(clock, {}), in, [this](Times& lanes, auto& at) { save(lanes, at); });
      case DeviceCommand::await: clock.awaiting = Awaiting::read(in); receive(clock, clock.devices[slot], {});
    }
  }

  void end(const Clock& clock, Ending ending) {
    Ends own{clock.lanes, std::abs(clock.lanes[1] - static_cast<double>(ending.of_timeline))};
    for (std::size_t lane = 1; lane < Count; ++lane)
      own.lanes.set(lane, own.lanes[lane] - static_cast<double>(ending.of_timeline - ending.of_window));
    ends.merge(own);
  }

  std::vector<Membership> memberships_;  ///< by `RemedySet`
};

}  // namespace scout
