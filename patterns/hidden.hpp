// Hidden waits: a call waits from its Enter until the last arrival that it depends on and that falls inside it. What
// the classic patterns explain of that keeps its metric, and only the rest goes to these.
#pragma once

#include "patterns/point_to_point.hpp"

namespace scout {

/// The longest that a call is taken to need for moving its data. No trace tells when a transfer is under way.
inline Ticks longest_transfer(std::int64_t bytes, double ticks_per_second) {
  constexpr double latency = 5e-6;
  constexpr double seconds_per_byte = 1e-9;
  return static_cast<Ticks>((latency + seconds_per_byte * static_cast<double>(bytes)) * ticks_per_second);
}

/// What is hidden of a wait. An arrival that may merely have happened during the call's transfers is not waited for.
inline Ticks hidden_part(Ticks wait, Ticks explained, Ticks transfer) {
  return wait - explained > transfer ? wait - explained : 0;
}

/// The receive was posted while the sender was blocked in MPI_Sendrecv. In MPI_Waitall and its like, late partners are
/// the candidates that lose to a shorter wait.
inline Ticks late_partner(const Message& message) {
  const Call& sending = message.send_completion;
  return sending.kind == RegionKind::send_receive ? blocked_until(sending, message.receive_posting.enter) : 0;
}

/// Polls that follow each other with no work in between are replayed as one call, which ends with the one that
/// succeeds.
inline Ticks polling_for(const Call& polls, Ticks arrival) {
  return is_poll(polls.kind) ? blocked_until(polls, arrival) : 0;
}
inline Ticks polling_for_send(const Message& message) {
  return polling_for(message.receive_completion, message.send_posting.enter);
}
inline Ticks polling_for_receive(const Message& message) {
  return polling_for(message.send_completion, message.receive_posting.enter);
}

/// A call that may wait for a partner to return into MPI.
struct ProgressWait {
  /// Whether the partner, if it is outside MPI between two times, keeps it waiting for longer than a transfer takes.
  [[nodiscard]] bool is_held_up(Ticks from, Ticks to) const {
    return std::min(to, leave) - std::max(from, enter) > transfer;
  }

  Ticks enter;
  Ticks leave;
  Ticks transfer;
};

/// The partner's last return into MPI that a call waits for. It lies after `posting`, and not after `completion`.
std::optional<Position> awaited_return(const ProgressWait& waiting, const Thread& partner, Position posting,
                                       Position completion);

}  // namespace scout
