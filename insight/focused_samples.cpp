#include "insight/focused_samples.hpp"

namespace scout {

Samples samples_in_focus(Samples samples, const Dimensions& dimensions, const ReportSums& sums,
                         const Summary& summary) {
  constexpr double almost_all = 0.9;
  if (!summary.part || samples.paths.empty()) return samples;
  NameTree names;
  const auto name_paths = [&](const auto& paths, auto name_of) {
    std::vector<PathId> ids;
    ids.reserve(paths.size());
    for (const auto& path : paths)
      ids.push_back(names.child(path.parent.valid() ? ids[path.parent] : PathId(), name_of(path)));
    return ids;
  };
  const auto of_samples = name_paths(samples.paths, [](const Samples::Path& path) { return path.name; });
  const auto of_report =
      name_paths(dimensions.tree, [&](const CallPath& path) { return dimensions.regions[path.region].name; });

  std::vector<ReportSums::PathTime> whole(names.size());
  std::vector<ReportSums::PathTime> focused(names.size());
  for (const Samples::Time& time : samples.times) whole[of_samples[time.gap]].merge({time.seconds, time.seconds});
  for (std::size_t path = 0; path < of_report.size(); ++path) focused[of_report[path]].merge(sums.times[path]);
  const auto is_left_out = [&](const auto& row) {
    const PathId gap = of_samples[row.gap];
    return focused[gap].sum <= almost_all * whole[gap].sum || focused[gap].maximum <= almost_all * whole[gap].maximum;
  };
  std::erase_if(samples.counts, is_left_out);
  std::erase_if(samples.times, is_left_out);
  return samples;
}

void keep_samples_in_focus(Measurement& run) {
  if (!run.summary.part) return;
  const auto& [dimensions, values] = run.report;
  run.samples = samples_in_focus(std::move(run.samples), dimensions, ReportSums::of(dimensions, values), run.summary);
}

}  // namespace scout
