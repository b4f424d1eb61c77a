// Holds a run against budgets.
#include <fmt/format.h>

#include <numeric>

#include "insight/hierarchy.hpp"
#include "insight/lookup.hpp"
#include "insight/regression/checks.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

using BoundUnit = Measure::Unit;

[[noreturn]] void refuse_budget(const Budget& budget, const std::string& reason) {
  throw Error(fmt::format("{}: {}", budget.origin, reason), ExitStatus::usage);
}

/// By path: whether it lies under the functions of a budget, each of which is somewhere below the one before.
std::vector<bool> scope_of(const Budget& budget, const Dimensions& dimensions) {
  const CodePattern pattern(budget.under, dimensions.regions);
  std::vector<std::size_t> taken;
  std::vector<bool> scope;
  for (const auto [parent, region] : dimensions.tree) {
    taken.push_back(pattern.steps_at(parent.valid() ? taken[parent] : 0, region, dimensions.regions[region]));
    scope.push_back(taken.back() == pattern.steps());
  }
  if (std::ranges::count(scope, true) > 0) return scope;
  std::vector<std::pair<std::string, std::string>> known;
  for (const CallPath& path : dimensions.tree) {
    const std::string name = short_name(dimensions.regions[path.region].name);
    known.emplace_back(name, name);
  }
  refuse_budget(budget, fmt::format("the rule matches nothing: the run has no call path under `{}`{}", budget.under,
                                    suggestion(budget.under, known)));
}

/// A value that a budget can bound.
struct Quantity {
  enum class Kind : std::uint8_t { time, run_time, ratio, bytes, count };

  Kind kind{};
  std::optional<double> whole = {};  ///< of the run, if it is more than the sum of `by_path`
  std::vector<double> by_path = {};  ///< exclusive; empty for a quantity of the whole run
};

std::string format_value(double value, Quantity::Kind kind) {
  switch (kind) {
    case Quantity::Kind::ratio: return fmt::format("{:.3f}", value);
    case Quantity::Kind::bytes: return format_bytes(value);
    case Quantity::Kind::count: return fmt::format("{:.15g}", value);
    default: return format_seconds(value);
  }
}

void require_fitting_unit(const Budget& budget, const Budget::Bound& bound, Quantity::Kind kind) {
  const auto require = [&](bool fits, std::string_view wanted) {
    if (!fits) refuse_budget(budget, fmt::format("`{}` needs {}, not {}", budget.metric, wanted, bound.text));
  };
  const auto is = [&](auto... units) { return ((bound.unit == units) || ...); };
  switch (kind) {
    case Quantity::Kind::time:
      return require(is(BoundUnit::percent, BoundUnit::seconds) || (is(BoundUnit::none) && bound.value == 0),
                     R"(a share or a time, such as "5%" or "2.5 s")");
    case Quantity::Kind::run_time: return require(is(BoundUnit::seconds), R"(a time, such as "2.5 s")");
    case Quantity::Kind::ratio:
      return require(is(BoundUnit::none, BoundUnit::percent) && bound.value <= 1, "a ratio from 0 to 1, such as 0.8");
    case Quantity::Kind::bytes: return require(is(BoundUnit::none, BoundUnit::bytes), R"(a size, such as "10 MB")");
    case Quantity::Kind::count: return require(is(BoundUnit::none), "a plain number");
  }
}

std::string name_of_budget(const Budget& budget) {
  if (!budget.name.empty()) return budget.name;
  return budget.metric + (budget.under.empty() ? "" : fmt::format(" under `{}`", budget.under));
}

using Quantities = std::map<std::string, Quantity>;

Quantities quantities_of(const Accounting& run, const Values& values) {
  using enum Quantity::Kind;
  const Dimensions& dimensions = run.dimensions;
  const std::vector<double> zeros(dimensions.tree.size());
  Quantities quantities;
  std::vector<Quantity*> by_id;
  for (const MetricDefinition& metric : derived_metrics(dimensions)) {
    const Quantity::Kind kind = metric.unit == "sec" ? time : metric.unit == "bytes" ? bytes : count;
    by_id.push_back(&(quantities[metric.name] = {kind, {}, zeros}));
  }
  derive_rows(dimensions, values, HierarchySums::of(dimensions, values), LocationId{0},
              dimensions.system.locations.size(), [&](std::size_t metric, PathId path, std::span<const double> row) {
                by_id[metric]->by_path[path] += std::reduce(row.begin(), row.end());
              });

  if (run.has_waits) {
    const auto idle = quantities.find("omp_idle_threads");
    std::vector<double> by_path = idle == quantities.end() ? zeros : idle->second.by_path;
    for (const Pattern& waiting : waiting_patterns()) {
      for (const auto [path, seconds] : run.by_path(waiting.metric.id)) by_path[path] += seconds;
    }
    quantities["waiting"] = {time, run.waiting, std::move(by_path)};
  }

  if (const std::optional<Efficiency>& efficiency = run.efficiency) {
    const auto add = [&](const char* name, std::optional<double> value) {
      if (value) quantities[name] = {ratio, value};
    };
    add("parallel_efficiency", efficiency->overall.parallel);
    add("load_balance", efficiency->overall.load_balance);
    add("communication_efficiency", efficiency->overall.communication);
    add("serialisation_efficiency", efficiency->serialisation);
    add("transfer_efficiency", efficiency->transfer);
    if (const auto& device = efficiency->device) {
      add("device_parallel_efficiency", device->parallel);
      add("device_load_balance", device->load_balance);
      add("device_communication_efficiency", device->communication);
      add("device_orchestration_efficiency", device->orchestration);
    }
    if (efficiency->offload) add("offload_efficiency", efficiency->offload->parallel);
  }
  quantities["run_time"] = {run_time, run.sums.longest_master};
  return quantities;
}

double sum(const Quantity& quantity, const std::vector<bool>& scope) {
  double total = 0;
  for (std::size_t path = 0; path < quantity.by_path.size(); ++path) total += scope[path] ? quantity.by_path[path] : 0;
  return total;
}

const Quantity& quantity_of(const Budget& budget, const Quantities& quantities, const Accounting& run) {
  if (const auto found = quantities.find(budget.metric); found != quantities.end()) return found->second;
  if (std::ranges::count(metric_table(), budget.metric, &MetricRow::name) > 0 || budget.metric == "waiting") {
    refuse_budget(budget,
                  fmt::format("the rule matches nothing: `{}` {}", budget.metric,
                              run.has_waits ? "cannot occur in this run, or was not analysed" : "is not in a profile"));
  }
  std::vector<std::pair<std::string, std::string>> known;
  for (const auto& [name, quantity] : quantities) known.emplace_back(name, name);
  for (const MetricDefinition& metric : derived_metrics(run.dimensions)) {
    known.emplace_back(metric.display_name, metric.name);
  }
  refuse_budget(budget, fmt::format("the run has no metric `{}`{}", budget.metric, suggestion(budget.metric, known)));
}

/// A budget on what cannot happen there would hold for ever.
void require_possible(const Budget& budget, const Quantity& quantity, const std::vector<bool>& scope,
                      const Accounting& run) {
  if (budget.under.empty()) return;
  if (quantity.by_path.empty()) {
    refuse_budget(budget, fmt::format("`{}` is a figure of the whole run, and takes no `under`", budget.metric));
  }
  if (!budget.metric.starts_with("mpi") || sum(quantity, scope) != 0) return;
  for (PathId path{0}; path < scope.size(); ++path) {
    if (scope[path] && is_mpi(run.purposes[path].category)) return;
  }
  refuse_budget(budget, fmt::format("the rule matches nothing: there is no MPI call under `{}`", budget.under));
}

Change worst_place(const Quantity& quantity, const std::vector<bool>& scope, const Dimensions& dimensions,
                   NameTree& tree) {
  Change worst;
  for (PathId path{0}; path < scope.size(); ++path) {
    if (scope[path] && (!worst.path.valid() || quantity.by_path[path] > quantity.by_path[worst.path])) {
      worst.path = path;
    }
  }
  worst.title = "most";
  worst.details.push_back(format_value(quantity.by_path[worst.path], quantity.kind));
  worst.path = tree.add(names_below_program(dimensions, worst.path));
  return worst;
}

Check check_budget(const Budget& budget, const Quantities& quantities, const Accounting& run) {
  const Quantity& quantity = quantity_of(budget, quantities, run);
  const std::vector<bool> scope = scope_of(budget, run.dimensions);
  require_possible(budget, quantity, scope, run);
  const double value = budget.under.empty() && quantity.whole ? *quantity.whole : sum(quantity, scope);
  const double time = sum(quantities.at("time"), scope);

  Check check{"rules", name_of_budget(budget)};
  check.result = format_value(value, quantity.kind);
  if (quantity.kind == Quantity::Kind::time && time > 0) {
    check.result += fmt::format(", {} of {}", format_percent(value / time),
                                budget.under.empty() ? "the allocation" : "the time there");
  }
  const auto limit = [&](const Budget::Bound& bound, std::string_view word) {
    require_fitting_unit(budget, bound, quantity.kind);
    check.result += fmt::format("; at {} {}", word, bound.text);
    const bool is_share = bound.unit == BoundUnit::percent && quantity.kind == Quantity::Kind::time;
    return is_share ? bound.value * time : bound.value;
  };
  const double least = budget.min ? limit(*budget.min, "least") : -HUGE_VAL;
  const double most = budget.max ? limit(*budget.max, "most") : HUGE_VAL;
  if (least > most) refuse_budget(budget, "`min` is above `max`");
  check.has_passed = least <= value && value <= most;
  if (value > most && !quantity.by_path.empty()) {
    check.waits.push_back(worst_place(quantity, scope, run.dimensions, check.tree));
  }
  return check;
}

}  // namespace

std::vector<Check> check_budgets(const Measurement& run, std::span<const Budget> budgets) {
  const ReportSums sums = ReportSums::of(run.report.dimensions, run.report.values);
  const Accounting accounting(run.report.dimensions, sums, run.summary);
  const Quantities quantities = quantities_of(accounting, run.report.values);
  std::vector<Check> checks;
  for (const Budget& budget : budgets) checks.push_back(check_budget(budget, quantities, accounting));
  return checks;
}

}  // namespace scout
