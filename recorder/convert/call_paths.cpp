#include "call_paths.hpp"

namespace scout::recorder {

RegionId CallPaths::add(Region region) {
  const auto [known, is_new] = region_ids_.try_emplace(std::move(region), regions_.size());
  if (is_new) regions_.push_back(&known->first);
  return known->second;
}

PathId CallPaths::child(PathId parent, RegionId region) {
  // A function that seems to call itself is as often a part that the compiler split off, or another without a name.
  if (parent.valid() && this->region(parent).name == regions_[region]->name) return parent;
  const auto [path, is_new] = path_ids_.try_emplace({parent, region}, paths_.size());
  if (is_new) paths_.push_back({parent, region, depth(parent) + 1});
  return path->second;
}

PathId CallPaths::graft(PathId base, PathId path) {
  for (std::uint32_t step = 1; step <= depth(path); ++step) base = child(base, paths_[at_depth(path, step)].region);
  return base;
}

PathId CallPaths::common(PathId one, PathId other) const {
  while (one != other) depth(one) >= depth(other) ? one = paths_[one].parent : other = paths_[other].parent;
  return one;
}

PathId CallPaths::at_depth(PathId path, std::uint32_t depth) const {
  while (this->depth(path) > depth) path = paths_[path].parent;
  return path;
}

bool CallPaths::precedes(PathId one, PathId other) const {
  const PathId shared = common(one, other);
  if (shared == one || shared == other) return shared != other;
  return region(at_depth(one, depth(shared) + 1)) < region(at_depth(other, depth(shared) + 1));
}

}  // namespace scout::recorder
