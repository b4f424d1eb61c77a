// The backward sweep: how much later waiting each wait is responsible for.
#pragma once

#include "analyzer/causes/cause_intervals.hpp"
#include "analyzer/causes/range_maxima.hpp"
#include "analyzer/sweep/sweep.hpp"

namespace scout {

/// One for each point of a thread, the last one first. All zeros, unless the point is a wait that others depend on or
/// that depends on others.
struct Edge {
  double ratio;  ///< of the waiting time to all that explains it; 0 if nothing does
  Ticks time;
  LocationId cause;
  PointRange upstream;       ///< among the edges of the cause's thread
  std::uint32_t downstream;  ///< how many edges have this one upstream; the sweep counts them
  WaitKind kind;
  bool wants_factors;
  std::uint16_t idle_workers;  ///< that its waiting keeps idle
};

/// The waiting that is charged for each tick of the cause's delay, or of its own waiting. At most 1 for a message: it
/// cannot be later than its sender. A collective has no such limit.
inline double rate_of(WaitKind kind, double ratio) {
  return describe(kind).family == Family::message ? std::min(1.0, ratio) : ratio;
}

/// What later waits mean for a worker's own.
struct LongTermFactors {
  /// The share of a wait that it passes on to a message.
  [[nodiscard]] double share_passed_on(LocationId location, std::uint32_t edge) const {
    return rates[first_edges[location] + edge];
  }

  std::vector<WaitKind> kinds;  ///< of the waiting that any wait is responsible for
  /// For each edge that wants them, a factor for each kind: its long-term cost for each tick of the wait's delay.
  ByLocation<Slice<double>> factors;
  ByLocation<std::size_t> first_edges;
  RangeMaxima rates{0};
};

/// `active` of the edges are not zero. None if no worker has any.
std::optional<LongTermFactors> propagate_costs(const Context& context, Graph<Edge> edges, std::uint64_t active,
                                               DefectLog& defects);

}  // namespace scout
