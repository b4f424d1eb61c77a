// `scout baseline`: learns from runs what is normal.
#include <fmt/core.h>

#include <set>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "insight/regression/circumstances.hpp"
#include "io/text/layout.hpp"

namespace scout::cli {

ExitStatus baseline_command(const BaselineArguments& arguments) {
  std::vector<RunLoads> loads;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& path : arguments.runs) {
    const Measurement run = load_as_asked(path, is_needed_for_loads, arguments.focus);
    if (!seen.insert(canonical(path)).second) {
      throw Error(fmt::format("{} is given twice, which would hide the noise", run.name), ExitStatus::usage);
    }
    require_complete(run);
    loads.push_back(loads_of(run, Grain::functions));
  }
  const Baseline baseline = learn_baseline(loads);
  write_baseline(arguments.output, baseline);

  const auto tell = [&](std::string_view label, const Noisy<double>& quantity) {
    const double allowed = allowance(baseline, quantity);
    fmt::print("{:10}{}; a check allows {} more, {} of the run time\n", label, format_seconds(quantity.mean),
               format_seconds(allowed), format_percent(allowed / baseline.run_time.mean));
  };
  if (!baseline.focus.options().empty() || !baseline.focus.ignores_switch) {
    fmt::print("Only {} counts.\n", part_name(baseline.focus, !baseline.focus.ignores_switch));
  }
  tell("Run time", baseline.run_time);
  tell("Waiting", baseline.waiting);
  for (const std::string& note : differing_circumstances_of(loads))
    fmt::print("{}", layout::wrapped("Note      ", note));
  fmt::print("\nWrote {} from {}.{}\n", printable(arguments.output.string()), format_count(baseline.runs, "run"),
             baseline.runs < 5 ? " It takes five to learn the noise well." : "");
  return ExitStatus::success;
}

}  // namespace scout::cli
