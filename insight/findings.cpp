// Turns candidates into findings, by the steps in candidates.hpp, and keeps those that are worth fixing.
#include "insight/candidates.hpp"
#include "insight/devices.hpp"
#include "insight/stuck.hpp"

namespace scout {
namespace {

using namespace insight;

// Without a replay, findings go by shares of the working time.
constexpr double worth_fixing = 0.03;  // a steady imbalance, or any loss of an inefficient run
constexpr double large = 0.1;          // a loss that is neither by chance nor needed to communicate
constexpr double inefficient = 0.2;    // all losses together: POP accepts an efficiency of 0.8

constexpr double least_seconds = 0.001;  // for each thread

constexpr std::size_t most_findings = 5;
constexpr std::size_t most_minor_findings = 3;

/// The call paths in which the threads of a candidate are compared: all those of its function.
std::vector<PathId> compared_paths(const CallTree& tree, const Candidate& candidate) {
  if (candidate.fault != nullptr && candidate.kind != FindingKind::late_threads) return candidate.paths;
  std::vector<PathId> paths;
  for (PathId path{0}; path < tree.size(); ++path) {
    if (tree[path].region == tree[candidate.place].region || std::ranges::count(candidate.paths, path) > 0)
      paths.push_back(path);
  }
  return paths;
}

/// The values by location that the findings need. They lie with all workers, so they are fetched together.
class LocationValues {
 public:
  LocationValues(const Accounting& run, std::span<const Wait> waits, std::span<const Candidate> candidates,
                 const SumByLocation& sum_by_location)
      : run_(run) {
    for (const Wait& wait : waits) ask(wait.metric, {wait.place.path});
    for (const Candidate& candidate : candidates) {
      if (!candidate.has_ranks()) ask(Metric::time, compared_paths(run.dimensions.tree, candidate));
      for (const Wait& wait : candidate.waits) ask(wait.metric, {wait.place.path});
      for (const Metric cost : candidate.costs) ask(cost, candidate.paths);
      for (const CausedWaiting& caused : candidate.caused) {
        for (const Wait& wait : caused.chain) ask(wait.metric, {wait.place.path});
      }
    }
    const std::vector<LocationSum> sums = sum_by_location(queries_);
    sums_ = {queries_.size(), std::mem_fn(&LocationSum::query), [&](auto use) { std::ranges::for_each(sums, use); }};
  }

  [[nodiscard]] std::span<const LocationSum> sparse(Metric metric, const std::vector<PathId>& paths) const {
    const std::optional<std::size_t> id = run_.id_of(metric);
    return id ? sums_[number_of({*id, paths})] : std::span<LocationSum>();
  }

  /// The sum of some metrics, by location.
  [[nodiscard]] std::vector<double> dense(const std::vector<Metric>& metrics, const std::vector<PathId>& paths) const {
    std::vector<double> values(run_.dimensions.system.locations.size());
    for (const Metric metric : metrics) {
      for (const LocationSum& sum : sparse(metric, paths)) values[sum.location] += sum.value;
    }
    return values;
  }

  void add_ranks(Wait& wait) const {
    wait.place.ranks = ranks_of(run_.dimensions.system, prominent(dense({wait.metric}, {wait.place.path})));
  }

 private:
  [[nodiscard]] std::size_t number_of(const LocationQuery& query) const {
    return static_cast<std::size_t>(std::ranges::find(queries_, query) - queries_.begin());
  }

  void ask(Metric metric, const std::vector<PathId>& paths) {
    const std::optional<std::size_t> id = run_.id_of(metric);
    if (id && number_of({*id, paths}) == queries_.size()) queries_.push_back({*id, paths});
  }

  const Accounting& run_;
  std::vector<LocationQuery> queries_;
  Grouped<LocationSum> sums_;  ///< by query
};

/// The loss becomes the delay costs of the causing locations alone, and each pattern's part of it a symptom.
void add_symptoms(Finding& finding, const Candidate& candidate, const CausingLocations& causing,
                  const LocationValues& values) {
  const auto cost_of = [&](Metric cost) {
    double seconds = 0;
    if (!candidate.has(cost)) return seconds;
    for (const LocationSum& sum : values.sparse(cost, candidate.paths)) {
      if (causing.includes[sum.location]) seconds += sum.value;
    }
    return seconds;
  };
  std::multimap<double, CausedWaiting, std::greater<>> by_size;
  finding.seconds = 0;
  finding.locations = causing.includes;
  for (const CausedWaiting& caused : candidate.caused) {
    const double long_term = cost_of(caused.pattern->delays.long_term());
    const double seconds = cost_of(caused.pattern->delays.short_term) + long_term;
    finding.indirect_seconds += long_term;
    finding.seconds += seconds;
    if (seconds > 0) by_size.emplace(seconds, caused);
  }

  std::optional<PathAndRanks> largest_wait;
  for (auto& [seconds, caused] : by_size) {
    for (Wait& wait : caused.chain) values.add_ranks(wait);
    if (!largest_wait && !caused.chain.empty()) largest_wait = caused.chain.back().place;
  }
  constexpr double main_share = 0.15;
  for (const auto& [seconds, caused] : by_size) {
    const auto& [pattern, chain, is_traced] = caused;
    // Threads idle where their master waits.
    const Wait idle{pattern->delays.long_term(), std::string(pattern->name), largest_wait.value_or(finding.cause)};
    finding.symptoms.emplace_back(chain.empty() ? idle : chain.back()).seconds = seconds;
    const bool is_main = is_traced && seconds >= main_share * finding.seconds;
    if (is_main && chain.size() > finding.chain.size()) finding.chain = chain;
  }
}

/// A run with accelerators is judged by them.
bool loses_much(const Accounting& run) {
  if (run.efficiency && run.efficiency->device) return run.efficiency->device->parallel < 1 - inefficient;
  return run.lost_time >= inefficient * run.working_time;
}

CausingLocations causing_locations_of(const Candidate& candidate, const Accounting& run, const LocationValues& values) {
  const System& system = run.dimensions.system;
  if (candidate.has_ranks()) {
    CausingLocations causing{
        std::vector<bool>(system.locations.size()), true, {candidate.fault->late_time, candidate.fault->others_time}};
    for (const auto [first, last] : candidate.fault->ranks) {
      const Process& end = system.processes[last];
      std::fill(causing.includes.begin() + system.processes[first].first_location,
                causing.includes.begin() + end.first_location + end.location_count, true);
    }
    return causing;
  }
  const std::vector<double> time = values.dense({Metric::time}, compared_paths(run.dimensions.tree, candidate));
  if (run.is_kernel(candidate.place)) return find_late_devices(system, time);
  const std::vector<double> cost = candidate.costs.empty() ? time : values.dense(candidate.costs, candidate.paths);
  const bool compares = candidate.fault == nullptr || candidate.kind == FindingKind::late_threads;
  return compares ? find_causing_locations(run, candidate, cost, time) : CausingLocations{prominent(cost)};
}

Finding finding_of(const Candidate& candidate, std::span<const Candidate> all, const Accounting& run,
                   const LocationValues& values) {
  const CausingLocations causing = causing_locations_of(candidate, run, values);
  Finding finding;
  finding.kind = candidate.kind;
  finding.seconds = candidate.seconds;
  finding.cause = {candidate.place, ranks_of(run.dimensions.system, causing.includes)};
  finding.paths = candidate.paths;
  finding.costs = candidate.costs;
  if (causing.is_steady) finding.work = causing.time;
  for (const Wait& wait : candidate.waits) values.add_ranks(finding.symptoms.emplace_back(wait));
  if (!candidate.caused.empty()) add_symptoms(finding, candidate, causing, values);
  finding.share = finding.seconds / run.allocation;
  if (is_of_devices(finding.kind)) count_device_time(finding, candidate, run);
  if (const Fault* fault = candidate.fault) {
    finding.gain = {
        .seconds = fault->gain, .share = fault->gain / run.run_time, .cumulative_seconds = fault->cumulative_gain};
    finding.has_namesake =
        std::ranges::count(all, run.dimensions.tree[candidate.place].region,
                           [&](const Candidate& each) { return run.dimensions.tree[each.place].region; }) > 1;
  }
  put_in_words(finding, run);
  return finding;
}

/// Going by its loss alone.
bool is_worth_fixing(const Finding& finding, const Accounting& run) {
  using enum FindingKind;
  if (is_of_devices(finding.kind)) return loses_much(run) && finding.share >= worth_fixing;
  const double share = finding.seconds / run.working_time;
  if (finding.work.late > 0 || loses_much(run)) return share >= worth_fixing;
  // An efficient run is allowed its communication, and the waiting for ranks that are late by turns, which is noise.
  const bool may_be_noise =
      finding.kind == late_ranks || finding.kind == late_threads || (finding.kind == waiting && !run.has_causes);
  return !may_be_noise && finding.kind != communication && share >= large;
}

/// One function makes one finding: that of its largest loss.
void add_loss(Assessment& assessment, const Accounting& run, const Finding& finding, bool counts) {
  const CallTree& tree = run.dimensions.tree;
  const auto is_alike = [&](const Finding& larger) {
    return tree[larger.cause.path].region == tree[finding.cause.path].region;
  };
  if (finding.seconds < least_seconds * run.threads || std::ranges::any_of(assessment.findings, is_alike)) return;
  if (counts && assessment.findings.size() < most_findings) {
    assessment.findings.push_back(finding);
  } else if (assessment.minor_findings.size() < most_minor_findings) {
    assessment.minor_findings.push_back(finding);
  }
}

}  // namespace

Assessment assess(const Dimensions& dimensions, const ReportSums& sums, const Summary& summary,
                  const SumByLocation& sum_by_location) {
  const Accounting run(dimensions, sums, summary);
  Assessment assessment;
  static_cast<TimeSplit&>(assessment) = run;
  for (std::size_t id = 0; id < dimensions.metrics.size(); ++id) assessment.metric_totals.push_back(sums.total(id));
  assessment.warnings = warnings_of(run);
  assessment.waits = worst_waits(run);
  assessment.functions = hottest_functions(run);

  // An inefficient run is not healthy just because its losses are scattered, or of a kind that no replay removes.
  // Work before MPI_Init can hide them in the run's time, but not in its efficiency.
  const std::optional<Efficiency>& efficiency = run.efficiency;
  const bool needs_a_finding =
      loses_much(run) || (efficiency && !efficiency->device && efficiency->mpi.parallel < 1 - inefficient);
  std::vector<Candidate> candidates;
  for (const Fault& fault : summary.faults ? std::span(*summary.faults) : std::span<const Fault>())
    candidates.push_back(explain_fault(run, fault));
  const bool has_fault = !candidates.empty() && !candidates.front().fault->is_minor;
  if (candidates.empty() || (needs_a_finding && !has_fault))
    candidates = run.has_devices() ? find_device_candidates(run) : find_candidates(run);

  const LocationValues values(run, assessment.waits, candidates, sum_by_location);
  for (Wait& wait : assessment.waits) values.add_ranks(wait);
  for (const Candidate& candidate : candidates) {
    const Finding finding = finding_of(candidate, candidates, run, values);
    if (is_about_the_end(finding, run)) continue;
    if (candidate.fault != nullptr) {
      (candidate.fault->is_minor ? assessment.minor_findings : assessment.findings).push_back(finding);
    } else {
      const bool is_needed = needs_a_finding && assessment.findings.empty() && summary.cut_short.unfinished.empty();
      add_loss(assessment, run, finding, is_needed || (!summary.faults && is_worth_fixing(finding, run)));
    }
  }
  word_gains(assessment.findings, run.run_time);
  for (Finding& minor : assessment.minor_findings) word_gains({&minor, 1}, run.run_time);
  if (const auto hang = stuck_finding(run)) assessment.findings.insert(assessment.findings.begin(), *hang);
  const bool hides_losses = !loses_much(run) && efficiency && efficiency->overall.parallel < 1 - inefficient;
  assessment.verdict = verdict_on(run, !assessment.findings.empty(), needs_a_finding,
                                  hides_losses ? std::optional(efficiency->overall.parallel) : std::nullopt);
  return assessment;
}

Assessment assess(const Dimensions& dimensions, const Values& values, const Summary& summary) {
  return assess(
      dimensions, ReportSums::of(dimensions, values), summary,
      [&](const std::vector<LocationQuery>& queries) { return sum_by_location(dimensions, values, queries); });
}

}  // namespace scout
