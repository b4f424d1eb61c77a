#include "cli/measurement.hpp"

#include "cli/logs.hpp"
#include "io/otf2/archive.hpp"
#include "scout/analysis.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

Measurement load_experiment(const fs::path& experiment, const MetricFilter& wanted) {
  const fs::path anchor = find_anchor(experiment);
  if (std::optional<Measurement> stored = stored_measurement(anchor, wanted)) return std::move(*stored);
  Analysis analysis = analyze(anchor);
  return {{},
          {*analysis.dimensions, std::move(analysis.values)},
          std::move(analysis.summary),
          read_samples(anchor.parent_path())};
}

}  // namespace

Measurement load_measurement(const fs::path& run, const MetricFilter& wanted) {
  convert_leftover_logs(run);
  Measurement measurement = has_trace(run) ? load_experiment(run, wanted) : read_measurement(find_report(run), wanted);
  measurement.name = printable(run.string());
  return measurement;
}

}  // namespace scout::cli
