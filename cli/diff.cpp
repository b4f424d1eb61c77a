// `scout diff`: what changed between two runs.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "insight/comparison.hpp"

namespace scout::cli {

ExitStatus diff_command(const DiffArguments& arguments) {
  std::array runs{load_measurement(arguments.before, is_outlined), load_measurement(arguments.after, is_outlined)};
  // Sampled functions in one run only would all look new.
  if (runs[0].samples.paths.empty() || runs[1].samples.paths.empty()) runs[0].samples = runs[1].samples = {};
  Comparison comparison = compare(outline_of(runs[0], Grain::call_paths), outline_of(runs[1], Grain::call_paths),
                                  arguments.is_weak ? Scaling::weak : Scaling::strong);

  ExitStatus status = ExitStatus::success;
  for (const Measurement& run : runs) {
    const Summary& summary = run.summary;
    if (!summary.skipped.empty()) {
      comparison.notes.push_back(
          fmt::format("The analysis of {} skipped {}.", run.name, fmt::join(summary.skipped, ", ")));
    }
    if (const std::string reason = why_partial(run); !reason.empty()) {
      comparison.notes.insert(comparison.notes.begin(), fmt::format("{} is PARTIAL: {}.", run.name, reason));
      status = ExitStatus::partial;
    }
  }
  fmt::print("{}", arguments.json ? comparison_json(comparison) : comparison_screen(comparison));
  return status;
}

}  // namespace scout::cli
