// `scout diff`: what changed between two runs.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"

namespace scout::cli {

ExitStatus diff_command(const DiffArguments& arguments) {
  Measurement before = load_measurement(arguments.before, is_needed_for_loads);
  Measurement after = load_measurement(arguments.after, is_needed_for_loads);
  if (has_hidden_waits(before) != has_hidden_waits(after))
    forget_hidden_waits(has_hidden_waits(before) ? before : after);
  const Comparison comparison =
      compare({std::move(before), std::move(after)}, arguments.is_weak ? Scaling::weak : Scaling::strong);
  fmt::print("{}", arguments.json ? comparison_json(comparison) : comparison_screen(comparison));
  return comparison.is_partial ? ExitStatus::partial : ExitStatus::success;
}

}  // namespace scout::cli
