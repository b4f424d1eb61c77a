#include "patterns/point_to_point.hpp"

namespace scout {
namespace {

/// The pattern with the lower id wins. Among equal waits, the receive that completes first counts, but the send that
/// was posted last.
bool beats(const Candidate& later, const Candidate& earlier) {
  if (later.kind != earlier.kind) return later.kind < earlier.kind;
  if (later.wait != earlier.wait) return later.wait > earlier.wait;
  return later.kind != WaitKind::late_sender && later.sent > earlier.sent;
}

}  // namespace

const Candidate& strongest(std::span<const Candidate> candidates) {
  const Candidate* message = nullptr;
  const Candidate* collective = nullptr;
  for (const Candidate& candidate : candidates) {
    const Candidate*& best = candidate.kind == WaitKind::nonblocking_collective ? collective : message;
    if (best == nullptr || beats(candidate, *best)) best = &candidate;
  }
  return message != nullptr && (collective == nullptr || message->wait >= collective->wait) ? *message : *collective;
}

}  // namespace scout
