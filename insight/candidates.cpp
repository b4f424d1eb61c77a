#include "insight/candidates.hpp"

#include <algorithm>
#include <unordered_map>

namespace scout::insight {
namespace {

using Candidates = std::vector<Candidate>;

/// All call paths of a function make one candidate.
void add_losses(Candidates& candidates, const Accounting& run, FindingKind kind, auto loss_of,
                const std::vector<Metric>& costs = {}) {
  constexpr std::size_t most = 8;
  constexpr double negligible = 0.001;  // of the working time
  const CallTree& tree = run.dimensions.tree;
  std::unordered_map<RegionId, std::size_t> of_region;
  for (PathId path{0}; path < tree.size(); ++path) {
    const double loss = loss_of(path);
    const Category category = run.purposes[path].category;
    if (!(loss > 0) || category == Category::startup || category == Category::measurement) continue;
    const std::size_t index = of_region.emplace(tree[path].region, candidates.size()).first->second;
    if (index == candidates.size()) candidates.push_back({kind, path, {}, 0, costs});
    Candidate& candidate = candidates[index];
    candidate.seconds += loss;
    candidate.paths.push_back(path);
    if (loss > loss_of(candidate.place)) candidate.place = path;
  }
  std::erase_if(candidates, [&](const Candidate& each) { return each.seconds < negligible * run.working_time; });
  keep_largest(candidates, most, &Candidate::seconds);
}

/// The loss is the sum of some metrics.
void add_costs(Candidates& candidates, const Accounting& run, FindingKind kind, const std::vector<Metric>& costs) {
  if (std::ranges::all_of(costs, [&](Metric metric) { return run.by_path(metric).empty(); })) return;
  const std::vector<double> losses = sum_by_path(run, costs);
  const auto loss_of = [&](PathId path) { return losses[path]; };
  add_losses(candidates, run, kind, loss_of, costs);
}

/// Whether findings name the delays behind a pattern's waiting. For a lock, it says more to name the lock.
bool is_explained_by_delays(const Accounting& run, const Pattern& pattern) {
  return run.has_causes && pattern.family != Family::lock && run.id_of(describe(pattern.traced_as).delays.short_term) &&
         (pattern.classic == Classic::traced || run.has_hidden_waits);
}

void add_delay_costs(Candidates& candidates, const Accounting& run) {
  const DelayCosts costs(run);
  add_costs(candidates, run, FindingKind::late_ranks, costs.of_ranks);
  add_costs(candidates, run, FindingKind::late_threads, costs.of_threads);
  add_costs(candidates, run, FindingKind::serial_code, costs.of_idle_time);
}

/// For a report without delay costs.
void add_estimates(Candidates& candidates, const Accounting& run) {
  const std::vector<ReportSums::PathTime>& times = run.sums.times;
  const auto computes = [&](PathId path) { return run.purposes[path].category == Category::computation; };
  // Uneven work that is made up for elsewhere costs nothing, so it cannot cost more than all the waiting.
  const double at_most = run.has_waits ? run.waiting : run.lost_time;
  add_losses(candidates, run, FindingKind::imbalance, [&](PathId path) {
    return computes(path) ? std::min(times[path].maximum * run.hosts_of(path) - times[path].sum, at_most) : 0;
  });
  add_losses(candidates, run, FindingKind::serial_code, [&](PathId path) {
    return computes(path) && !times[path].is_threaded ? times[path].sum * run.workers_per_rank : 0;
  });
}

/// Patterns can share their delay costs, as explicit and implicit OpenMP barriers do. The call path tells them apart.
/// A hidden wait takes the costs of the wait that it prolongs, which may be far the longer.
const Pattern& pattern_at(const Accounting& run, const WaitSite& site) {
  const auto time_in = [&](const Pattern& pattern) { return run.at(pattern.metric.id, site.path); };
  const Pattern& longest = *std::ranges::max_element(waiting_patterns(), {}, time_in);
  if (describe(site.kind).is_hidden() && time_in(describe(site.kind)) < time_in(longest) / 10) return longest;
  for (const Pattern& other : waiting_patterns()) {
    if (other.traced_as == site.kind && other.id != site.kind && time_in(other) > 0) return other;
  }
  return describe(site.kind);
}

WaitChain worst_site(const Accounting& run, WaitKind kind) {
  PathValue worst;
  for (const Pattern& pattern : waiting_patterns()) {
    if (pattern.traced_as != kind) continue;
    for (const PathValue& entry : run.by_path(pattern.metric.id)) worst = entry.value > worst.value ? entry : worst;
  }
  return worst.path.valid() ? WaitChain{{kind, worst.path}} : WaitChain();
}

}  // namespace

// The long-term costs of waiting among threads have started on another rank, unless locks cause more of it.
DelayCosts::DelayCosts(const Accounting& run) {
  double lock_lead = 0;
  for (const Pattern& pattern : waiting_patterns()) {
    if (pattern.family == Family::lock) lock_lead += run.total(pattern.metric.id);
    if (!pattern.is_among_threads()) lock_lead -= run.total(pattern.metric.id);
  }
  for (const Pattern& pattern : traced_patterns()) {
    if (!is_explained_by_delays(run, pattern)) continue;
    auto& short_term = !pattern.is_among_threads() ? of_ranks : pattern.has_metric() ? of_threads : of_idle_time;
    short_term.push_back(pattern.delays.short_term);
    (&short_term == &of_threads && lock_lead > 0 ? of_threads : of_ranks).push_back(pattern.delays.long_term());
  }
}

std::vector<double> sum_by_path(const Accounting& run, std::span<const Metric> metrics) {
  std::vector<double> sums(run.activity.size());
  for (const Metric metric : metrics) {
    for (const auto [path, seconds] : run.by_path(metric)) sums[path] += seconds;
  }
  return sums;
}

Wait wait_at(const Accounting& run, const Pattern& pattern, PathId path) {
  return {pattern.metric.id, std::string(pattern.name), {path, {}}, run.at(pattern.metric.id, path)};
}

void add_caused_waiting(Candidate& candidate, const Accounting& run) {
  std::erase_if(candidate.costs, [&](Metric cost) {
    return std::ranges::none_of(candidate.paths, [&](PathId path) { return run.at(cost, path) > 0; });
  });
  if (candidate.kind == FindingKind::serial_code) return;
  const auto chains = heaviest_chains(run.summary.cause_links, candidate.paths);
  for (const Pattern& pattern : traced_patterns()) {
    if (!candidate.has(pattern.delays.short_term) && !candidate.has(pattern.delays.long_term())) continue;
    const WaitChain& chain = chains.at(index(pattern.id));
    CausedWaiting& caused = candidate.caused.emplace_back(CausedWaiting{&pattern, {}, !chain.empty()});
    if (!pattern.has_metric()) continue;
    for (const WaitSite& site : chain.empty() ? worst_site(run, pattern.id) : chain) {
      if (describe(site.kind).has_metric()) caused.chain.push_back(wait_at(run, pattern_at(run, site), site.path));
    }
  }
}

std::vector<Candidate> find_candidates(const Accounting& run) {
  using enum FindingKind;
  if (!(run.working_time > 0)) return {};
  Candidates candidates;
  run.has_causes ? add_delay_costs(candidates, run) : add_estimates(candidates, run);
  for (const Pattern& pattern : waiting_patterns()) {
    if (!is_explained_by_delays(run, pattern) && !pattern.is_for_devices())
      add_costs(candidates, run, waiting, {pattern.metric.id});
  }
  const auto activity_in = [&run](Category category) {
    return [&run, category](PathId path) { return run.purposes[path].category == category ? run.activity[path] : 0; };
  };
  add_losses(candidates, run, communication, activity_in(Category::mpi));
  add_losses(candidates, run, file_io, activity_in(Category::file_io));
  add_losses(candidates, run, thread_overhead, activity_in(Category::threads));
  add_costs(candidates, run, thread_overhead, {Metric::omp_management});

  for (Candidate& candidate : candidates) add_caused_waiting(candidate, run);
  return candidates;
}

std::vector<Wait> worst_waits(const Accounting& run) {
  constexpr std::size_t most = 5;
  std::vector<Wait> waits;
  for (const Pattern& pattern : waiting_patterns()) {
    for (const auto [path, seconds] : run.by_path(pattern.metric.id)) {
      if (seconds <= (waits.size() == most ? waits.back().seconds : 0)) continue;
      waits.push_back(wait_at(run, pattern, path));
      keep_largest(waits, most, &Wait::seconds);
    }
  }
  return waits;
}

}  // namespace scout::insight
