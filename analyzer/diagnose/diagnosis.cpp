#include "analyzer/diagnose/diagnosis.hpp"

#include <unistd.h>

#include "insight/sums.hpp"
#include "model/binding.hpp"

namespace scout {
namespace {

/// An efficient run in which no proposal can reach its least gain needs only the ideal network.
bool is_healthy(const Evidence& evidence, const DeviceTimes& devices, const Proposals& proposals) {
  const double window = evidence.run.window();
  double computation = 0;
  for (const auto& [quantity, path, time] : evidence.of(Quantity::activity))
    computation += evidence.purposes[path].category == Category::computation ? time.sum() / evidence.ranks : 0;
  if (devices.count > 0) computation = devices.mean_computing * evidence.run.context.definitions.ticks_per_second;
  const bool has_teams = !evidence.of(Quantity::management).empty();
  return !has_teams && computation >= (1 - threshold::inherent) * window &&
         std::ranges::none_of(proposals,
                              [&](const Proposal& each) { return each.estimate >= each.least_gain * window; });
}

}  // namespace

Diagnosis::Diagnosis(const RecordedRun& run, const Values& values, const Prediction::Release& release) {
  run.context.begin_stage("propose remedies");
  const Evidence evidence(run, values);
  const Phases phases = propose_balancing(evidence, proposals_);
  propose_others(evidence, proposals_);
  const DeviceTimes devices = propose_for_devices(evidence, proposals_);
  if (is_healthy(evidence, devices, proposals_)) proposals_.clear();
  keep_largest(proposals_, most_remedies, [](const Proposal& each) { return each.estimate / each.least_gain; });

  run.context.begin_stage("predict");
  std::vector<Remedy> remedies;
  for (Proposal& each : proposals_)
    remedies.push_back({each.fault, std::move(each.reliefs), each.moves_work, std::move(each.of_devices)});
  prediction_ = std::make_unique<Prediction>(run, phases, remedies, release);
  prediction_->times.devices = devices;
  const bool is_beside = prediction_->can_run_beside();
  const bool is_preempted = std::ranges::any_of(
      proposals_, [](const Proposal& each) { return each.fault.kind == FindingKind::slow_ranks && !each.moves_work; });
  const double crowding = is_preempted ? threads_per_cpu(run.context.definitions.system) : 0;
  faults_ = std::async(is_beside ? std::launch::async : std::launch::deferred, [this, is_beside, crowding] {
    // It fills the gaps in which workers wait for each other, above all during the backward sweep.
    if (is_beside) [[maybe_unused]]
      const int priority = nice(19);
    const auto replay = [&](std::span<const RemedySet> sets) {
      std::vector<double> gains = prediction_->gains(sets);
      // The replay gives each thread a core. A node that has too few still needs them for all the useful work.
      const EfficiencyTimes& times = prediction_->times;
      for (std::size_t i = 0; i < gains.size() && crowding > 1; ++i)
        gains[i] = std::min(gains[i], std::max(0.0, times.window - crowding * times.mean_useful));
      return gains;
    };
    std::vector<Fault> faults = rank_faults(proposals_, replay, Prediction::sets_in_a_sweep, prediction_->times);
    prediction_->release_graph();
    return faults;
  });
  // A failure must show now, while the other processes are still in the sweep.
  if (!is_beside) faults_.get();
}

Diagnosis::Result Diagnosis::finish(DefectLog& defects) {
  std::vector<Fault> faults = faults_.get();
  defects.merge(prediction_->defects);
  return {std::move(faults), prediction_->times, prediction_->error};
}

}  // namespace scout
