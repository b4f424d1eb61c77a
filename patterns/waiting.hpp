// What the rules of all patterns have in common.
#pragma once

#include <algorithm>

#include "model/tables.hpp"
#include "patterns/registry.hpp"

namespace scout {

/// A call that returns at once, whether or not it finds what it looks for.
inline bool is_poll(RegionKind kind) { return kind == RegionKind::test || kind == RegionKind::nonblocking_probe; }

/// A call waits from its Enter until what it needs has happened, but no longer than it lasts. Polls do not.
inline Ticks waiting_for(const Call& waiting, Ticks arrival) {
  if (is_poll(waiting.kind)) return 0;
  return std::max<Ticks>(0, std::min(arrival, waiting.leave) - waiting.enter);
}

/// The same for a call that need not wait at all. It is only taken to have waited if it outlasts the arrival.
inline Ticks blocked_until(const Call& waiting, Ticks arrival) {
  return waiting.enter < arrival && arrival < waiting.leave ? arrival - waiting.enter : 0;
}

/// MPI_Wait and its like.
inline bool is_wait(RegionKind kind) { return kind == RegionKind::single_wait || kind == RegionKind::multi_wait; }

}  // namespace scout
