// The patterns in which one call waits for one other.
#pragma once

#include <algorithm>

#include "model/tables.hpp"

namespace scout {

/// A call waits from its Enter until the other side enters its own call, but no longer than it lasts. Tests never wait.
inline Ticks waiting_for(const Call& waiting, Ticks other_enter) {
  if (waiting.kind == RegionKind::test) return 0;
  return std::max<Ticks>(0, std::min(other_enter, waiting.leave) - waiting.enter);
}

/// The receiver entered the call that completes a receive, or probes for it, before the sender posted the send.
inline Ticks late_sender(const Call& receiving, const Call& send_posting) {
  return waiting_for(receiving, send_posting.enter);
}

inline bool is_wait(RegionKind kind) { return kind == RegionKind::single_wait || kind == RegionKind::multi_wait; }

/// The receive was posted while the sender was blocked in the call that completes the send.
inline Ticks late_receiver(const Call& sending, const Call& receive_posting) {
  const bool blocks = sending.kind == RegionKind::blocking_send || is_wait(sending.kind);
  const bool is_late = sending.enter < receive_posting.enter && receive_posting.enter < sending.leave;
  return blocks && is_late ? receive_posting.enter - sending.enter : 0;
}

/// A wait that counts unless its call has a stronger one.
struct Candidate {
  Ref waiter;
  Ref cause;
  Compact wait;
  Compact lag;       ///< from the Leave of the cause's call to that of the waiter's
  Compact sent;      ///< of a late sender, its time from the waiter's Enter; of a late receiver, its position
  Compact received;  ///< the time of the waiter from its Enter; of a late receiver, that of the receive
  WaitKind kind;
  bool has_data;
};

/// The one instance among the candidates of a call of MPI_Wait or its like, which are ordered by position.
const Candidate& strongest(std::span<const Candidate> candidates);

}  // namespace scout
