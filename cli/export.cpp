// `scout export`: a part of a trace with what the analysis finds in it, for Perfetto's viewer.
#include <fmt/core.h>

#include "analyzer/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/logs.hpp"
#include "io/output.hpp"
#include "io/trace_events/writer.hpp"

namespace scout::cli {

ExitStatus export_command(const ExportArguments& arguments) {
  Draft draft(arguments.output, Format::trace_events);  // a name that is taken is an error before the analysis
  Options options = arguments.options;
  options.draws_functions = true;
  options.statistics = options.root_causes = false;
  convert_leftover_logs(arguments.experiment);
  const LocalAnalysis analysis = analyze_on_threads(arguments.experiment, options, 0);
  if (!analysis.views.is_whole) {
    throw Error(
        fmt::format("that is more than a viewer can open: the trace has {} in {}. Choose a part with --from and --to, "
                    "or with --ranks",
                    format_count(analysis.summary.events, "event"),
                    format_seconds(analysis.summary.end - analysis.summary.begin)),
        ExitStatus::usage);
  }
  const std::uint64_t slices = write_trace_events(draft.path(), *analysis.dimensions, analysis.views);
  draft.publish();
  fmt::print("Wrote {} to {}\n", format_count(slices, "slice"), printable(arguments.output.string()));
  if (!analysis.summary.is_partial()) return ExitStatus::success;
  fmt::print(stderr, "scout: the result is partial: {}\n", analysis.summary.why_partial());
  return ExitStatus::partial;
}

}  // namespace scout::cli
