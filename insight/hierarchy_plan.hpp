// Fits the table of derived metrics to one report.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "insight/activity.hpp"
#include "insight/hierarchy_table.hpp"
#include "scout/report.hpp"

namespace scout::insight {

/// The derived metrics that the report has data for, in tree order.
class HierarchyPlan {
 public:
  HierarchyPlan(const Dimensions& dimensions, const std::vector<Purpose>& purposes);

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  std::vector<const HierarchyRow*> rows;
  std::vector<MetricDefinition> definitions;
};

/// `purposes`, and for the MPI calls that neither name nor role explains, what their values show.
std::vector<Purpose> purposes(const Report& report);

/// A profile has one metric for the bytes that any call sends, and one for those that it receives. This gives it the
/// four of an analysis.
void split_profile_bytes(Report& report, const std::vector<Purpose>& purposes);

}  // namespace scout::insight
