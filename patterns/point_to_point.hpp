// The patterns in which one side of a message waits for the other.
#pragma once

#include "patterns/waiting.hpp"

namespace scout {

struct MessageCall : Call {
  Ref record;
  Rank rank;
};

/// The calls that a matched message passes through. A blocking call both posts and completes.
struct Message {
  MessageCall send_posting;
  MessageCall send_completion;
  MessageCall receive_posting;
  MessageCall receive_completion;  ///< or a probe for the message
  std::int64_t size;
};

/// The receiver entered the call that completes a receive, or probes for it, before the sender posted the send.
inline Ticks late_sender(const Message& message) {
  return waiting_for(message.receive_completion, message.send_posting.enter);
}

/// The receive was posted while the sender was blocked in the call that completes the send.
inline Ticks late_receiver(const Message& message) {
  const Call& sending = message.send_completion;
  const bool blocks = sending.kind == RegionKind::blocking_send || is_wait(sending.kind);
  return blocks ? blocked_until(sending, message.receive_posting.enter) : 0;
}

/// A wait of one call for one other. It counts unless its call has a stronger one.
struct Candidate {
  Ref waiter;
  Ref cause;
  Compact wait;
  Compact lag;       ///< from the Leave of the cause's call to that of the waiter's
  Compact sent;      ///< of a late sender, the time of the send from the waiter's Enter; otherwise the send's number
  Compact received;  ///< the time of the receive, or of the collective's end, from the waiter's Enter
  WaitKind kind;
  bool has_data;
};

/// A pairwise wait that need not compete with the others of its call: a hidden one, or one for a lock or in an epoch.
struct SettledWait {
  Ref waiter;
  Ref cause;
  Compact wait;  ///< from the Enter of the call
  Compact lag;
  Compact explained;  ///< of a late member, the classic wait in the same collective
  WaitKind kind;
};

/// The one that counts among the candidates of a call of MPI_Wait or its like, which are ordered by position. It need
/// not be the longest: any late sender beats a late receiver.
const Candidate& strongest(std::span<const Candidate> candidates);

}  // namespace scout
