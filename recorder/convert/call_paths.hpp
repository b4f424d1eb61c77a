// The call paths of one log. Within a parallel region or a task, they start afresh at that.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <vector>

#include "regions.hpp"
#include "scout/ids.hpp"

namespace scout::recorder {

/// An invalid path is the parent of all roots.
class CallPaths {
 public:
  struct Path {
    PathId parent;
    RegionId region;
    std::uint32_t depth;  ///< 1 for a root
  };

  RegionId add(Region region);
  PathId child(PathId parent, RegionId region);
  PathId child(PathId parent, Region region) { return child(parent, add(std::move(region))); }
  /// `path` again, below `base`.
  PathId graft(PathId base, PathId path);

  /// The innermost that is, or is above, both.
  [[nodiscard]] PathId common(PathId one, PathId other) const;
  /// The path above it that has that depth, or else itself.
  [[nodiscard]] PathId at_depth(PathId path, std::uint32_t depth) const;
  /// Whether it comes first in a walk of the tree.
  [[nodiscard]] bool precedes(PathId one, PathId other) const;

  [[nodiscard]] PathId parent(PathId path) const { return path.valid() ? paths_[path].parent : path; }
  [[nodiscard]] std::uint32_t depth(PathId path) const { return path.valid() ? paths_[path].depth : 0; }
  [[nodiscard]] const Path& operator[](PathId path) const { return paths_[path]; }
  [[nodiscard]] const Region& region(PathId path) const { return *regions_[paths_[path].region]; }

 private:
  std::map<Region, RegionId> region_ids_;
  std::vector<const Region*> regions_;
  std::vector<Path> paths_;
  boost::unordered_flat_map<std::pair<PathId, RegionId>, PathId> path_ids_;
};

}  // namespace scout::recorder
