#include "analyzer/match/match.hpp"

#include "analyzer/match/matching.hpp"
#include "analyzer/match/pairwise_waits.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

void lower(std::optional<Ticks>& bound, std::optional<Ticks> time) {
  if (time && (!bound || *time < *bound)) bound = time;
}

/// A call of MPI_Wait or its like waits only once. The waiting times of its other candidates become 0,
/// and those that are longer become late partners.
class OneWaitPerCall {
 public:
  explicit OneWaitPerCall(Column<SettledWait>* late_partners) : late_partners_(late_partners) {}

  [[gnu::flatten]] void enforce(PairwiseWaits waits, const Thread& thread) {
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
        const Candidate& other = candidates_[i];
        if (&other != &winner) *waits_[i] = 0;
        if (late_partners_ == nullptr || other.wait <= winner.wait) continue;
        late_partners_->push_back({other.waiter, other.cause, other.wait, other.lag, 0, WaitKind::late_partner});
      }
    }
    candidates_.clear();
    waits_.clear();
  }

  Column<SettledWait>* late_partners_;
  std::vector<Candidate> candidates_;
  std::vector<Compact*> waits_;
};

void add_bounds(const LocalTrace& trace, const ByRank<ProcessMatches>& matches, Overview& overview) {
  for (const Thread& thread : trace.threads) {
    if (!thread.has_calls) continue;
    const Ticks begin = thread.calls[0].enter;
    lower(overview.begin, begin);
    overview.end = std::max(overview.end, std::optional(thread.last_record));
    if (!thread.is_accelerator) overview.thread_time += Fixed(static_cast<double>(thread.last_record - begin));
  }
  for (const TracedProcess& process : trace.processes) {
    for (const Collective& row : matches[process.rank].collectives) {
      if (row.sequence != Sequence::init && row.sequence != Sequence::finalize) continue;
      overview.left_in_mpi += row.sequence == Sequence::init ? 1 : -1;
      if (!row.role.is_complete) continue;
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
  left_in_mpi += other.left_in_mpi;
  thread_time += other.thread_time;
  violations += other.violations;
  violation_sum += other.violation_sum;
  largest_violation = std::max(largest_violation, other.largest_violation);
}

void Overview::add_violation(Ticks size) {
  ++violations;
  violation_sum += Fixed(static_cast<double>(size));
  largest_violation = std::max(largest_violation, size);
}

Matches match(const Context& context, const LocalTrace& trace, ByRank<MpiRecords> mpi, LocalReport& report) {
  Matching matching{context, trace, mpi, report, {}};
  context.begin_stage("messages");
  match_messages(matching);
  context.begin_stage("collectives");
  match_collectives(matching);

  Matches matches = std::move(matching.matches);
  sort_by(matching.candidates, [](const Candidate& candidate) { return candidate.waiter.key(); });
  matches.candidates = matching.candidates.cut();
  OneWaitPerCall one_wait(context.mask().finds(WaitKind::late_partner) ? &matches.settled : nullptr);
  for (const auto& [rank, threads] : trace.processes) {
    matches.processes[rank].receives = std::move(mpi[rank].receives);
    matches.processes[rank].collectives = std::move(mpi[rank].collectives);
    matches.processes[rank].window_records = std::move(mpi[rank].window_records);
    for (const Thread& thread : threads) one_wait.enforce({matches, rank, thread}, thread);
  }

  matches.overview.events = report.events;
  add_bounds(trace, matches.processes, matches.overview);
  matches.overview = context.exchange.all_reduce(matches.overview, std::mem_fn(&Overview::merge));
  return matches;
}

}  // namespace scout
