// Fits the table of derived metrics to one report.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "insight/activity.hpp"
#include "insight/hierarchy.hpp"
#include "insight/hierarchy_table.hpp"

namespace scout::insight {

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

/// `purposes`, and for the MPI calls that neither name nor role explains, what their values show.
std::vector<Purpose> purposes(const Dimensions& dimensions, const HierarchySums& sums);

}  // namespace scout::insight
