#pragma once

#include "analyzer/local_trace.hpp"

namespace scout {

/// A thread's waits for one other call, by position. They lie partly in its receives and partly in the candidates, and
/// are taken from either end.
class PairwiseWaits {
 public:
  PairwiseWaits(const Share& share, const TracedProcess& process, const Thread& thread)
      : thread_(thread),
        receives_(TracedProcess::rows_on(thread, process.mpi.receives, &Receive::completion)),
        others_(rows_with(share.candidates.rows(), thread.location,
                          [](const Candidate& candidate) { return candidate.waiter.location; })) {}

  /// `absent` if none is left.
  Position first_position() {
    while (!receives_.empty() && receives_.front().origin.wait == 0) receives_ = receives_.subspan(1);
    while (!others_.empty() && others_.front().wait == 0) others_ = others_.subspan(1);
    return std::min(receives_.empty() ? absent : position_of(receives_.front()),
                    others_.empty() ? absent : others_.front().waiter.position);
  }
  /// After `first_position`. `wait` is set to where its waiting time is stored.
  Candidate take_first(Compact** wait = nullptr) {
    const bool is_other =
        receives_.empty() || (!others_.empty() && others_.front().waiter.position < position_of(receives_.front()));
    if (wait != nullptr) *wait = is_other ? &others_.front().wait : &receives_.front().origin.wait;
    return is_other ? std::exchange(others_, others_.subspan(1)).front()
                    : candidate_of(std::exchange(receives_, receives_.subspan(1)).front());
  }

  void for_each(auto visit) {
    while (first_position() != absent) visit(take_first());
  }
  void for_each_backwards(auto visit) {
    const auto visit_others_from = [&](Position position) {
      for (; !others_.empty() && others_.back().waiter.position >= position;
           others_ = others_.first(others_.size() - 1)) {
        if (others_.back().wait != 0) visit(others_.back());
      }
    };
    for (; !receives_.empty(); receives_ = receives_.first(receives_.size() - 1)) {
      if (receives_.back().origin.wait == 0) continue;
      visit_others_from(position_of(receives_.back()));
      visit(candidate_of(receives_.back()));
    }
    visit_others_from(0);
  }

  [[nodiscard]] std::size_t receives_left() const { return receives_.size(); }

 private:
  [[nodiscard]] Position position_of(const Receive& receive) const {
    return receive.completion - thread_.first_position;
  }
  [[nodiscard]] Candidate candidate_of(const Receive& receive) const {
    const MatchedSend& origin = receive.origin;
    return {{thread_.location, position_of(receive)}, origin.send,    std::abs(origin.wait), origin.lag,
            receive.offset - origin.flight,           receive.offset, WaitKind::late_sender, origin.wait > 0};
  }

  const Thread& thread_;
  std::span<Receive> receives_;
  std::span<Candidate> others_;
};

}  // namespace scout
