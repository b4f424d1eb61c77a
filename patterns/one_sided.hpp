// The patterns of one-sided MPI. The waits in fences and other collectives on a window are with the collectives.
#pragma once

#include "patterns/waiting.hpp"

namespace scout {

/// The part of the wait in a fence, which began at `begin`, until the last transfer to the rank has returned.
inline Ticks early_fence(Ticks begin, Ticks wait, Ticks last_transfer) { return std::min(last_transfer - begin, wait); }

/// Any call of an access epoch may block until the last target enters MPI_Win_post.
inline Ticks late_post(const Call& accessing, Ticks last_post) { return blocked_until(accessing, last_post); }

/// MPI_Win_wait waits until the last origin enters MPI_Win_complete.
inline Ticks early_wait(const Call& waiting, Ticks last_complete) { return waiting_for(waiting, last_complete); }

/// The part of an early wait after the last transfer to the rank has returned.
inline Ticks late_complete(const Call& waiting, Ticks last_complete, Ticks last_transfer) {
  return early_wait(waiting, last_complete) - waiting_for(waiting, std::max(waiting.enter, last_transfer));
}

/// Any call of a lock epoch may block until the conflicting epoch before it is released.
inline Ticks window_lock_contention(const Call& accessing, Ticks released) { return waiting_for(accessing, released); }

}  // namespace scout
