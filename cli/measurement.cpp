#include "cli/measurement.hpp"

#include <fmt/core.h>

#include <optional>

#include "cli/logs.hpp"
#include "insight/hierarchy.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/otf2/archive.hpp"
#include "scout/analysis.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

Measurement read_measurement(const fs::path& file, const MetricFilter& wanted) {
  Measurement run{{}, read_cube(file, wanted), {}, read_samples(file.parent_path())};
  normalise(run.report);
  if (!run.report.dimensions.find_metric("time")) {
    throw Error(fmt::format("cannot use {}: it has no metric named time", file.string()));
  }
  run.summary = stored_summary(run.report.dimensions);
  return run;
}

/// The report beside an anchor, if it was made from the trace as that is now.
std::optional<Measurement> stored_measurement(const fs::path& anchor, const MetricFilter& wanted) {
  try {
    Measurement run = read_measurement(anchor.parent_path() / "scout.cubex", wanted);
    if (run.summary.fingerprint != fingerprint(anchor, read_definitions(anchor))) return std::nullopt;
    return run;
  } catch (const Error&) {
    return std::nullopt;  // if the trace is at fault, its analysis will say so
  }
}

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
