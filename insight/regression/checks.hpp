// Regression checks: a run against a baseline of earlier runs, and against budgets. What would let a check pass by
// accident throws an `Error` instead.
#pragma once

#include "insight/regression/comparison.hpp"
#include "model/units.hpp"

namespace scout {

/// A quantity over several runs.
template <class T>
struct Noisy {
  T mean{};
  T deviation{};  ///< the sample's standard deviation
};

struct Baseline {
  std::string program;
  std::size_t ranks = 0;
  std::size_t threads = 0;
  std::size_t runs = 0;
  bool has_hidden_waits = false;
  Noisy<double> run_time;
  Noisy<double> waiting;
  std::map<std::string, Noisy<Load>> functions = {};  ///< the heaviest
  Focus focus = {.ignores_switch = true};             ///< it follows the switch only if the runs had one
  Provenance provenance = {};                         ///< of the first run
};

/// A bound on a metric.
struct Budget {
  struct Bound : Measure {
    std::string text;  ///< as written
  };

  std::string origin;  ///< such as "rules.toml:12"
  std::string name;    ///< may be empty
  std::string metric;
  std::string under;  ///< empty for the whole run
  std::optional<Bound> min;
  std::optional<Bound> max;
  Focus focus = {};
};

struct Check {
  std::string group;  ///< "baseline" or "rules"
  std::string name;   ///< the same in every run
  bool has_passed = false;
  std::string result = {};              ///< the value and its limit
  std::vector<Change> causes = {};      ///< of a failure
  std::vector<Change> waits = {};       ///< where a failure shows
  NameTree tree = {};                   ///< of their call paths
  std::vector<std::string> notes = {};  ///< how the run was made otherwise than the baseline's
};

/// Throws unless the run is whole and fully analysed.
void require_complete(const Measurement& run);

/// Throws unless the run shows that part. `asker` is who wants it.
void require_focus(const Measurement& run, const Focus& focus, std::string_view asker);

/// From loads by function.
Baseline learn_baseline(std::span<const RunLoads> runs);
/// By how many seconds a run may exceed the mean of the run time or of the waiting. `tolerance` is a share of the run
/// time that is never a regression; by default it shrinks as the baseline has more runs.
double allowance(const Baseline& baseline, const Noisy<double>& quantity, std::optional<double> tolerance = {});

/// One check of the run time, and one of the waiting.
std::vector<Check> check_baseline(const Measurement& run, const Baseline& baseline, std::optional<double> tolerance);
/// One check for each budget.
std::vector<Check> check_budgets(const Measurement& run, std::span<const Budget> budgets);

}  // namespace scout
