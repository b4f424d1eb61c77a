// Turns suspects into findings: first asks for their values by location, then judges them.
#include "insight/findings.hpp"

#include <algorithm>
#include <map>

#include "insight/cause_graph.hpp"
#include "insight/wording.hpp"

namespace scout {
namespace {

using namespace insight;

// Shares of the working time.
constexpr double worth_fixing = 0.03;  // a steady imbalance, or any loss of an inefficient run
constexpr double large = 0.1;          // a loss that is neither by chance nor needed to communicate
constexpr double inefficient = 0.2;    // all losses together: POP accepts an efficiency of 0.8

constexpr std::size_t most_findings = 5;
constexpr std::size_t most_minor_findings = 3;
constexpr std::size_t most_waits = 5;

/// Collects questions, so that one round answers them all.
class Inquiry {
 public:
  explicit Inquiry(const Run& run) : run_(run) {}

  void ask(Metric metric, const std::vector<PathId>& paths) {
    const std::optional<std::size_t> id = run_.id_of(metric);
    if (id && numbers_.emplace(key(metric, paths), questions_.size()).second) questions_.push_back({*id, paths});
  }

  void answer(const LookUp& look_up) { answers_ = look_up(questions_); }

  [[nodiscard]] std::span<const LocationValue> row(Metric metric, const std::vector<PathId>& paths) const {
    const auto found = numbers_.find(key(metric, paths));
    return found == numbers_.end() ? std::span<const LocationValue>() : answers_.rows[found->second];
  }

  /// The sum of some metrics, by location.
  [[nodiscard]] std::vector<double> dense(const std::vector<Metric>& metrics, const std::vector<PathId>& paths) const {
    std::vector<double> values(run_.dimensions.system.locations.size());
    for (const Metric metric : metrics) {
      for (const auto [location, value] : row(metric, paths)) values[location] += value;
    }
    return values;
  }

  /// A wait whose ranks `locate` fills in later.
  Wait wait_at(Metric metric, PathId path) {
    ask(metric, {path});
    return {metric, name_of_waiting(metric), {path, {}}, run_.sum(metric, path)};
  }

  void locate(Wait& wait) const {
    wait.place.ranks = ranks_of(run_.dimensions.system, prominent(dense({wait.metric}, {wait.place.path})));
  }

 private:
  using Key = std::pair<Metric, std::vector<std::uint32_t>>;
  static Key key(Metric metric, const std::vector<PathId>& paths) { return {metric, {paths.begin(), paths.end()}}; }

  const Run& run_;
  std::map<Key, std::size_t> numbers_;
  std::vector<Question> questions_;
  Answers answers_;
};

std::vector<Wait> worst_waits(const Run& run, Inquiry& inquiry) {
  std::vector<std::pair<Metric, PathValue>> all;
  for (const Pattern& waiting : waiting_patterns()) {
    for (const PathValue& entry : run.sums(waiting.metric.id)) all.emplace_back(waiting.metric.id, entry);
  }
  std::ranges::stable_sort(all, std::greater(), [](const auto& wait) { return wait.second.value; });
  all.resize(std::min(all.size(), most_waits));
  std::vector<Wait> waits;
  for (const auto& [metric, entry] : all) {
    if (entry.value > 0) waits.push_back(inquiry.wait_at(metric, entry.path));
  }
  return waits;
}

/// The inquiry into one suspect.
class Case {
 public:
  Case(const Run& run, Suspect suspect, Inquiry& inquiry) : run_(run), suspect_(std::move(suspect)) {
    inquiry.ask(Metric::time, suspect_.paths);
    std::erase_if(suspect_.costs, [&](Metric cost) {
      return std::ranges::none_of(suspect_.paths, [&](PathId path) { return run.sum(cost, path) > 0; });
    });
    for (const Metric cost : suspect_.costs) inquiry.ask(cost, suspect_.paths);
    if (suspect_.kind == FindingKind::late_ranks || suspect_.kind == FindingKind::late_threads) find_trails(inquiry);
  }

  void close(const Inquiry& inquiry) {
    const std::vector<double> time = inquiry.dense({Metric::time}, suspect_.paths);
    std::vector<double> cost = suspect_.costs.empty() ? time : inquiry.dense(suspect_.costs, suspect_.paths);
    const bool is_threaded =
        std::ranges::any_of(suspect_.paths, [&](PathId path) { return run_.digest.times[path].is_threaded; });
    finding.kind = suspect_.kind;
    finding.seconds = suspect_.seconds;
    if (finding.kind == FindingKind::imbalance) {
      const double longest = std::ranges::max(time);
      for (double& value : cost) value = value == longest ? suspect_.seconds / run_.threads : 0;
    }
    if (finding.kind == FindingKind::imbalance || !trails_.empty()) {
      blame_ = blame(run_, cost, time, is_threaded);
    } else {
      blame_.is_blamed = prominent(cost);
    }
    finding.cause = {suspect_.paths.front(), ranks_of(run_.dimensions.system, blame_.is_blamed)};
    finding.path_count = suspect_.paths.size();
    if (!trails_.empty()) add_symptoms(inquiry);
    finding.share = finding.seconds / run_.allocation;
    put_in_words(finding, run_, suspect_, blame_);
  }

  [[nodiscard]] bool is_worth_fixing() const {
    const double share = finding.seconds / run_.working_time;
    if (blame_.is_steady || run_.lost_time >= inefficient * run_.working_time) return share >= worth_fixing;
    const bool is_avoidable = trails_.empty() && finding.kind != FindingKind::communication &&
                              (finding.kind != FindingKind::waiting || run_.has_causes);
    return is_avoidable && share >= large;
  }

  Finding finding;

 private:
  /// One kind of waiting that the suspect causes.
  struct Trail {
    const Pattern* kind = nullptr;
    std::vector<Wait> waits;  ///< the chain that ends where it shows; empty for idle threads
    bool is_traced = false;   ///< otherwise it is only the worst wait of that kind
  };

  [[nodiscard]] bool has_cost(Metric cost) const { return std::ranges::count(suspect_.costs, cost) > 0; }

  void find_trails(Inquiry& inquiry) {
    const auto chains = heaviest_chains(run_.summary.cause_links, suspect_.paths);
    for (const Pattern& kind : traced_patterns()) {
      if (!has_cost(kind.delays.short_term) && !has_cost(kind.delays.long_term())) continue;
      Chain chain = chains.at(index(kind.id));
      Trail& trail = trails_.emplace_back(Trail{&kind, {}, !chain.empty()});
      if (!kind.has_metric()) continue;
      if (chain.empty()) chain = worst_of(kind.id);
      for (const Hop& hop : chain) {
        if (describe(hop.kind).has_metric()) trail.waits.push_back(inquiry.wait_at(metric_of(hop), hop.path));
      }
    }
  }

  [[nodiscard]] Metric metric_of(const Hop& hop) const {
    const bool is_explicit = hop.kind == WaitKind::omp_barrier && run_.sum(Metric::omp_ebarrier_wait, hop.path) > 0;
    return is_explicit ? Metric::omp_ebarrier_wait : describe(hop.kind).metric.id;
  }

  [[nodiscard]] Chain worst_of(WaitKind kind) const {
    PathValue worst;
    for (const Pattern& waiting : waiting_patterns()) {
      if (waiting.traced_as != kind) continue;
      for (const PathValue& entry : run_.sums(waiting.metric.id)) worst = entry.value > worst.value ? entry : worst;
    }
    return worst.path.valid() ? Chain{{kind, worst.path}} : Chain();
  }

  /// Only what the blamed threads cause counts.
  [[nodiscard]] double blamed_cost(const Inquiry& inquiry, Metric cost) const {
    if (!has_cost(cost)) return 0;
    double sum = 0;
    for (const auto [location, value] : inquiry.row(cost, suspect_.paths))
      sum += blame_.is_blamed[location] ? value : 0;
    return sum;
  }

  void add_symptoms(const Inquiry& inquiry) {
    constexpr double main_share = 0.15;
    std::vector<std::pair<double, Trail*>> by_size;
    finding.seconds = 0;
    for (Trail& trail : trails_) {
      const double indirect = blamed_cost(inquiry, trail.kind->delays.long_term());
      const double seconds = blamed_cost(inquiry, trail.kind->delays.short_term) + indirect;
      finding.indirect_seconds += indirect;
      finding.seconds += seconds;
      if (seconds > 0) by_size.emplace_back(seconds, &trail);
    }
    std::ranges::stable_sort(by_size, std::greater(), &std::pair<double, Trail*>::first);

    std::optional<Place> largest_wait;
    for (const auto& [seconds, trail] : by_size) {
      for (Wait& wait : trail->waits) inquiry.locate(wait);
      if (!largest_wait && !trail->waits.empty()) largest_wait = trail->waits.back().place;
    }
    for (const auto& [seconds, trail] : by_size) {
      // Threads idle where their master waits.
      const Wait idle{trail->kind->delays.long_term(), std::string(trail->kind->name),
                      largest_wait.value_or(finding.cause)};
      finding.symptoms.push_back(trail->waits.empty() ? idle : trail->waits.back());
      finding.symptoms.back().seconds = seconds;
      if (trail->is_traced && seconds >= main_share * finding.seconds && trail->waits.size() > finding.chain.size()) {
        finding.chain = trail->waits;
      }
    }
  }

  const Run& run_;
  Suspect suspect_;
  std::vector<Trail> trails_;
  Blame blame_;
};

bool is_same_place(const CallTree& tree, const Finding& first, const Finding& second) {
  if (first.path_count == 1 || second.path_count == 1) return first.cause.path == second.cause.path;
  return tree[first.cause.path].region == tree[second.cause.path].region;
}

/// The cases are in the order of their functions' losses, on whichever ranks.
void rank_findings(Assessment& assessment, const Run& run, std::vector<Case>& cases) {
  // An inefficient run is not healthy just because its losses are scattered.
  // Work before MPI_Init can hide them in the run's time, but not in its efficiency.
  const std::optional<Efficiency>& efficiency = assessment.efficiency;
  const bool needs_a_finding =
      run.lost_time >= inefficient * run.working_time || (efficiency && efficiency->mpi.parallel < 1 - inefficient);
  for (Case& closed : cases) {
    if (!(closed.finding.seconds > 0)) continue;
    const bool counts = closed.is_worth_fixing() || (needs_a_finding && assessment.findings.empty());
    const auto same_place = std::ranges::find_if(assessment.findings, [&](const Finding& larger) {
      return is_same_place(run.dimensions.tree, larger, closed.finding);
    });
    if (same_place != assessment.findings.end()) {
      if (counts) mention(*same_place, closed.finding);
    } else if (counts && assessment.findings.size() < most_findings) {
      assessment.findings.push_back(std::move(closed.finding));
    } else if (assessment.minor_findings.size() < most_minor_findings) {
      assessment.minor_findings.push_back(std::move(closed.finding));
    }
  }
  const bool loses_little = run.lost_time < inefficient * run.working_time;
  const bool is_inefficient = efficiency && efficiency->overall.parallel < 1 - inefficient;
  assessment.verdict =
      verdict_on(run, needs_a_finding || !assessment.findings.empty(),
                 loses_little && is_inefficient ? std::optional(efficiency->overall.parallel) : std::nullopt);
}

}  // namespace

Assessment assess(const Dimensions& dimensions, const Digest& digest, const Summary& summary, const LookUp& look_up) {
  const Run run(dimensions, digest, summary);
  Assessment assessment;
  assessment.duration = digest.duration;
  assessment.allocation = run.allocation;
  assessment.waiting = run.waiting;
  assessment.has_waits = run.has_waits;
  assessment.has_causes = run.has_causes;
  assessment.time = run.time;
  assessment.efficiency = efficiency_of(run);
  assessment.warnings = warnings_of(run);

  Inquiry inquiry(run);
  assessment.waits = worst_waits(run, inquiry);
  std::vector<Case> cases;
  for (Suspect& suspect : find_suspects(run)) cases.emplace_back(run, std::move(suspect), inquiry);
  inquiry.answer(look_up);
  for (Wait& wait : assessment.waits) inquiry.locate(wait);
  for (Case& open : cases) open.close(inquiry);
  rank_findings(assessment, run, cases);
  return assessment;
}

Assessment assess(const Dimensions& dimensions, const Values& values, const Summary& summary) {
  return assess(dimensions, Digest::of(dimensions, values), summary, look_up_in(dimensions, values));
}

}  // namespace scout
