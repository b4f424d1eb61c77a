// Writes reports in the CUBE4 format. Rows are dense, so any number of writers can fill in their own columns at once.
#pragma once

#include <filesystem>
#include <vector>

#include "scout/report.hpp"

namespace scout {

/// By metric, the call paths that have a value on some location, in ascending order.
struct StoredPaths {
  static StoredPaths of(const Dimensions& dimensions, const Values& values);
  void merge(const StoredPaths& other);

  std::vector<std::vector<PathId>> paths;
};

/// Writes a whole report whose values are all zero, with room for the stored paths.
void write_cube_frame(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored);

/// Fills in the values of a range of locations. No other writer's location may lie between two of them.
void write_cube_values(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored,
                       const Values& values);

/// Both steps, for a single writer.
void write_cube(const std::filesystem::path& file, const Dimensions& dimensions, const Values& values);

}  // namespace scout
