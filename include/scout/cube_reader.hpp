// Reads reports in the CUBE4 format: ours, Scalasca's and Score-P's, compressed or not, of either byte order.
#pragma once

#include <filesystem>
#include <functional>

#include "scout/report.hpp"

namespace scout {

using MetricFilter = std::function<bool(const MetricDefinition&)>;

/// The report that a user means by `path`: that file, or the most telling report of an experiment directory. Throws an
/// `Error` that says how to get one.
std::filesystem::path find_report(const std::filesystem::path& path);

/// The metrics that `wanted` turns down are defined, but have no cells. Metrics that cannot be added up (minima, maxima
/// and formulas) are left out. Values are as stored, so mind `is_inclusive`. Throws an `Error` that names the damage.
Report read_cube(const std::filesystem::path& file, const MetricFilter& wanted = {});

}  // namespace scout
