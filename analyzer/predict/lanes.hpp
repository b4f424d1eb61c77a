// The rule of the forward sweep that replays the run with several sets of changes at once, each in a lane of its own.
//
// A call that was entered at E and left at L, and whose last arrival was at R, has the residual L - max(E, R). In a
// lane it is entered at E', and left at max(E', R') + residual, where R' is the latest of all that it depends on.
#pragma once

#include <array>
#include <limits>

#include "analyzer/predict/changes.hpp"
#include "analyzer/sweep/graph.hpp"

namespace scout {

/// Lane 0 has the ideal network, lane 1 no change, and the others what was asked for.
inline constexpr std::size_t fixed_lanes = 2;
inline constexpr std::size_t lane_count = fixed_lanes + 8;
using Lanes = std::array<Ticks, lane_count>;

/// The way to the next call row. The first step of each row has one, and is marked.
struct Advance {
  void write(std::byte*& out) const {
    varint::put_signed(out, elapsed);
    *out++ = std::byte{changes};
    for (unsigned rest = changes; rest != 0; rest &= rest - 1)
      varint::put_signed(out, saved[static_cast<std::size_t>(std::countr_zero(rest))]);
  }

  Ticks elapsed = 0;
  ChangeSet changes = 0;                           ///< that save some of it
  std::array<Ticks, 1 + most_changes> saved = {};  ///< by bit
};

/// What comes with a logical receive.
struct Awaiting {
  void write(std::byte*& out) const {
    varint::put(out, static_cast<std::uint64_t>(longest));
    *out++ = std::byte{ignored_by};
    *out++ = std::byte{removed_by};
  }

  Ticks longest = 0;         ///< the rest of its call
  ChangeSet ignored_by = 0;  ///< the changes that drop the dependency
  ChangeSet removed_by = 0;  ///< and those that save the whole call, its waiting included
};

/// What comes with the last step of a master thread: two recorded times.
struct Ending {
  void write(std::byte*& out) const {
    varint::put_signed(out, of_window);
    varint::put_signed(out, of_timeline);
  }

  Ticks of_window = 0;  ///< its entry into MPI_Finalize
  Ticks of_timeline = 0;
};

struct ReplayedEnds {
  void merge(const ReplayedEnds& other) {
    for (std::size_t lane = 0; lane < lane_count; ++lane) lanes[lane] = std::max(lanes[lane], other.lanes[lane]);
    error = std::max(error, other.error);
  }

  Lanes lanes = {};  ///< when the last rank enters MPI_Finalize; on the ideal network, from the start of the window
  Ticks error = 0;   ///< the most by which a rank ends otherwise than recorded, with no change
};

class LaneRule {
  static constexpr Ticks no_time = std::numeric_limits<Ticks>::min();

 public:
  struct Clock {
    Ticks time = 0;    ///< as recorded, at the anchor of the call row
    Ticks waited = 0;  ///< as recorded, since then
    Awaiting awaiting;
    bool is_forked = false;
    Lanes lanes = {};
  };

  struct Time {
    void merge(const Time& other) {
      if (other.recorded == no_time) return;
      if (recorded == no_time) *this = other;
      recorded = std::max(recorded, other.recorded);
      for (std::size_t lane = 0; lane < lane_count; ++lane) lanes[lane] = std::max(lanes[lane], other.lanes[lane]);
    }

    Ticks recorded = no_time;
    Lanes lanes;
  };

  explicit LaneRule(std::span<const ChangeSet> sets) : has_any_(std::size_t{1} << (1 + most_changes)) {
    for (std::size_t changes = 0; changes < has_any_.size(); ++changes) {
      has_any_[changes][0] = (changes & ideal_network) != 0 ? -1 : 0;
      for (std::size_t i = 0; i < sets.size(); ++i)
        has_any_[changes][fixed_lanes + i] = (changes & sets[i]) != 0 ? -1 : 0;
    }
  }

  void read(Clock& clock, StepHead head, const std::byte*& in) {
    if (head.is_marked) advance(clock, in);
    if (head.action == Step::Action::receive) {
      clock.awaiting = {varint::get<Ticks>(in), ChangeSet(*in++), ChangeSet(*in++)};
      clock.is_forked = head.kind == Dependency::Kind::fork;
    } else if (head.action == Step::Action::none) {
      end(clock, {varint::get_signed(in), varint::get_signed(in)});
    }
  }

  static Time send(const Clock& clock, LocationId) { return {clock.time, clock.lanes}; }

  void receive(Clock& clock, const Time& senders, LocationId) const {
    if (senders.recorded == no_time) return;
    const Ticks lateness = senders.recorded - clock.time;
    if (clock.is_forked) {  // the thread has idled for as long as its master took
      for (std::size_t lane = 1; lane < lane_count; ++lane) clock.lanes[lane] = senders.lanes[lane] - lateness;
      return;
    }
    // Where clocks disagree, an arrival seems to come after the call. The ideal network has no use for those times.
    const Ticks impossible = std::max<Ticks>(0, lateness - clock.awaiting.longest);
    clock.waited = std::max(clock.waited, lateness - impossible);
    const Lanes& ignores = has_any_[clock.awaiting.ignored_by];
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      const Ticks later = senders.lanes[lane] - (lane == 0 ? 0 : impossible) - clock.lanes[lane];
      clock.lanes[lane] += later & ~(later >> 63) & ~ignores[lane];
    }
  }

  ReplayedEnds ends;

 private:
  void advance(Clock& clock, const std::byte*& in) const {
    const Ticks elapsed = varint::get_signed(in);
    const Ticks waited = std::exchange(clock.waited, 0);
    const Lanes& removes = has_any_[clock.awaiting.removed_by];
    clock.time += elapsed;
    Lanes lanes = clock.lanes;
    for (std::size_t lane = 0; lane < lane_count; ++lane) lanes[lane] += elapsed - (waited & ~removes[lane]);
    for (auto rest = static_cast<unsigned>(*in++); rest != 0; rest &= rest - 1) {
      const Ticks saved = varint::get_signed(in);
      const Lanes& has = has_any_[rest & -rest];
      for (std::size_t lane = 0; lane < lane_count; ++lane) lanes[lane] -= saved & has[lane];
    }
    clock.lanes = lanes;
  }

  void end(const Clock& clock, Ending ending) {
    ReplayedEnds own{clock.lanes, std::abs(clock.lanes[1] - ending.of_timeline)};
    for (Ticks& time : std::span(own.lanes).subspan(1)) time -= ending.of_timeline - ending.of_window;
    ends.merge(own);
  }

  std::vector<Lanes> has_any_;  ///< by `ChangeSet`: all bits set in the lanes that have any of those changes
};

}  // namespace scout
