// `scout check`: holds a run against a baseline and against rules.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "io/output.hpp"

namespace scout::cli {
namespace {

std::vector<Check> make_checks(const CheckArguments& arguments) {
  if (!arguments.baseline && !arguments.rules) {
    throw Error("there is nothing to check: give --baseline FILE, --rules FILE or both", ExitStatus::usage);
  }
  // The files come first, so that a slip in them does not wait for an analysis.
  const auto baseline = arguments.baseline ? std::optional(read_baseline(*arguments.baseline)) : std::nullopt;
  const auto budgets = arguments.rules ? read_rules(*arguments.rules) : std::vector<Budget>();
  Measurement run = load_measurement(arguments.run, budgets.empty() ? is_needed_for_loads : MetricFilter());
  require_complete(run);

  std::vector<Check> checks = budgets.empty() ? std::vector<Check>() : check_budgets(run, budgets);
  if (!baseline) return checks;
  if (!baseline->has_hidden_waits) forget_hidden_waits(run);
  const std::vector<Check> first = check_baseline(run, *baseline, arguments.tolerance);
  checks.insert(checks.begin(), first.begin(), first.end());
  return checks;
}

void write_junit(const CheckArguments& arguments, std::string_view text) {
  const std::array inputs{arguments.run, arguments.baseline.value_or(""), arguments.rules.value_or("")};
  if (!arguments.junit.empty()) write_file(arguments.junit, text, Format::junit, inputs);
}

}  // namespace

void fail_junit(const CheckArguments& arguments, const std::string& reason) {
  write_junit(arguments, error_junit(arguments.run, reason));
}

ExitStatus check_command(const CheckArguments& arguments) {
  fail_junit(arguments, "the check did not finish");  // stays if it is killed
  std::vector<Check> checks;
  try {
    checks = make_checks(arguments);
  } catch (const std::exception& error) {
    fail_junit(arguments, error.what());
    throw;
  }
  fmt::print("{}", checks_screen(checks));
  write_junit(arguments, checks_junit(arguments.run, checks));
  return std::ranges::all_of(checks, &Check::has_passed) ? ExitStatus::success : ExitStatus::regression;
}

}  // namespace scout::cli
