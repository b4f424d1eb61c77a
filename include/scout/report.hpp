// The report model: a value for each metric, call path and location.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scout/call_tree.hpp"
#include "scout/column.hpp"
#include "scout/ids.hpp"
#include "scout/region.hpp"
#include "scout/system.hpp"

namespace scout {

struct MetricDefinition {
  std::string name;  ///< unique
  std::string display_name;
  std::string unit;  ///< "sec", "occ", "bytes", or that of a hardware counter
  std::string description;
  std::optional<std::size_t> parent;  ///< a parent's values include those of its children
  bool is_integer = false;
  bool is_inclusive = false;  ///< whether the value of a call path includes those of its callees
};

/// The three axes of a report.
struct Dimensions {
  std::map<std::string, std::string> attributes;
  std::vector<MetricDefinition> metrics;
  std::vector<Region> regions;
  CallTree tree;
  System system;

  [[nodiscard]] std::optional<std::size_t> find_metric(std::string_view name) const;
  [[nodiscard]] const Region& region_of(PathId path) const { return regions[tree[path].region]; }
  /// The names of a path's regions, outermost first.
  [[nodiscard]] std::vector<std::string> names_of(PathId path) const;
};

struct Cell {
  PathId path;
  LocationId location;
  double value = 0;
};

/// The values of one metric that are not zero, in any order: at most one cell for each path and location.
using Cells = Column<Cell>;

/// By metric. In a parallel analysis, each worker has the cells of its own locations.
using Values = std::vector<Cells>;

struct Report {
  Dimensions dimensions;
  Values values;
};

/// Adds up the cells that have the same path and location, and drops zeros. The rest is sorted by location, then path.
void merge_duplicates(Cells& cells);

/// The values of an inclusive metric, less those of the callees.
Cells to_exclusive(const Cells& inclusive, const CallTree& tree);

}  // namespace scout
