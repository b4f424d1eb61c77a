// The places that may deserve a finding, judged by their sums over all locations.
#pragma once

#include <vector>

#include "insight/run.hpp"

namespace scout::insight {

struct Suspect {
  FindingKind kind{};
  std::vector<PathId> paths;  ///< of one region, worst first
  double seconds = 0;
  /// The metrics that tell who is to blame: delay costs, or a kind of waiting. Without any, the time does.
  std::vector<Metric> costs;
};

/// The few that lose most, worst first.
std::vector<Suspect> find_suspects(const Run& run);

}  // namespace scout::insight
