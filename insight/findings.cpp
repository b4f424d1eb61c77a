// Turns candidates into findings, by the steps in candidates.hpp, and keeps those that are worth fixing.
#include "insight/candidates.hpp"
#include "insight/stuck.hpp"

namespace scout {
namespace {

using namespace insight;

// Shares of the working time.
constexpr double worth_fixing = 0.03;  // a steady imbalance, or any loss of an inefficient run
constexpr double large = 0.1;          // a loss that is neither by chance nor needed to communicate
constexpr double inefficient = 0.2;    // all losses together: POP accepts an efficiency of 0.8

constexpr std::size_t most_findings = 5;
constexpr std::size_t most_minor_findings = 3;

/// The values by location that the findings need. They lie with all workers, so they are fetched together.
class LocationValues {
 public:
  LocationValues(const Accounting& run, std::span<const Wait> waits, std::span<const Candidate> candidates,
                 const SumByLocation& sum_by_location)
      : run_(run) {
    for (const Wait& wait : waits) ask(wait.metric, {wait.place.path});
    for (const Candidate& candidate : candidates) {
      ask(Metric::time, candidate.paths);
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

bool loses_much(const Accounting& run) { return run.lost_time >= inefficient * run.working_time; }

/// The finding, and whether it is worth fixing.
std::pair<Finding, bool> evaluate(const Candidate& candidate, const Accounting& run, const LocationValues& values) {
  const std::vector<double> time = values.dense({Metric::time}, candidate.paths);
  const CausingLocations causing = find_causing_locations(
      run, candidate, candidate.costs.empty() ? time : values.dense(candidate.costs, candidate.paths), time);
  Finding finding;
  finding.kind = candidate.kind;
  finding.seconds = candidate.seconds;
  finding.cause = {candidate.paths.front(), ranks_of(run.dimensions.system, causing.includes)};
  finding.path_count = candidate.paths.size();
  if (!candidate.caused.empty()) add_symptoms(finding, candidate, causing, values);
  finding.share = finding.seconds / run.allocation;
  put_in_words(finding, run, candidate, causing);

  const double share = finding.seconds / run.working_time;
  if (causing.is_steady || loses_much(run)) return {finding, share >= worth_fixing};
  // An efficient run is allowed its communication, and the waiting for ranks that are late by turns, which is noise.
  const bool may_be_noise = !candidate.caused.empty() || (finding.kind == FindingKind::waiting && !run.has_causes);
  return {finding, !may_be_noise && finding.kind != FindingKind::communication && share >= large};
}

/// Findings come in the order of their functions' losses. A later one in the same place only gets a mention.
void add_finding(Assessment& assessment, const CallTree& tree, const Finding& finding, bool counts) {
  const auto same_place = std::ranges::find_if(assessment.findings, [&](const Finding& larger) {
    if (larger.path_count == 1 || finding.path_count == 1) return larger.cause.path == finding.cause.path;
    return tree[larger.cause.path].region == tree[finding.cause.path].region;
  });
  if (same_place != assessment.findings.end()) {
    if (counts) mention(*same_place, finding);
  } else if (counts && assessment.findings.size() < most_findings) {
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
  const std::vector<Candidate> candidates = find_candidates(run);
  const LocationValues values(run, assessment.waits, candidates, sum_by_location);
  for (Wait& wait : assessment.waits) values.add_ranks(wait);

  // An inefficient run is not healthy just because its losses are scattered.
  // Work before MPI_Init can hide them in the run's time, but not in its efficiency.
  const std::optional<Efficiency>& efficiency = run.efficiency;
  const bool needs_a_finding = loses_much(run) || (efficiency && efficiency->mpi.parallel < 1 - inefficient);
  for (const Candidate& candidate : candidates) {
    const auto [finding, is_worth_fixing] = evaluate(candidate, run, values);
    if (finding.symptoms.empty() && unfinished_seconds(summary, finding.cause.path) > finding.seconds / 2) continue;
    const bool counts = is_worth_fixing || (needs_a_finding && assessment.findings.empty());
    if (finding.seconds > 0) add_finding(assessment, dimensions.tree, finding, counts);
  }
  if (const auto hang = stuck_finding(run)) assessment.findings.insert(assessment.findings.begin(), *hang);
  const bool hides_losses = !loses_much(run) && efficiency && efficiency->overall.parallel < 1 - inefficient;
  assessment.verdict = verdict_on(run, needs_a_finding || !assessment.findings.empty(),
                                  hides_losses ? std::optional(efficiency->overall.parallel) : std::nullopt);
  return assessment;
}

Assessment assess(const Dimensions& dimensions, const Values& values, const Summary& summary) {
  return assess(
      dimensions, ReportSums::of(dimensions, values), summary,
      [&](const std::vector<LocationQuery>& queries) { return sum_by_location(dimensions, values, queries); });
}

}  // namespace scout
