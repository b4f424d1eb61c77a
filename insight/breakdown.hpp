// The derived metrics as the page's explorer shows them: exact by call path, and within a fixed size by location.
// A value here leaves out both its metric's children and its call path's callees. Most are then zero, and whatever a
// reader selects is a plain sum.
#pragma once

#include "insight/hierarchy.hpp"
#include "insight/sums.hpp"
#include "model/matrix_rows.hpp"

namespace scout {

/// Ranges of locations: each by itself, or whole ranks where they are too many.
struct LocationGroups {
  static LocationGroups of(const Dimensions& dimensions);

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t group_of(LocationId location) const;

  std::vector<LocationId> starts;  ///< and the end of the last
  std::uint32_t ranks_each = 1;
};

struct MetricAtPath {
  PathId path;
  std::uint32_t metric = 0;

  auto operator<=>(const MetricAtPath&) const = default;  // NOLINT(modernize-use-nullptr): a fault of clang-tidy 14
};

/// Sums over locations, in ascending order and without zeros.
struct Totals {
  struct Row {
    MetricAtPath at;
    double value = 0;
  };

  void merge(const Totals& other) { add_sorted(rows, other.rows, &Row::at); }
  /// For each row, its share of the absolute values of its metric.
  [[nodiscard]] std::vector<double> shares(std::size_t metrics) const;

  std::vector<Row> rows;
};

struct Breakdown {
  /// Chooses the totals that are kept by group.
  static Breakdown plan(const Dimensions& dimensions, Totals totals);
  /// All steps, for the values of all locations.
  static Breakdown of(const Dimensions& dimensions, const Values& values);

  std::vector<MetricDefinition> metrics;
  LocationGroups groups;
  Totals totals;
  /// The largest totals of each metric, in ascending order. Then, with no valid path, the rest of each that has more.
  std::vector<MetricAtPath> kept;
  MatrixRows<float> by_group;  ///< a row for each group, with a value for each of `kept`
};

/// One worker's part. All workers merge their `totals`, and then their `by_group` for the plan made of those.
class LocalBreakdown {
 public:
  /// The arguments are those of `derive_rows`.
  LocalBreakdown(const Dimensions& dimensions, const Values& values, const HierarchySums& sums, LocationId first,
                 std::size_t count);

  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] MatrixRows<float> by_group(const std::vector<MetricAtPath>& kept) const;

 private:
  std::size_t first_group_ = 0;
  std::size_t group_count_ = 0;
  Totals totals_;
  Column<float> by_total_;  ///< for each total, a value for each of this worker's groups
};

}  // namespace scout
