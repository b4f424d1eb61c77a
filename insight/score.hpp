// How large the trace of a run would be, going by its Score-P profile.
#pragma once

#include <cstdint>
#include <vector>

#include "model/filter.hpp"
#include "scout/report.hpp"

namespace scout {

struct RegionScore {
  enum class Fate : std::uint8_t {
    kept,
    filtered,  ///< by the filter that was given
    proposed,  ///< for filtering: it is short, frequent, and leads to no MPI call or thread
  };

  RegionId region;
  double bytes = 0;
  double visits = 0;
  double seconds = 0;  ///< with callees
  Fate fate = Fate::kept;
};

struct TraceSize {
  double bytes = 0;                    ///< of all event files
  double largest_process = 0;          ///< its part of them
  std::uint64_t memory_mebibytes = 0;  ///< the SCOREP_TOTAL_MEMORY with which no process has to flush
};

struct Score {
  TraceSize unfiltered;
  TraceSize filtered;
  TraceSize proposed;                ///< with both the filter and the proposal
  std::vector<RegionScore> regions;  ///< the visited ones, by falling size
};

/// The metrics whose values `score` reads.
bool is_needed_for_score(const MetricDefinition& metric);

/// Errs on the large side. Throws an `Error` if the profile does not count visits.
Score score(const Report& profile, const Filter& filter);

}  // namespace scout
