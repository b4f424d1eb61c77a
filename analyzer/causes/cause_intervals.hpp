// A cause gives each of its waiters an account of what it did since they last synchronised. The waiter then works out
// the cost, so that no process pays for being everybody's cause.
#pragma once

#include <array>

#include "analyzer/causes/activity.hpp"
#include "model/varint.hpp"

namespace scout {

/// A range of a thread's points.
struct PointRange {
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
  [[gnu::always_inline]] void for_each(const std::byte* at, auto visit) const {
    const int path_bits = path_bits_;
    while (const std::uint64_t both = varint::get(at)) {
      const auto ticks = static_cast<Ticks>(both >> path_bits);
      visit(PathId{(both & ((1U << path_bits) - 1)) - 1}, ticks != 0 ? ticks : varint::get<Ticks>(at));
    }
  }

 private:
  int path_bits_;
};

struct CauseInterval {
  Ticks waiting = 0;                    ///< of the cause itself
  PointRange upstream;                  ///< where, if it did wait
  PathId main_wait;                     ///< the call path that most of it was in
  const std::byte* activity = nullptr;  ///< components
};

class CauseIntervals {
 public:
  /// All workers write and deliver their accounts.
  CauseIntervals(const Context& context, Share& share);

  [[nodiscard]] CauseInterval for_wait(const Thread& thread, std::uint32_t point, Rank rank) const;
  /// The points of a thread that lie upstream of some wait, in order.
  [[nodiscard]] std::span<const PointRange> upstream_on(const Thread& thread) const {
    return upstream_[thread.location - first_location_].rows();
  }

 private:
  friend class IntervalSender;

  struct Shared {
    std::uint64_t cause;
    std::uint64_t offset;
  };

  [[nodiscard]] const Shared& shared_by(Ref cause) const;

  LocationId first_location_;
  Column<std::byte> bytes_;
  std::vector<Slice<std::uint64_t>> offsets_;  ///< by thread and point, for pairwise waits
  /// For all others, sorted by cause. Each has a table of runs of ranks, then an account for each distinct run.
  Column<Shared> shared_;
  mutable std::array<std::size_t, 256> last_found_{};  ///< by the cause's location, roughly
  std::vector<Slice<PointRange>> upstream_;
};

}  // namespace scout
