// Which functions a measurement should leave out, and how large a trace would be, going by its Score-P profile.
#pragma once

#include "model/filter.hpp"
#include "scout/report.hpp"

namespace scout {

struct RegionCalls {
  /// Whether it is worth filtering, by the limits of the caller.
  [[nodiscard]] bool is_short_and_frequent(double longest_visit, double least_visits) const {
    return is_optional && visits >= least_visits && seconds < longest_visit * visits;
  }

  RegionId region;
  double visits = 0;
  double seconds = 0;  ///< with callees
  /// A filter can exclude it, and none of its call paths leads to MPI or to threads, which would lose their place.
  bool is_optional = false;
};

/// By region, and without visits. `seconds` is by path, and inclusive of callees.
std::vector<RegionCalls> calls_by_region(const Dimensions& dimensions, const std::vector<double>& seconds);

struct RegionScore : RegionCalls {
  enum class Filtering : std::uint8_t {
    kept,
    filtered,  ///< by the filter that was given
    proposed,  ///< for filtering: it is short, frequent, and leads to no MPI call or thread
  };

  double bytes = 0;
  Filtering filtering = Filtering::kept;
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
  std::string proposal;              ///< the text of a filter
};

/// The metrics whose values `score` reads.
bool is_needed_for_score(const MetricDefinition& metric);

/// Errs on the large side. Throws an `Error` if the profile does not count visits.
Score score(const Report& profile, const Filter& filter);

}  // namespace scout
