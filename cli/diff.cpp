// `scout diff`: what changed between runs, and how a program scales.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"

namespace scout::cli {

ExitStatus diff_command(const DiffArguments& arguments) {
  if (arguments.runs.size() < 2) {
    throw Error("scout diff needs two runs or more. For the findings of one, use scout EXPERIMENT or scout examine",
                ExitStatus::usage);
  }
  const auto read = [&](std::size_t index, bool all_metrics) {
    return load_as_asked(arguments.runs[index], all_metrics ? MetricFilter() : is_needed_for_loads, arguments.focus);
  };
  const Comparison comparison =
      compare(arguments.runs.size(), read, arguments.is_weak ? Scaling::weak : Scaling::strong);
  const auto write = arguments.json ? comparison_json : arguments.runs.size() == 2 ? comparison_screen : series_screen;
  fmt::print("{}", write(comparison));
  return comparison.is_partial ? ExitStatus::partial : ExitStatus::success;
}

}  // namespace scout::cli
