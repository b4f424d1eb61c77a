#include "sample_counter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace scout::recorder {

void SampleCounter::count_visit(PathId gap, Nanoseconds length) {
  Sum& sum = visits_[gap];
  ++sum.count;
  sum.seconds += static_cast<double>(length) * 1e-9;
}

void SampleCounter::count_sample(PathId gap, PathId function, std::uint64_t samples, Nanoseconds length) {
  if (!function.valid()) return;
  Sum& sum = functions_[{gap, function}];
  sum.count += samples;
  sum.seconds += static_cast<double>(samples) * static_cast<double>(length) * 1e-9;
}

void SampleCounter::end_rank(Rank rank) {
  for (const auto& [place, sampled] : functions_) {
    const auto [gap, function] = place;
    const Sum& visits = visits_[gap];
    const double share = static_cast<double>(sampled.count) / static_cast<double>(visits.count);
    const double excess = visits.count == 0 ? 0 : sampled.seconds - share * visits.seconds;
    samples_.counts.push_back({gap, rank, function, sampled.count, excess});
  }
  for (const auto& [gap, visits] : visits_) {
    if (visits.seconds >= samples_.period / 4) samples_.times.push_back({gap, rank, visits.seconds});
  }
  functions_.clear();
  visits_.clear();
}

Samples SampleCounter::finish(const CallPaths& paths) && {
  for (PathId path{0}; path < paths.size(); ++path) {
    const CallPaths::Region& place = paths.region(path);
    const std::string file = std::filesystem::path(place.file).filename();
    samples_.paths.push_back(
        {paths[path].parent, place.name, place.line == 0 ? "" : fmt::format("{}:{}", file, place.line)});
  }
  std::ranges::stable_sort(samples_.counts, {}, &Samples::Count::gap);
  std::ranges::stable_sort(samples_.times, {}, &Samples::Time::gap);
  return std::move(samples_);
}

}  // namespace scout::recorder
