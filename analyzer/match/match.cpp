#include "analyzer/match/match.hpp"

#include "analyzer/match/pairwise_waits.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

void lower(std::optional<Ticks>& bound, std::optional<Ticks> time) {
  if (time && (!bound || *time < *bound)) bound = time;
}

/// A call of MPI_Wait or its like waits only once. The waiting times of its other candidates become 0.
class OneWaitPerCall {
 public:
  [[gnu::flatten]] void settle(PairwiseWaits waits, const Thread& thread) {
    for (Call last; waits.first_position() != absent;) {
      Compact* wait = nullptr;
      const Candidate candidate = waits.take_first(&wait);
      const Call call = thread.call_at(candidate.waiter.position);
      if (!is_wait(call.kind)) continue;
      if (std::exchange(last, call) != call) keep_strongest();
      candidates_.push_back(candidate);
      waits_.push_back(wait);
    }
    keep_strongest();
  }

 private:
  void keep_strongest() {
    if (candidates_.size() > 1) {
      const Candidate& winner = strongest(candidates_);
      for (std::size_t i = 0; i < waits_.size(); ++i) {
        if (&candidates_[i] != &winner) *waits_[i] = 0;
      }
    }
    candidates_.clear();
    waits_.clear();
  }

  std::vector<Candidate> candidates_;
  std::vector<Compact*> waits_;
};

void survey(Share& share) {
  Overview& overview = share.overview;
  for (const Thread& thread : share.threads) {
    if (!thread.has_calls) continue;
    const Ticks begin = thread.calls[0].enter;
    lower(overview.begin, begin);
    overview.end = std::max(overview.end, std::optional(thread.last_record));
    if (!thread.is_accelerator) overview.thread_time += Fixed(static_cast<double>(thread.last_record - begin));
  }
  for (const TracedProcess& process : share.processes) {
    for (const Collective& row : process.mpi.collectives) {
      if ((row.sequence != Sequence::init && row.sequence != Sequence::finalize) || !row.role.is_complete) continue;
      const Call call = process.call_at(row.completion);
      if (row.sequence == Sequence::init) {
        lower(overview.first_init_exit, call.leave);
      } else {
        overview.last_finalize_entry = std::max(overview.last_finalize_entry, std::optional(call.enter));
      }
    }
  }
}

}  // namespace

void Overview::merge(const Overview& other) {
  events += other.events;
  lower(begin, other.begin);
  end = std::max(end, other.end);
  lower(first_init_exit, other.first_init_exit);
  last_finalize_entry = std::max(last_finalize_entry, other.last_finalize_entry);
  thread_time += other.thread_time;
  violations += other.violations;
  violation_sum += other.violation_sum;
  largest_violation = std::max(largest_violation, other.largest_violation);
}

void match(const Context& context, Share& share) {
  Column<Candidate> candidates;
  context.progress.begin(context.exchange, "messages");
  match_messages(context, share, candidates);
  context.progress.begin(context.exchange, "collectives");
  match_collectives(context, share, candidates);
  sort_by(candidates, [](const Candidate& candidate) { return candidate.waiter.key(); });
  share.candidates = candidates.cut();
  OneWaitPerCall rivals;
  for (const TracedProcess& process : share.processes) {
    for (const Thread& thread : process.threads) rivals.settle({share, process, thread}, thread);
  }

  survey(share);
  share.overview = context.exchange.all_reduce(share.overview, std::mem_fn(&Overview::merge));
}

}  // namespace scout
