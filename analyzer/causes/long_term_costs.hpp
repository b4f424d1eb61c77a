// The backward sweep: how much later waiting each wait is responsible for.
#pragma once

#include "analyzer/causes/cause_intervals.hpp"
#include "analyzer/sweep/sweep.hpp"

namespace scout {

/// One for each point. All zeros, unless the point is a wait that others depend on or that depends on others.
struct Edge {
  double ratio;  ///< of the waiting time to all that explains it; 0 if nothing does
  Ticks time;
  LocationId cause;
  PointRange upstream;  ///< on the cause's thread
  WaitKind kind;
  bool is_message_wait;
  std::uint16_t idle_workers;  ///< that its waiting keeps idle
};

/// The waiting that is charged for each tick of the cause's delay, or of its own waiting. At most 1 for a message: it
/// cannot be later than its sender. A collective has no such limit.
inline double rate_of(WaitKind kind, double ratio) {
  return describe(kind).family == Family::message ? std::min(1.0, ratio) : ratio;
}

struct LongTermFactor {
  LocationId location;
  std::uint32_t point;
  /// With a kind: the long-term cost of that kind for each tick of the wait's delay. Without: the share of the wait
  /// that it passes on to a message.
  double factor;
  std::optional<WaitKind> kind;
};

/// Takes the edges, `active` of which are not zero, and gives each worker the results for its own waits.
void propagate_costs(const Context& context, Graph<Edge> edges, std::uint64_t active, DefectLog& defects,
                     const std::function<void(const LongTermFactor&)>& receive);

}  // namespace scout
