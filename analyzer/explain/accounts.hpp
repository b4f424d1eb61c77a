// A cause gives each of its waiters an account of what it did since they last synchronised. The waiter then works out
// the cost, so that no process pays for being everybody's cause.
#pragma once

#include "analyzer/explain/activity.hpp"
#include "scout/varint.hpp"

namespace scout {

/// A range of a thread's points.
struct PointRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// Reads a list of times by call path that ends with a 0.
void for_each_component(const std::byte* at, auto visit) {
  while (const auto path = varint::get<std::uint32_t>(at)) visit(PathId{path - 1}, varint::get<Ticks>(at));
}

inline void put_component(std::byte*& out, PathId path, Ticks ticks) {
  varint::put(out, path + 1);
  varint::put(out, static_cast<std::uint64_t>(ticks));
}

struct Account {
  Ticks waiting = 0;                    ///< of the cause itself
  PointRange upstream;                  ///< where, if it did wait
  PathId main_wait;                     ///< the call path that most of it was in
  const std::byte* activity = nullptr;  ///< components
};

class Accounts {
 public:
  /// All workers write and deliver their accounts.
  Accounts(const Context& context, Share& share);

  [[nodiscard]] Account for_wait(const Thread& thread, std::uint32_t point, Rank rank) const;
  /// The points of a thread that lie upstream of some wait, in order.
  [[nodiscard]] std::span<const PointRange> upstream_on(const Thread& thread) const {
    return upstream_[thread.location - first_location_].rows();
  }

 private:
  friend class AccountWriter;

  LocationId first_location_;
  Column<std::byte> bytes_;
  std::vector<Slice<std::uint64_t>> offsets_;  ///< by thread and point, for pairwise waits
  /// For all others, by cause. Such an entry has a table of runs of ranks, then an account for each distinct run.
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> shared_offsets_;
  std::vector<Slice<PointRange>> upstream_;
};

}  // namespace scout
