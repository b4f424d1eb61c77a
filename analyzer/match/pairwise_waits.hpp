// A thread's waits for one other call, by position.
#pragma once

#include "analyzer/match/match.hpp"

namespace scout {

/// They lie partly in its receives and partly in the candidates, and are taken from either end.
class PairwiseWaits {
 public:
  PairwiseWaits(const Matches& matches, Rank rank, const Thread& thread)
      : thread_(thread),
        receives_(rows_on(thread, matches.processes[rank].receives, &Receive::completion)),
        others_(rows_with(matches.candidates.rows(), thread.location,
                          [](const Candidate& candidate) { return candidate.waiter.location; })) {}

  /// `absent` if none is left.
  Position first_position() {
    while (!receives_.empty() && receives_.front().matched.wait == 0) receives_ = receives_.subspan(1);
    while (!others_.empty() && others_.front().wait == 0) others_ = others_.subspan(1);
    return std::min(receives_.empty() ? absent : position_of(receives_.front()),
                    others_.empty() ? absent : others_.front().waiter.position);
  }
  /// After `first_position`. `wait` is set to where its waiting time is stored.
  Candidate take_first(Compact** wait = nullptr) {
    const bool is_other =
        receives_.empty() || (!others_.empty() && others_.front().waiter.position < position_of(receives_.front()));
    if (wait != nullptr) *wait = is_other ? &others_.front().wait : &receives_.front().matched.wait;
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
      if (receives_.back().matched.wait == 0) continue;
      visit_others_from(position_of(receives_.back()));
      visit(candidate_of(receives_.back()));
    }
    visit_others_from(0);
  }

 private:
  [[nodiscard]] Position position_of(const Receive& receive) const {
    return receive.completion - thread_.first_position;
  }
  [[nodiscard]] Candidate candidate_of(const Receive& receive) const {
    const MatchedSend& matched = receive.matched;
    return {.waiter = {thread_.location, position_of(receive)},
            .cause = matched.send,
            .wait = std::abs(matched.wait),
            .lag = matched.lag,
            .sent = receive.offset - matched.flight,
            .received = receive.offset,
            .kind = WaitKind::late_sender,
            .has_data = matched.wait > 0};
  }

  const Thread& thread_;
  std::span<Receive> receives_;
  std::span<Candidate> others_;
};

}  // namespace scout
