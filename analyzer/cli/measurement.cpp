#include "analyzer/cli/measurement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/cli/run_parts.hpp"
#include "scout/analysis.hpp"
#include "scout/archive.hpp"
#include "scout/hierarchy.hpp"
#include "scout/stored_summary.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

/// The remains of a trace count too: a profile beside them must not stand in for it.
bool has_trace(const fs::path& run) {
  const auto is_part = [](const fs::path& file) { return file.extension() == ".otf2" || file.filename() == "traces"; };
  std::error_code unreadable;
  return run.extension() == ".otf2" || std::any_of(fs::directory_iterator(run, unreadable), {}, is_part);
}

Measurement read_measurement(const fs::path& file, const MetricFilter& wanted) {
  Measurement run{{}, read_cube(file, wanted), {}, read_samples(file.parent_path())};
  normalise(run.report);
  if (!run.report.dimensions.find_metric("time")) {
    throw Error(fmt::format("cannot use {}: it has no metric named time", file.string()));
  }
  run.summary = stored_summary(run.report.dimensions);
  return run;
}

Measurement load_experiment(const fs::path& experiment, const MetricFilter& wanted) {
  const fs::path anchor = find_anchor(experiment);
  const fs::path report = anchor.parent_path() / "scout.cubex";
  std::error_code missing;
  const bool is_recent = fs::last_write_time(report, missing) >= fs::last_write_time(anchor) && !missing;
  // Beside an anchor that is named, there may be the report of another.
  if (is_recent && fs::is_directory(experiment)) {
    Measurement run = read_measurement(report, wanted);
    if (run.summary.events > 0) return run;
  }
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
