// One fault can slow down any number of functions. What they have in common is the ranks on which they are late.
#include <cmath>
#include <numeric>

#include "analyzer/diagnose/parts.hpp"
#include "model/sparse_sums.hpp"

namespace scout {
namespace {

/// Calls `visit(PathId, Ticks)` for the computation of one of this worker's ranks.
void for_each_work(const Evidence& evidence, const TracedProcess& process, auto visit) {
  const Slice<PathInfo>& paths = process.master().paths;
  const Slice<Ticks>& times = evidence.times[process.rank];
  for (std::size_t path = 0; path < paths.size(); ++path) {
    if (paths[path].is_computation && times[path] > 0) visit(paths[path].path, times[path]);
  }
}

/// The time of every rank in some call paths.
std::vector<Ticks> time_by_rank(const Evidence& evidence, auto includes) {
  std::vector<Ticks> own;
  for (const TracedProcess& process : evidence.run.trace.processes) {
    Ticks& sum = own.emplace_back();
    for_each_work(evidence, process, [&](PathId path, Ticks ticks) { sum += includes(path) ? ticks : 0; });
  }
  return evidence.run.context.exchange.all_reduce(std::move(own), concatenate);
}

/// The function in which some rank is furthest above the mean, of those that are in no group yet.
std::optional<RegionId> most_uneven(const Evidence& evidence, const WorkGroups& groups,
                                    std::span<const RegionId> tried) {
  constexpr double negligible = 0.002;  // of the run time
  const CallPaths& paths = *evidence.run.trace.paths;
  std::vector<Tally> by_region(evidence.run.context.definitions.regions.size() + paths.created_regions.size());
  SparseSums<Ticks> own(by_region.size());
  for (const TracedProcess& process : evidence.run.trace.processes) {
    for_each_work(evidence, process, [&](PathId path, Ticks ticks) {
      if (groups.of_path[path] == 0) own.add(paths.tree[path].region, ticks);
    });
    own.drain([&](std::uint32_t region, Ticks ticks) { by_region[region].add(ticks); });
  }
  by_region = evidence.run.context.exchange.all_reduce(std::move(by_region), merge_each);
  for (const RegionId region : tried) by_region[region] = {};
  const auto excess = [&](const Tally& of) { return of.largest() - of.sum() / evidence.ranks; };
  const auto worst = std::ranges::max_element(by_region, {}, excess);
  if (worst == by_region.end() || !(excess(*worst) > negligible * evidence.run.window())) return std::nullopt;
  return RegionId{worst - by_region.begin()};
}

/// Where ranks have different roles, the work of the others is in functions that the late ones never call.
bool have_other_roles(const Evidence& evidence, const LateRanks& late, auto is_of_others) {
  const std::vector<Ticks> times = time_by_rank(evidence, is_of_others);
  const auto busy =
      std::ranges::count_if(times, [&](Ticks time) { return static_cast<double>(time) > 0.02 * late.time; });
  return static_cast<double>(busy) >= 0.9 * (evidence.ranks - late.count);
}

void add_group(const Evidence& evidence, WorkGroups& groups, RegionId function) {
  const CallTree& tree = evidence.run.trace.paths->tree;
  const auto is_free = [&](PathId path) { return groups.of_path[path] == 0; };
  const auto is_function = [&](PathId path) { return is_free(path) && tree[path].region == function; };
  const LateRanks late(time_by_rank(evidence, is_function));
  if (!late.are_beyond_noise()) return;
  const Definitions& definitions = evidence.run.context.definitions;
  const double second = definitions.ticks_per_second;
  const bool is_sampled = function < definitions.regions.size() && definitions.regions[function].paradigm == "sampling";
  if (is_sampled && is_chance_of_samples((late.time - late.others_time) / second,
                                         (late.time + late.others_time) / second, evidence.ranks))
    return;

  const std::vector<LateAndOthers> times = compare_ranks(evidence, late);
  const auto is_of_others = [&](PathId path) { return is_free(path) && times[path].late == 0; };
  const bool takes_others = have_other_roles(evidence, late, is_of_others);
  const double excess = late.time >= 2 * late.others_time ? 1 : late.time / late.others_time - 1;
  const double least_factor = 1 + std::max(0.05, excess / 4);
  for (PathId path{0}; path < tree.size(); ++path) {
    // A path that is far longer on yet other ranks has a fault of its own.
    const double lead = evidence.at(Quantity::activity, path).largest() - times[path].others;
    const bool is_late_too =
        is_free(path) && times[path].late > least_factor * times[path].others && times[path].excess() >= 0.4 * lead;
    if (is_function(path) || is_late_too || (takes_others && is_of_others(path) && times[path].others > 0))
      groups.of_path[path] = static_cast<std::uint8_t>(groups.count);
  }
  ++groups.count;
}

}  // namespace

// A rank is late from 40% of the way between the mean and the slowest; or from 20%, if that is far outside the usual
// scatter.
LateRanks::LateRanks(std::span<const Ticks> times) {
  std::vector<double> values(times.begin(), times.end());
  const auto ranks = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / ranks;
  const double lead = std::ranges::max(values) - mean;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  const double median = *middle;
  for (double& value : values) value = std::abs(value - median);
  std::ranges::nth_element(values, middle);
  const double outlying = std::max(1.1 * median, median + 10 * *middle);
  const double least = std::clamp(outlying, mean + 0.2 * lead, mean + 0.4 * lead);

  for (const Ticks ticks : times) {
    const auto value = static_cast<double>(ticks);
    includes.push_back(value > mean && value >= least);
    count += includes.back() ? 1 : 0;
    (includes.back() ? time : others_time) += value;
  }
  time /= std::max(count, 1.0);
  others_time /= std::max(ranks - count, 1.0);
}

bool is_chance_of_samples(double excess, double sampled, double ranks) {
  return excess < std::sqrt(std::max(sampled, 0.0) * sample_seconds) * (1 + std::sqrt(2 * std::log(ranks)));
}

std::vector<LateAndOthers> compare_ranks(const Evidence& evidence, const LateRanks& late) {
  std::vector<Tally> of_late(evidence.run.trace.path_count());
  for (const TracedProcess& process : evidence.run.trace.processes) {
    if (late.includes[process.rank])
      for_each_work(evidence, process, [&](PathId path, Ticks ticks) { of_late[path].add(ticks); });
  }
  of_late = evidence.run.context.exchange.all_reduce(std::move(of_late), merge_each);
  std::vector<LateAndOthers> times(of_late.size());
  for (const auto& [quantity, path, all] : evidence.of(Quantity::activity)) {
    if (evidence.purposes[path].category != Category::computation) continue;
    const double own = of_late[path].sum();
    times[path] = {own / std::max(late.count, 1.0), (all.sum() - own) / std::max(evidence.ranks - late.count, 1.0)};
  }
  return times;
}

WorkGroups group_work(const Evidence& evidence) {
  constexpr std::size_t most_tries = 6;
  WorkGroups groups;
  for (const Purpose& purpose : evidence.purposes)
    groups.of_path.push_back(purpose.category == Category::computation ? 0 : WorkGroups::none);
  for (std::vector<RegionId> tried; groups.count < WorkGroups::none && tried.size() < most_tries;) {
    const std::optional<RegionId> function = most_uneven(evidence, groups, tried);
    if (!function) break;
    add_group(evidence, groups, tried.emplace_back(*function));
  }
  return groups;
}

}  // namespace scout
