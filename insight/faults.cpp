// Explains a fault that the replay has found: what is lost, in which waits, and which function is to blame.
#include <numeric>
#include <set>

#include "insight/devices.hpp"
#include "insight/names.hpp"

namespace scout::insight {
namespace {

double sum_over(std::span<const PathId> paths, std::span<const double> values) {
  double sum = 0;
  for (const PathId path : paths) sum += values[path];
  return sum;
}

/// The loss is the waiting that its call paths cause.
void charge_delays(Candidate& candidate, const Accounting& run, std::vector<Metric> costs) {
  candidate.seconds = sum_over(candidate.paths, sum_by_path(run, costs));
  candidate.costs = std::move(costs);
  add_caused_waiting(candidate, run);
}

/// The replay does not tell which function is late. It is the one with the largest weight. Returns false if none has
/// any.
bool blame_function(Candidate& candidate, const Accounting& run, std::vector<double> by_path, auto is_suspect) {
  const CallTree& tree = run.dimensions.tree;
  std::vector<double> by_region(run.dimensions.regions.size());
  std::vector<PathId> functions;  // of which the paths are details
  for (PathId path{0}; path < tree.size(); ++path) {
    const bool is_part = is_detail(run.dimensions.region_of(path)) && tree[path].parent.valid();
    functions.push_back(is_part ? functions[tree[path].parent] : path);
    if (run.purposes[path].category != Category::computation || !is_suspect(path)) by_path[path] = 0;
    by_region[tree[functions[path]].region] += by_path[path];
  }
  const RegionId function{std::ranges::max_element(by_region) - by_region.begin()};
  if (!(by_region[function] > 0)) return false;
  candidate.paths.clear();
  for (PathId path{0}; path < tree.size(); ++path) {
    if (tree[functions[path]].region == function && by_path[path] > 0) candidate.paths.push_back(path);
  }
  candidate.place = functions[std::ranges::max(candidate.paths, {}, [&](PathId path) { return by_path[path]; })];
  return true;
}

/// A thread that waits in a barrier while another runs a task there has no delay to blame. Returns false unless that is
/// most of the loss.
bool blame_tasks(Candidate& candidate, const Accounting& run) {
  const CallTree& tree = run.dimensions.tree;
  const std::vector<PathId>& barriers = candidate.fault->paths;
  double waiting = 0;
  for (const PathId barrier : barriers)
    waiting += run.at(Metric::omp_ibarrier_wait, barrier) + run.at(Metric::omp_ebarrier_wait, barrier);
  const double idling = sum_over(barriers, run.activity);
  const auto is_in_barrier = [&](PathId path) {
    while (path.valid() && !std::ranges::binary_search(barriers, path)) path = tree[path].parent;
    return path.valid();
  };
  if (idling <= waiting || !blame_function(candidate, run, run.activity, is_in_barrier)) return false;
  candidate.seconds = idling + waiting;
  return true;
}

/// One function names the late work. If that is not most of it, the rest counts too, as it does in the gain.
bool blame_late_threads(Candidate& candidate, const Accounting& run, const std::vector<Metric>& metrics) {
  const CallTree& tree = run.dimensions.tree;
  std::vector<bool> is_in_region(tree.size());
  for (PathId path : candidate.fault->paths) {
    while (tree[path].parent.valid() && run.dimensions.region_of(path).kind != RegionKind::parallel_region)
      path = tree[path].parent;
    is_in_region[path] = true;
  }
  const std::vector<double> costs = sum_by_path(run, metrics);
  std::vector<PathId> all;
  for (PathId path{0}; path < tree.size(); ++path) {
    if (run.is_kernel(path) || (tree[path].parent.valid() && is_in_region[tree[path].parent]))
      is_in_region[path] = true;  // a kernel has no call path to tell
    if (is_in_region[path] && costs[path] > 0 && run.purposes[path].category == Category::computation)
      all.push_back(path);
  }
  if (!blame_function(candidate, run, costs, [&](PathId path) { return is_in_region[path]; })) return false;
  if (sum_over(candidate.paths, costs) < 0.75 * sum_over(all, costs)) candidate.paths = std::move(all);
  charge_delays(candidate, run, metrics);
  return true;
}

/// The loss is the waiting in its own call paths, or else that of some patterns anywhere.
void charge_waits(Candidate& candidate, const Accounting& run, bool (Pattern::*is_its_own)() const = nullptr) {
  constexpr std::size_t most_waits = 3;
  const std::set<PathId> paths(candidate.paths.begin(), candidate.paths.end());
  for (const Pattern& pattern : waiting_patterns()) {
    for (const auto [path, seconds] : run.by_path(pattern.metric.id)) {
      if (is_its_own != nullptr ? !(pattern.*is_its_own)() : !paths.contains(path)) continue;
      const Wait wait = wait_at(run, pattern, path);
      candidate.seconds += wait.seconds;
      if (wait.seconds > 0) candidate.waits.push_back(wait);
    }
  }
  keep_largest(candidate.waits, most_waits, &Wait::seconds);
}

/// In a stripped program, the call that waits for its turn tells nothing. The work that it waits for may have a name.
void name_by_work(Candidate& chain, const Accounting& run) {
  const PathId caller = named_caller(run.dimensions, chain.place);
  const PathId work =
      caller.valid() && is_unnamed(run.dimensions.region_of(caller)) ? most_awaited_work(run) : PathId();
  if (work.valid() && !is_unnamed(run.dimensions.region_of(work))) chain.place = work;
}

void charge_preemption(Candidate& candidate, const Accounting& run) {
  candidate.costs = {Metric::off_cpu_preempted};
  candidate.paths.clear();
  for (const auto [path, seconds] : run.by_path(Metric::off_cpu_preempted)) {
    if (run.purposes[path].category == Category::startup) continue;
    candidate.paths.push_back(path);
    candidate.seconds += seconds;
  }
}

}  // namespace

PathId most_awaited_work(const Accounting& run) {
  const std::vector<double> costs = sum_by_path(run, DelayCosts(run).of_ranks);
  Candidate work;
  blame_function(work, run, costs, [](PathId) { return true; });
  return sum_over(work.paths, costs) > std::reduce(costs.begin(), costs.end()) / 3 ? work.place : PathId();
}

Candidate explain_fault(const Accounting& run, const Fault& fault) {
  using enum FindingKind;
  Candidate candidate{.kind = fault.kind, .place = fault.place, .paths = fault.paths, .costs = {}, .fault = &fault};
  if (is_of_devices(fault.kind)) return explain_device_fault(candidate, run), candidate;
  const DelayCosts delays(run);
  const auto is_own = [&](PathId path) { return std::ranges::binary_search(fault.paths, path); };
  const bool is_in_work = run.purposes[fault.place].category == Category::computation;
  switch (fault.kind) {
    case serial_chain:
      if (!is_in_work) {
        name_by_work(candidate, run);
        break;
      }
      [[fallthrough]];
    case moving_load: blame_function(candidate, run, sum_by_path(run, delays.of_ranks), is_own); [[fallthrough]];
    case late_ranks:
    case uneven_decomposition: charge_delays(candidate, run, delays.of_ranks); return candidate;
    case slow_ranks:
      fault.ranks.empty() ? charge_preemption(candidate, run) : charge_delays(candidate, run, delays.of_ranks);
      return candidate;
    case serial_code: charge_delays(candidate, run, delays.of_idle_time); return candidate;
    case late_threads:
      if (blame_tasks(candidate, run) || blame_late_threads(candidate, run, delays.of_threads)) return candidate;
      break;
    case no_progress: charge_waits(candidate, run, &Pattern::is_for_progress); return candidate;
    case needless_sync: candidate.seconds = sum_over(fault.paths, run.activity); break;
    case waiting: break;
    default:
      for (const PathId path : fault.paths) {
        const bool is_region = fault.kind == thread_overhead && run.purposes[path].category == Category::computation;
        candidate.seconds += is_region ? run.at(Metric::omp_management, path) : run.activity[path];
      }
      return candidate;
  }
  charge_waits(candidate, run);
  return candidate;
}

}  // namespace scout::insight
