// The call paths of a run.
#pragma once

#include <cstddef>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

struct CallPath {
  PathId parent;  ///< not valid for a root
  RegionId region;
};

/// By path id. A parent comes before its children, and siblings are ordered by id. There may be several roots, and
/// 100,000 levels: walk it with a loop, never by recursion.
using CallTree = std::vector<CallPath>;

/// Each path, then the subtree of each of its children.
std::vector<PathId> depth_first(const CallTree& tree);

/// Each root, then its expansion: all children of a path, then the expansion of each.
std::vector<PathId> siblings_first(const CallTree& tree);

}  // namespace scout
