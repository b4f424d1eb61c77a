// Signs that the measurement has changed the run.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "insight/exclusive_terms.hpp"
#include "insight/run.hpp"
#include "insight/wording.hpp"
#include "model/filter.hpp"

namespace scout::insight {
namespace {

std::optional<Warning> buffer_flushes(const Run& run) {
  double seconds = 0;
  double count = 0;
  for (PathId path{0}; path < run.busy.size(); ++path) {
    if (run.dimensions.region_of(path).name != "TRACE BUFFER FLUSH") continue;
    seconds += run.busy[path];
    count += run.sum(Metric::visits, path);
  }
  if (seconds <= 0) return std::nullopt;
  return Warning{
      "buffer_flushes",
      fmt::format("The measurement paused {} to write its buffers, for {} in all, which can make others wait.",
                  format_count(static_cast<std::uint64_t>(std::llround(count)), "time"), format_seconds(seconds)),
      "Record again with a larger SCOREP_TOTAL_MEMORY, or with fewer functions.", ""};
}

struct Calls {
  RegionId region;
  double count = 0;
  double seconds = 0;      ///< with callees
  bool is_needed = false;  ///< it is not the user's, or some call path leads through it to MPI or to threads
};

std::vector<Calls> calls_by_region(const Run& run) {
  const CallTree& tree = run.dimensions.tree;
  std::vector<double> foreign(tree.size());
  for (PathId path{0}; path < tree.size(); ++path) {
    const RegionClass region_class = run.dimensions.region_of(path).region_class;
    foreign[path] = region_class != RegionClass::user && region_class != RegionClass::internal ? 1 : 0;
  }
  foreign = with_callees(std::move(foreign), tree);
  const std::vector<double> seconds = sum_by_region(with_callees(run.busy, tree), run.dimensions);

  std::vector<Calls> calls(run.dimensions.regions.size());
  for (const auto [path, visits] : run.sums(Metric::visits)) {
    Calls& sum = calls[tree[path].region];
    const bool is_needed = sum.is_needed || !can_be_filtered(run.dimensions.region_of(path)) || foreign[path] > 0 ||
                           run.purposes[path].time != "comp";
    sum = {tree[path].region, sum.count + visits, seconds[tree[path].region], is_needed};
  }
  return calls;
}

std::optional<Warning> tiny_functions(const Run& run) {
  constexpr double recording_a_call = 1e-7;  // seconds: two readings of the clock, and two records
  constexpr double tiny = 1e-6;
  constexpr double many = 1e4;
  constexpr double noticeable = 0.02;

  std::vector<Calls> calls = calls_by_region(run);
  std::erase_if(calls, [](const Calls& of) { return of.is_needed || of.count < many || of.seconds > tiny * of.count; });
  std::ranges::stable_sort(calls, std::greater(), &Calls::count);
  double count = 0;
  std::vector<RegionId> regions;
  for (const Calls& of : calls) {
    count += of.count;
    regions.push_back(of.region);
  }
  if (calls.empty() || count * recording_a_call <= noticeable * run.working_time) return std::nullopt;

  std::string names = quoted_name(run.dimensions.regions[calls[0].region]);
  if (calls.size() > 1) names += " and " + format_count(calls.size() - 1, "other function");
  return Warning{"tiny_functions",
                 fmt::format("{} ran {} times for under 1 µs each, so recording the calls distorts the times.", names,
                             format_count(static_cast<std::uint64_t>(std::llround(count)), "")),
                 "Record again with SCOREP_FILTERING_FILE set to a file that holds the filter.",
                 filter_excluding(run.dimensions.regions, regions)};
}

}  // namespace

std::vector<Warning> warnings_of(const Run& run) {
  std::vector<Warning> warnings;
  for (const auto check : {buffer_flushes, tiny_functions}) {
    if (std::optional<Warning> warning = check(run)) warnings.push_back(std::move(*warning));
  }
  return warnings;
}

}  // namespace scout::insight
