// Signs that the measurement has changed the run.
#include <fmt/core.h>

#include "insight/findings.hpp"
#include "insight/score.hpp"

namespace scout {
namespace {

std::optional<Warning> buffer_flushes(const Accounting& run) {
  double seconds = 0;
  double count = 0;
  for (PathId path{0}; path < run.activity.size(); ++path) {
    if (run.dimensions.region_of(path).name != "TRACE BUFFER FLUSH") continue;
    seconds += run.activity[path];
    count += run.at(Metric::visits, path);
  }
  if (seconds <= 0) return std::nullopt;
  return Warning{
      "buffer_flushes",
      fmt::format("The measurement paused {} to write its buffers, for {} in all, which can make others wait.",
                  format_count(static_cast<std::uint64_t>(std::llround(count)), "time"), format_seconds(seconds)),
      "Record again with a larger SCOREP_TOTAL_MEMORY, or with fewer functions.", ""};
}

std::optional<Warning> tiny_functions(const Accounting& run) {
  constexpr double recording_a_call = 1e-7;  // seconds: two readings of the clock, and two records
  constexpr double tiny = 1e-6;
  constexpr double many = 1e4;
  constexpr double noticeable = 0.02;

  const CallTree& tree = run.dimensions.tree;
  std::vector<RegionCalls> calls = calls_by_region(run.dimensions, with_callees(run.activity, tree));
  for (const auto [path, visits] : run.by_path(Metric::visits)) {
    calls[tree[path].region].visits += visits;
    if (run.purposes[path].time != "comp" || run.dimensions.region_of(path).paradigm == "sampling")
      calls[tree[path].region].is_optional = false;
  }
  std::erase_if(calls, [](const RegionCalls& of) { return !of.is_short_and_frequent(tiny, many); });
  std::ranges::stable_sort(calls, std::greater(), &RegionCalls::visits);
  double count = 0;
  std::vector<RegionId> regions;
  for (const RegionCalls& of : calls) {
    count += of.visits;
    regions.push_back(of.region);
  }
  if (calls.empty() || count * recording_a_call <= noticeable * run.working_time) return std::nullopt;

  std::string names = quoted_name(run.dimensions.regions[calls[0].region].name);
  if (calls.size() > 1) names += " and " + format_count(calls.size() - 1, "other function");
  return Warning{"tiny_functions",
                 fmt::format("{} ran {} times for under 1 µs each, so recording the calls distorts the times.", names,
                             format_count(static_cast<std::uint64_t>(std::llround(count)), "")),
                 "Record again with SCOREP_FILTERING_FILE set to a file that holds the filter.",
                 filter_excluding(run.dimensions.regions, regions)};
}

std::optional<Warning> gpu_runtime(const Accounting& run) {
  double seconds = 0;
  for (PathId path{0}; path < run.activity.size(); ++path)
    seconds += run.dimensions.region_of(path).name == "[GPU runtime]" ? run.activity[path] : 0;
  if (seconds <= 0.01 * run.working_time) return std::nullopt;
  return Warning{
      "gpu_runtime",
      fmt::format("{} of the time is in a GPU's runtime, and is more likely waiting for the device than work. "
                  "`scout run` does not see kernels and copies.",
                  format_percent(seconds / run.working_time)),
      "Build the program with Score-P's support for that runtime, and record it again.", ""};
}

}  // namespace

std::vector<Warning> warnings_of(const Accounting& run) {
  std::vector<Warning> warnings;
  for (const auto check : {buffer_flushes, tiny_functions, gpu_runtime}) {
    if (std::optional<Warning> warning = check(run)) warnings.push_back(std::move(*warning));
  }
  return warnings;
}

}  // namespace scout
