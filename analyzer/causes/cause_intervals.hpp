// A cause sends each of its waiters the time vector of what it did since they last synchronised. The waiter then works
// out the cost, so that no process pays for being everybody's cause.
#pragma once

#include "analyzer/causes/activity.hpp"
#include "model/sort.hpp"
#include "model/varint.hpp"

namespace scout {

/// A range of a thread's points.
struct PointRange {
  bool operator==(const PointRange&) const = default;

  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// Packs a vector of positive times. A call path and its ticks share one varint, and a 0 ends the list.
class TimeVectorCodec {
 public:
  explicit TimeVectorCodec(std::size_t paths) : path_bits_(static_cast<int>(std::bit_width(paths))) {}

  static constexpr std::size_t longest = 2 * varint::longest;

  void put(std::byte*& out, PathId path, Ticks ticks) const {
    const auto bits = static_cast<std::uint64_t>(ticks);
    const bool fits = bits >> (61 - path_bits_) == 0;
    varint::put(out, (fits ? bits << path_bits_ : 0) | (path + 1));
    if (!fits) [[unlikely]]
      varint::put(out, bits);
  }
  /// Returns the end of the list.
  [[gnu::always_inline]] const std::byte* for_each(const std::byte* at, auto visit) const {
    const int path_bits = path_bits_;
    while (const std::uint64_t both = varint::get(at)) {
      const auto ticks = static_cast<Ticks>(both >> path_bits);
      visit(PathId{(both & ((1U << path_bits) - 1)) - 1}, ticks != 0 ? ticks : varint::get<Ticks>(at));
    }
    return at;
  }

 private:
  int path_bits_;
};

/// The cause's side of the interval that ends with a wait.
struct CauseInterval {
  Ticks waiting = 0;                    ///< of the cause itself
  PointRange upstream;                  ///< where, if it did wait; counted from its last point back
  PathId main_wait;                     ///< the call path that most of it was in
  const std::byte* activity = nullptr;  ///< a packed time vector
};

/// Both sides of the interval that ends with a wait.
struct WaitIntervals {
  IntervalStart own;
  CauseInterval of_cause;
};

class CauseIntervals {
 public:
  /// All workers measure and send their intervals.
  CauseIntervals(const Context& context, const LocalTrace& trace, const Waits& waits);

  void turn_to(const Thread& thread, Rank rank, std::span<const SyncPoint> points);
  /// Of that thread. Asking in order is quickest.
  [[nodiscard]] WaitIntervals for_wait(std::uint32_t point) const;
  /// The points of a thread that lie upstream of some wait, in order.
  [[nodiscard]] std::span<const PointRange> upstream_on(const Thread& thread) const {
    return upstream_[thread.location].rows();
  }

 private:
  friend class IntervalSender;

  /// Of a wait.
  struct Entry {
    Unaligned offset;  ///< of its cause's interval
    Place start;       ///< of its own
    Compact before_interval;
  };

  /// Of a cause of waits that are not pairwise: a table of runs of ranks, then an interval for each distinct run.
  struct Table {
    Position cause;
    Unaligned offset;
  };
  struct Tables {
    std::vector<Table> tables;  ///< by cause
    std::size_t last = 0;       ///< just after the one that was looked up last
  };

  inline void look_ahead(std::size_t point) const;

  Column<std::byte> bytes_;
  ByLocation<Slice<Entry>> entries_;                         ///< by point
  boost::unordered_flat_map<std::uint32_t, Tables> shared_;  ///< by the cause's location
  Slice<Entry> current_;                                     ///< of the thread at hand
  ByLocation<Slice<PointRange>> upstream_;
};

}  // namespace scout
