// The exact times of what the tables keep only as sums, for the timeline: calls that hold no record, the calls of other
// runtimes than MPI, and long stretches in the program's own functions. The log is bounded, however long the run.
#pragma once

#include <limits>

#include "model/purpose.hpp"
#include "model/tables.hpp"
#include "patterns/waiting.hpp"

namespace scout {

/// Whether the row of such a call tells all about it. A row of polls stands for many calls.
inline bool is_told_by_row(bool is_mpi, RegionKind kind) { return is_mpi && !is_poll(kind); }

/// One reader's, location after location. Once it has counted more calls than the timeline can hold, it keeps only the
/// long bars. Which those are depends on nothing but their location.
class BarLog {
 public:
  static constexpr Ticks never = std::numeric_limits<Ticks>::max();
  static constexpr Ticks unknown = -1;

  struct Limits {
    std::uint64_t calls = 0;    ///< of all locations
    std::size_t long_bars = 0;  ///< of one location
    Ticks shortest_long = never;
    bool has_functions = false;  ///< whether the program's own functions count as calls too
  };

  void begin(const Limits& limits, bool is_stream) {
    limits_ = limits;
    limits_.has_functions |= is_stream;
    calls_before_ = calls_;
  }

  /// Takes a time between two switches. `shortest` belongs to its call path and starts as `unknown`: shorter bars of
  /// that path need not come here. `region` gives null outside all calls.
  void add(Ticks begin, Ticks length, LocalPath path, bool is_told, Ticks& shortest, auto region) {
    if (calls_ > limits_.calls || limits_.calls == 0) {
      shortest = limits_.shortest_long;
    } else if (shortest == unknown) {
      shortest = counts(region()) ? 0 : limits_.shortest_long;
    }
    calls_ += shortest == 0 ? 1 : 0;
    if (is_told) return;
    const bool is_long = length >= limits_.shortest_long && limits_.long_bars > 0;
    limits_.long_bars -= is_long ? 1 : 0;
    if (is_long || shortest == 0) bars_.push_back({begin, length, path & LoggedBar::most_paths, is_long});
  }

  void finish(Thread& thread) {
    thread.bars = bars_.cut();
    thread.counted_calls = calls_ - calls_before_;
  }

 private:
  [[nodiscard]] bool counts(const Region* region) const {
    return region != nullptr && (limits_.has_functions || region->region_class == RegionClass::mpi ||
                                 purpose_of(*region).category != Category::computation);
  }

  Limits limits_;
  std::uint64_t calls_ = 0;
  std::uint64_t calls_before_ = 0;
  Column<LoggedBar> bars_;
};

}  // namespace scout
