// Finds who is behind a loss, from its values by location.
#pragma once

#include <span>
#include <vector>

#include "insight/run.hpp"

namespace scout::insight {

struct Blame {
  std::vector<bool> is_blamed;  ///< by location
  /// Whether they are late because they have more to do there. Otherwise all have about the same, and take turns.
  bool is_steady = false;
  double own_time = 0;     ///< the mean of the blamed threads in the call paths
  double others_time = 0;  ///< and that of their peers
};

/// `cost` and `time` are by location. Without threads in the call paths, only masters are peers.
Blame blame(const Run& run, std::span<const double> cost, std::span<const double> time, bool is_threaded);

/// The locations that have at least a quarter of the largest value.
std::vector<bool> prominent(std::span<const double> values);

std::vector<RankRange> ranks_of(const System& system, const std::vector<bool>& locations);

}  // namespace scout::insight
