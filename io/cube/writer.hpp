// Writes reports in the CUBE4 format, with any number of writers at once.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "scout/report.hpp"

namespace scout {

/// What a report has to store, by metric.
struct StoredPaths {
  static StoredPaths of(const Dimensions& dimensions, const Values& values);
  void merge(const StoredPaths& other);

  std::vector<std::vector<PathId>> paths;  ///< that have a value on some location, in ascending order
  std::vector<std::uint64_t> cells;        ///< how many values there are
};

/// How the writers of one report work together. All call these functions in the same order.
struct CubeWriters {
  std::uint32_t self;
  std::uint32_t count;
  /// Sends each cell to the writer of its call path, and returns those that come here.
  std::function<Cells(const Cells&, const std::function<std::uint32_t(PathId)>& writer_of)> deal;
  /// The sizes of all writers, in their order.
  std::function<std::vector<std::uint64_t>(std::uint64_t own)> sizes;
};

/// Each writer has the values of a range of locations, and `stored` is that of all. The file must be there, and empty.
void write_cube_part(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored,
                     const Values& values, const CubeWriters& writers);

/// For a single writer.
void write_cube(const std::filesystem::path& file, const Dimensions& dimensions, const Values& values);

}  // namespace scout
