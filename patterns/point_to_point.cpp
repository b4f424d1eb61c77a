#include "patterns/point_to_point.hpp"

namespace scout {

const Candidate& strongest(std::span<const Candidate> candidates) {
  const Candidate* sender = nullptr;
  const Candidate* receiver = nullptr;
  const Candidate* collective = nullptr;
  for (const Candidate& candidate : candidates) {
    const bool is_receiver = candidate.kind == WaitKind::late_receiver;
    const Candidate*& best = is_receiver ? receiver : candidate.kind == WaitKind::late_sender ? sender : collective;
    // Among equals, the receive that completes first counts, but the send that was posted last.
    if (best == nullptr || candidate.wait > best->wait ||
        (is_receiver && candidate.wait == best->wait && candidate.sent > best->sent)) {
      best = &candidate;
    }
  }
  const Candidate* message = sender != nullptr ? sender : receiver;
  return message != nullptr && (collective == nullptr || message->wait >= collective->wait) ? *message : *collective;
}

}  // namespace scout
