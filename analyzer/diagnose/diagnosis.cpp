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

/// The replay gives each thread a core. A node that has too few still needs them for all the work.
class Crowding {
 public:
  Crowding(const Evidence& evidence, const Proposals& proposals) {
    for (std::size_t i = 0; i < proposals.size(); ++i) {
      if (proposals[i].fault.kind == FindingKind::slow_ranks && !proposals[i].moves_work) remedy_ = set_of(i);
    }
    if (remedy_ == 0) return;
    const Definitions& definitions = evidence.run.context.definitions;
    threads_per_cpu_ = threads_per_cpu(definitions.system);
    for (const auto& [quantity, path, time] : evidence.of(Quantity::activity))
      sleeping_ += evidence.purposes[path].time == "sleep" ? time.sum() : 0;
    sleeping_ /= definitions.ticks_per_second * static_cast<double>(definitions.system.locations.size());
  }

  [[nodiscard]] double limit(RemedySet set, double gain, const EfficiencyTimes& times) const {
    if ((set & remedy_) == 0 || threads_per_cpu_ <= 1) return gain;
    return std::min(gain, times.window - threads_per_cpu_ * (times.mean_useful - sleeping_));
  }

 private:
  RemedySet remedy_ = 0;
  double threads_per_cpu_ = 0;
  double sleeping_ = 0;  ///< the mean of the threads, which counts as useful
};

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
  const Crowding crowding(evidence, proposals_);
  faults_ = std::async(is_beside ? std::launch::async : std::launch::deferred, [this, is_beside, crowding] {
    // It fills the gaps in which workers wait for each other, above all during the backward sweep.
    if (is_beside) [[maybe_unused]]
      const int priority = nice(19);
    const auto replay = [&](std::span<const RemedySet> sets) {
      std::vector<double> gains = prediction_->gains(sets);
      for (std::size_t i = 0; i < gains.size(); ++i) gains[i] = crowding.limit(sets[i], gains[i], prediction_->times);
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
