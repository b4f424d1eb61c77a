// A run as the findings see it: its sums by call path, whoever wrote its report.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "insight/activity.hpp"
#include "insight/findings.hpp"

namespace scout::insight {

struct Run {
  Run(const Dimensions& dimensions, const Digest& digest, const Summary& summary);

  /// Where the report has one of our metrics, if it does.
  [[nodiscard]] std::optional<std::size_t> id_of(Metric metric) const { return ids[index(metric)]; }
  [[nodiscard]] std::span<const PathValue> sums(Metric metric) const;
  [[nodiscard]] double sum(Metric metric, PathId path) const;
  [[nodiscard]] double total(Metric metric) const;
  /// Whether the root causes of that waiting are known.
  [[nodiscard]] bool explains(const Pattern& waiting) const;
  [[nodiscard]] double ranks() const { return static_cast<double>(dimensions.system.processes.size()); }

  const Dimensions& dimensions;
  const Digest& digest;
  const Summary& summary;
  std::vector<std::optional<std::size_t>> ids;
  std::vector<Purpose> purposes;  ///< by path
  std::vector<double> busy;       ///< by path: the time that is not waiting
  double threads = 0;             ///< on CPUs, in all processes
  bool has_idle_threads = false;
  bool has_waits = false;
  bool has_causes = false;

  std::vector<TimeShare> time;
  double allocation = 0;
  double waiting = 0;
  /// The allocation without the start and end of MPI, which would hide the faults of a short trial run.
  double working_time = 0;
  /// The part of it that goes to waiting, MPI and the runtime of threads.
  double lost_time = 0;
};

std::optional<Efficiency> efficiency_of(const Run& run);
std::vector<Warning> warnings_of(const Run& run);

}  // namespace scout::insight
