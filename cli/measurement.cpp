#include "cli/measurement.hpp"

#include "cli/logs.hpp"
#include "insight/focused_samples.hpp"
#include "io/otf2/archive.hpp"
#include "scout/analysis.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

Measurement load_experiment(const fs::path& experiment, const MetricFilter& wanted, const Focus& focus) {
  const fs::path anchor = find_anchor(experiment);
  std::optional<Measurement> stored = stored_measurement(anchor, wanted);
  if (stored && stored->summary.shows(focus)) return std::move(*stored);
  stored.reset();
  Analysis analysis = analyze(anchor, {.focus = focus});
  Measurement run{{},
                  {*analysis.dimensions, std::move(analysis.values)},
                  std::move(analysis.summary),
                  read_samples(anchor.parent_path())};
  keep_samples_in_focus(run);
  return run;
}

}  // namespace

Measurement load_measurement(const fs::path& run, const MetricFilter& wanted, const Focus& focus) {
  convert_leftover_logs(run);
  Measurement measurement =
      has_trace(run) ? load_experiment(run, wanted, focus) : read_measurement(find_report(run), wanted);
  measurement.name = printable(run.string());
  return measurement;
}

Measurement load_as_asked(const fs::path& run, const MetricFilter& wanted, const Focus& focus) {
  Measurement measurement = load_measurement(run, wanted, focus);
  if (!focus.options().empty() || focus.ignores_switch) require_focus(measurement, focus, "the command line");
  return measurement;
}

}  // namespace scout::cli
