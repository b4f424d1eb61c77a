// `scout diff`: what changed between two runs.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"

namespace scout::cli {

ExitStatus diff_command(const DiffArguments& arguments) {
  const Comparison comparison = compare(
      {load_measurement(arguments.before, is_needed_for_loads), load_measurement(arguments.after, is_needed_for_loads)},
      arguments.is_weak ? Scaling::weak : Scaling::strong);
  fmt::print("{}", arguments.json ? comparison_json(comparison) : comparison_screen(comparison));
  return comparison.is_partial ? ExitStatus::partial : ExitStatus::success;
}

}  // namespace scout::cli
