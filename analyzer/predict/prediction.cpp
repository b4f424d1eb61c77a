#include "analyzer/predict/prediction.hpp"

#include "analyzer/predict/device_steps.hpp"
#include "model/tally.hpp"

namespace scout {
namespace {

struct LogicalReceive {
  Dependency dependency;
  std::uint32_t count;
  bool is_silent;
};

/// Adds the steps of one thread to the graph. All that a call sends counts from its Enter, so that goes first.
class StepWriter {
 public:
  StepWriter(DependencyGraph& graph, Savings& savings, DeviceSteps& devices, const Thread& thread,
             Column<LogicalReceive>& scratch)
      : graph_(graph), savings_(savings), devices_(devices), thread_(thread), receives_(scratch) {}

  void add(const Step& step) {
    if (devices_.position() < step.position) [[unlikely]]
      add_device_calls(step.position);
    if (const std::uint32_t row = thread_.row_at(step.position); row != row_) {
      write_receives();
      advance_ = &savings_.advance_to(row_ = row);
    }
    if (step.action == Step::Action::receive)
      return receives_.emplace_back(step.dependency, step.count, step.is_silent);
    write(step, [](std::byte*&) {});
  }

  void finish(std::optional<Ending> ending) {
    add_device_calls(absent);
    write_receives();
    advance_ = &savings_.advance_to(thread_.last_row());
    if (ending) write({0, 0, Step::Action::none, {}}, [&](std::byte*& out) { ending->write(out); });
    graph_.end_thread();
  }

 private:
  [[gnu::noinline]] void add_device_calls(Position end) {
    write_receives();
    while (devices_.position() < end)
      devices_.add_calls(savings_.advance_to(row_ = thread_.row_at(devices_.position())));
  }

  void write(const Step& step, auto describe) {
    const Advance* advance = std::exchange(advance_, nullptr);
    graph_.add(step, advance != nullptr, [&](std::byte*& out) {
      if (advance != nullptr) advance->write(out);
      describe(out);
    });
  }

  void write_receives() {
    for (const LogicalReceive& each : receives_) {
      write({0, 0, Step::Action::receive, each.dependency, each.count, {}, each.is_silent},
            [&](std::byte*& out) { savings_.awaiting(each.dependency).write(out); });
    }
    receives_.clear();
  }

  DependencyGraph& graph_;
  Savings& savings_;
  DeviceSteps& devices_;
  const Thread& thread_;
  std::uint32_t row_ = 0;
  const Advance* advance_ = nullptr;  ///< until a step has taken it along
  Column<LogicalReceive>& receives_;  ///< of the current row
};

}  // namespace

Prediction::Prediction(const RecordedRun& run, const Phases& phases, std::span<const Remedy> remedies,
                       const Release& release)
    : context_(run.context), sweep_(run.context, measure(run, phases, remedies, release)) {}

DependencyGraph Prediction::measure(const RecordedRun& run, const Phases& phases, std::span<const Remedy> remedies,
                                    const Release& release) {
  const RemedyTables tables(run, remedies);
  DependencyGraph graph(run.trace.threads.first);
  Column<std::uint64_t> scratch;
  Column<LogicalReceive> receives;
  Tally useful;
  Tally outside_mpi;
  for (const TracedProcess& process : run.trace.processes) {
    const Steps steps(process, run.matches, run.waits, scratch);
    for (std::size_t i = 0; i < process.threads.size(); ++i) {
      const Thread& thread = process.threads[i];
      Savings savings(run, tables, phases, thread);
      DeviceSteps devices(run, tables, thread, savings, graph);
      StepWriter writer(graph, savings, devices, thread, receives);
      steps.for_each(thread, [&](const Step& step) { writer.add(step); });
      const auto ending = [&] {
        return Ending{thread.calls[phases.bounds[process.rank].back()].enter - run.begin(),
                      thread.calls.back().enter - run.begin()};
      };
      writer.finish(i == 0 && thread.has_calls && !thread.is_accelerator ? std::optional(ending()) : std::nullopt);
      if (thread.is_accelerator) continue;
      Ticks management = 0;
      for (const TeamLosses::InPath& sums : run.team_losses(thread.location)) management += sums.management;
      useful.add(std::max<Ticks>(0, savings.ideal.useful() - management));
      if (i == 0) outside_mpi.add(std::max<Ticks>(0, savings.ideal.outside_mpi()));
    }
    release(process.rank);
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
  return sweep_.is_alone() && exchange.is_first() && exchange.threads() > 1 && sweep_.size() > worth_a_thread;
}

std::vector<double> Prediction::gains(std::span<const RemedySet> sets) {
  if (sets.size() <= 2) return replay<fixed_lanes + 2>(sets);
  return sets.size() <= 8 ? replay<fixed_lanes + 8>(sets) : replay<fixed_lanes + sets_in_a_sweep>(sets);
}

template <std::size_t LaneCount>
std::vector<double> Prediction::replay(std::span<const RemedySet> sets) {
  const bool is_alone = sweep_.is_alone();
  auto ends = sweep_.walk([&] { return LaneRule<LaneCount>(sets); }, defects = {}).ends;
  if (!is_alone) ends = context_.exchange.all_reduce(ends, std::mem_fn(&decltype(ends)::merge));
  const auto seconds = [&](double ticks) { return ticks / context_.definitions.ticks_per_second; };
  times.ideal_window = seconds(ends.lanes[0]);
  error = std::llrint(ends.error);
  std::vector<double> gains;
  for (std::size_t i = 0; i < sets.size(); ++i) gains.push_back(seconds(ends.lanes[1] - ends.lanes[fixed_lanes + i]));
  return gains;
}

}  // namespace scout
