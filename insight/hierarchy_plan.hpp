// The table of all derived metrics, and the part of it that fits one report.
#pragma once

#include <unordered_map>

#include "insight/accounting.hpp"
#include "insight/hierarchy.hpp"

namespace scout::insight {

enum class Rule : std::uint8_t {
  copy,        ///< of the metric of the same name
  sum,         ///< of the children
  time_of,     ///< the call paths whose `Purpose` names it or a metric below it
  visits_of,   ///< likewise
  difference,  ///< of two metrics of the input
  computed,    ///< by a formula of its own
};

/// What must be in a run for a metric, and those below it, to be shown.
enum class Needs : std::uint8_t { nothing, mpi, openmp, pthread, use, system, peers, devices };

struct HierarchyRow {
  unsigned depth = 0;
  std::string_view name;
  std::string_view display_name;
  Rule rule = Rule::copy;
  std::string description = {};  ///< a copy keeps that of its source
  Needs needs = Needs::nothing;
  std::string_view minuend = {};
  std::string_view subtrahend = {};
};

/// In tree order. It includes the waits and the delay costs of all patterns in the registry.
std::span<const HierarchyRow> hierarchy_table();

/// The derived metrics that the report has data for, in tree order.
class HierarchyPlan {
 public:
  /// A derived metric gets the values of an input metric, times a factor.
  struct Term {
    std::size_t output = 0;
    std::size_t input = 0;
    double factor = 1;
  };

  explicit HierarchyPlan(const Dimensions& dimensions);

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  std::vector<MetricDefinition> metrics;
  std::vector<Rule> rules;  ///< by metric
  std::vector<Term> terms;

 private:
  void add_hierarchy(const Dimensions& dimensions);
  void add_others(const Dimensions& dimensions);
  void add_term(const Dimensions& dimensions, std::string_view output, std::string_view input, double factor);

  std::unordered_map<std::string_view, std::size_t> ids_;
};

}  // namespace scout::insight
