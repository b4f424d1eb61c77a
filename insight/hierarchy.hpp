// The derived report, trace.cubex: one tree of metrics that splits the time by what it was spent on.
#pragma once

#include <functional>

#include "scout/report.hpp"

namespace scout {

/// Gives a report from elsewhere the form of an analysis: a profile gets separate metrics for the bytes of collectives,
/// and a report that is derived already loses its derived metrics and its idle time.
void normalise(Report& report);

/// All that the derived values of one location need to know of the others.
struct HierarchySums {
  struct Path {
    double computation = 0;
    double activity = 0;  ///< see accounting.hpp
    double critical_path = 0;
    std::uint32_t visitors = 0;
    std::uint32_t indicators = 0;  ///< a bit for each metric that can tell what an unknown MPI call does
  };

  static HierarchySums of(const Dimensions& dimensions, const Values& values);
  void merge(const HierarchySums& other);

  std::vector<Path> paths;
};

/// In tree order, and all exclusive of callees. Metrics that the hierarchy does not know, such as hardware counters,
/// follow it.
std::vector<MetricDefinition> derived_metrics(const Dimensions& dimensions);

/// Gets the index of a derived metric, a call path, and its values on a range of locations.
using RowReceiver = std::function<void(std::size_t metric, PathId path, std::span<const double> row)>;

/// Streams the derived values of `count` locations from `first` on, by ascending path. They must be whole processes,
/// and hold all cells of `values`. Most rows of zeros are left out.
void derive_rows(const Dimensions& dimensions, const Values& values, const HierarchySums& sums, LocationId first,
                 std::size_t count, const RowReceiver& receive);

/// All of the above, for a whole normalised report.
Report derive_hierarchy(const Dimensions& dimensions, const Values& values);

}  // namespace scout
