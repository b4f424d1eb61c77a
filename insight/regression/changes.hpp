// Ranks and words the differences between two lists of loads. Both the diff and the check explain themselves by it.
#pragma once

#include <span>
#include <vector>

#include "insight/comparison.hpp"

namespace scout::insight {

/// One call path or function in two runs. Where a run lacks it, the entry is empty.
struct Counterparts {
  Outline::Entry before;
  Outline::Entry after;
  Load noise;  ///< by how much each part may differ by chance
};

struct ChangeQuery {
  const NameTree& tree;
  std::span<const Counterparts> pairs;  ///< by path
  bool has_threads = false;
  bool only_growth = false;
  double least = 0;  ///< in seconds
  std::size_t most = 0;
};

/// Where the time without waiting differs, largest first.
std::vector<Change> changed_causes(const ChangeQuery& query);
/// Where the waiting differs, largest first.
std::vector<Change> changed_waits(const ChangeQuery& query);

}  // namespace scout::insight
