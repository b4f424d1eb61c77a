#include "analyzer/predict/prediction.hpp"

#include "analyzer/predict/savings.hpp"
#include "analyzer/predict/teams.hpp"
#include "model/tally.hpp"

namespace scout {
namespace {

/// Adds the steps of one thread to the graph. All that a call sends counts from its Enter, so that goes first.
class StepWriter {
 public:
  StepWriter(DependencyGraph& graph, Savings& savings, const Thread& thread, const Threading& threading,
             const ThreadRecords* records, std::span<const Ticks> lateness)
      : graph_(graph),
        savings_(savings),
        thread_(thread),
        threading_(threading),
        records_(records),
        lateness_(lateness) {}

  void add(const Step& step) {
    if (const std::uint32_t row = thread_.row_at(step.position); row != row_) {
      write_receives();
      const bool meets_team = step.dependency.kind == Dependency::Kind::team && step.action == Step::Action::send;
      advance_ = &savings_.advance_to(row_ = row, meets_team ? lateness_at(step.position) : 0);
    }
    if (step.action == Step::Action::receive) return receives_.push_back(step);
    write(step, [](std::byte*&) {});
  }

  void finish(std::optional<Ending> ending) {
    write_receives();
    advance_ = &savings_.advance_to(thread_.last_row());
    if (ending) write({0, 0, Step::Action::none, {}}, [&](std::byte*& out) { ending->write(out); });
    graph_.end_thread();
  }

 private:
  void write(const Step& step, auto describe) {
    const Advance* advance = std::exchange(advance_, nullptr);
    graph_.add(step, advance != nullptr, [&](std::byte*& out) {
      if (advance != nullptr) advance->write(out);
      describe(out);
    });
  }

  void write_receives() {
    for (const Step& step : receives_) {
      write(step, [&](std::byte*& out) { savings_.awaiting(step.dependency).write(out); });
      if (step.dependency.kind == Dependency::Kind::fork) start_team(step.position);
    }
    receives_.clear();
  }

  [[gnu::noinline]] void start_team(Position region) {
    const Slice<Membership>& all = records_->memberships;
    while (membership_ + 1 < all.size() && all[membership_].region != region) ++membership_;
    if (all[membership_].region == region) savings_.start_team(management_of(threading_, thread_, all[membership_]));
  }

  [[gnu::noinline]] Ticks lateness_at(Position barrier) {
    while (barrier_ < lateness_.size() && records_->barriers[barrier_].enter < barrier) ++barrier_;
    return barrier_ < lateness_.size() ? lateness_[barrier_] : 0;
  }

  DependencyGraph& graph_;
  Savings& savings_;
  const Thread& thread_;
  const Threading& threading_;
  const ThreadRecords* records_;
  std::span<const Ticks> lateness_;  ///< by barrier; empty if no change needs it
  std::size_t membership_ = 0;
  std::size_t barrier_ = 0;
  std::uint32_t row_ = 0;
  const Advance* advance_ = nullptr;  ///< until a step has taken it along
  std::vector<Step> receives_;        ///< of the current row
};

Ticks management_within(const RecordedRun& run, const Threading& threading, const Thread& thread,
                        const ThreadRecords& records) {
  Ticks sum = 0;
  for (const Membership& member : records.memberships) {
    if (member.region != absent && member.begin >= run.begin() && member.begin <= run.end())
      sum += management_of(threading, thread, member);
  }
  return sum;
}

}  // namespace

Prediction::Prediction(const RecordedRun& run, const Phases& phases, std::span<const Remedy> changes)
    : context_(run.context), sweep_(run.context, measure(run, phases, changes)) {}

DependencyGraph Prediction::measure(const RecordedRun& run, const Phases& phases, std::span<const Remedy> changes) {
  const ChangeTables tables(run, changes);
  DependencyGraph graph(run.trace.threads.first);
  Column<std::uint64_t> scratch;
  Tally useful;
  Tally outside_mpi;
  for (const TracedProcess& process : run.trace.processes) {
    const Threading& threading = run.threading[process.rank];
    const Steps steps(process, run.matches.processes[process.rank], run.matches.dependencies, threading, &run.waits,
                      scratch);
    std::vector<Slice<Ticks>> lateness;
    if (tables.late_threads != 0) lateness = lateness_at_barriers(process, threading);
    for (std::size_t i = 0; i < process.threads.size(); ++i) {
      const Thread& thread = process.threads[i];
      const ThreadRecords* records = threading.records.empty() ? nullptr : &threading.records[i];
      Savings savings(run, tables, phases, thread);
      StepWriter writer(graph, savings, thread, threading, records,
                        lateness.empty() ? std::span<Ticks>() : lateness[i].rows());
      steps.for_each(thread, [&](const Step& step) { writer.add(step); });
      const auto ending = [&] {
        return Ending{thread.calls[phases.bounds[process.rank].back()].enter, thread.calls.back().enter};
      };
      writer.finish(i == 0 && thread.has_calls && !thread.is_accelerator ? std::optional(ending()) : std::nullopt);
      if (thread.is_accelerator) continue;
      const Ticks management = records != nullptr ? management_within(run, threading, thread, *records) : 0;
      useful.add(std::max<Ticks>(0, savings.ideal.useful() - management));
      if (i == 0) outside_mpi.add(std::max<Ticks>(0, savings.ideal.outside_mpi()));
    }
  }

  const Definitions& definitions = run.context.definitions;
  useful = run.context.exchange.all_reduce(useful, std::mem_fn(&Tally::merge));
  outside_mpi = run.context.exchange.all_reduce(outside_mpi, std::mem_fn(&Tally::merge));
  times = {.window = definitions.seconds(run.end() - run.begin()),
           .mean_useful = useful.mean() / definitions.ticks_per_second,
           .max_useful = definitions.seconds(useful.most),
           .mean_outside_mpi = outside_mpi.mean() / definitions.ticks_per_second,
           .max_outside_mpi = definitions.seconds(outside_mpi.most)};
  return graph;
}

bool Prediction::can_run_beside() const {
  constexpr std::uint64_t worth_a_thread = 1 << 16;
  const Exchange& exchange = context_.exchange;
  return exchange.is_first() && exchange.processes() == 1 && exchange.threads() > 1 && sweep_.size() > worth_a_thread;
}

std::vector<double> Prediction::gains(std::span<const ChangeSet> sets) {
  ReplayedEnds ends = sweep_.walk([&] { return LaneRule(sets); }, defects = {}).ends;
  if (!sweep_.is_alone()) ends = context_.exchange.all_reduce(ends, std::mem_fn(&ReplayedEnds::merge));
  times.ideal_window = context_.definitions.seconds(ends.lanes[0]);
  error = ends.error;
  std::vector<double> gains;
  for (const Ticks end : std::span(ends.lanes).subspan(fixed_lanes, sets.size()))
    gains.push_back(context_.definitions.seconds(ends.lanes[1] - end));
  return gains;
}

}  // namespace scout
