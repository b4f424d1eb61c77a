// `scout check`: holds a run against a baseline and against rules.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/measurement.hpp"
#include "io/output.hpp"

namespace scout::cli {
namespace {

/// A run, as each focus shows it.
class FocusedRuns {
 public:
  FocusedRuns(const std::filesystem::path& run, MetricFilter wanted) : run_(run), wanted_(std::move(wanted)) {}

  /// Makes checks with `check(Measurement&)`, and names them after the part that they judge.
  std::vector<Check> judge(const Focus& focus, const std::string& asker, auto check) {
    Measurement& run = with(focus, asker);
    std::vector<Check> checks = check(run);
    for (Check& each : checks) {
      if (run.summary.part) each.name += " in " + part_name(run.summary.focus, run.summary.is_switched());
    }
    return checks;
  }

 private:
  Measurement& with(const Focus& focus, const std::string& asker) {
    const auto known = std::ranges::find_if(runs_, [&](const Measurement& run) { return run.summary.shows(focus); });
    if (known != runs_.end()) return *known;
    try {
      runs_.push_back(load_measurement(run_, wanted_, focus));
    } catch (const Error& error) {
      if (error.status() != ExitStatus::usage) throw;
      throw Error(fmt::format("{}: {}", asker, error.what()), error.status());  // its focus selects nothing
    }
    Measurement& run = runs_.back();
    require_complete(run);
    require_focus(run, focus, asker);
    return run;
  }

  const std::filesystem::path& run_;
  MetricFilter wanted_;
  std::vector<Measurement> runs_;
};

/// A baseline is of one part of its runs, and options cannot change that.
void require_same_focus(const CheckArguments& arguments, const Baseline& baseline) {
  const Focus& given = arguments.focus;
  const bool has_other_options = !given.options().empty() && given.options() != baseline.focus.options();
  if (!has_other_options && (!given.ignores_switch || baseline.focus.ignores_switch)) return;
  throw Error(fmt::format("the baseline is of {}. For another part, give the options to scout baseline",
                          part_name(baseline.focus, !baseline.focus.ignores_switch)),
              ExitStatus::usage);
}

std::vector<Check> make_checks(const CheckArguments& arguments) {
  if (!arguments.baseline && !arguments.rules) {
    throw Error("there is nothing to check: give --baseline FILE, --rules FILE or both", ExitStatus::usage);
  }
  // The files come first, so that a slip in them does not wait for an analysis.
  const auto baseline = arguments.baseline ? std::optional(read_baseline(*arguments.baseline)) : std::nullopt;
  if (baseline) require_same_focus(arguments, *baseline);
  std::vector<Budget> budgets = arguments.rules ? read_rules(*arguments.rules) : std::vector<Budget>();
  for (Budget& budget : budgets) {
    if (budget.focus.options().empty()) budget.focus = arguments.focus;
    budget.focus.ignores_switch = arguments.focus.ignores_switch;
  }
  FocusedRuns runs(arguments.run, budgets.empty() ? is_needed_for_loads : MetricFilter());

  std::vector<Check> checks;
  for (auto begin = budgets.begin(), end = begin; begin != budgets.end(); begin = end) {
    while (end != budgets.end() && end->focus.options() == begin->focus.options()) ++end;
    const auto check = [&](const Measurement& run) { return check_budgets(run, {begin, end}); };
    std::ranges::move(runs.judge(begin->focus, begin->origin, check), std::back_inserter(checks));
  }
  if (!baseline) return checks;
  const std::vector<Check> first = runs.judge(baseline->focus, "the baseline", [&](Measurement& run) {
    if (!baseline->has_hidden_waits) forget_hidden_waits(run);
    return check_baseline(run, *baseline, arguments.tolerance);
  });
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
