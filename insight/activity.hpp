// What the time of a region is spent on, and which metrics are waiting.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "scout/metrics.hpp"
#include "scout/report.hpp"

namespace scout::insight {

enum class Activity : std::uint8_t { computation, startup, mpi, file_io, threads, accelerator, measurement };

constexpr bool is_mpi(Activity activity) {
  return activity == Activity::startup || activity == Activity::mpi || activity == Activity::file_io;
}

struct Purpose {
  Activity activity = Activity::computation;
  std::string_view time = "comp";  ///< the innermost metric of the derived hierarchy that holds the time
  std::string_view visits = {};    ///< the one that counts the calls, if any
};

/// By path.
std::vector<Purpose> purposes(const Dimensions& dimensions);

/// Whether some call path ends in a region of that class.
bool uses(const Dimensions& dimensions, RegionClass region_class);

/// Whether a process's other threads count as idle while they have no call open. POSIX threads are not expected to
/// run all the time.
bool has_idle_threads(const Dimensions& dimensions);

struct WaitingMetric {
  Metric metric;
  std::string_view name;  ///< as it reads in a sentence
};

/// No two of them overlap.
std::span<const WaitingMetric> waiting_metrics();

}  // namespace scout::insight
