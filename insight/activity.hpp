// Which programming models a run uses.
#pragma once

#include <algorithm>

#include "model/purpose.hpp"
#include "patterns/registry.hpp"

namespace scout::insight {

/// Whether some call path ends in a region of that class.
inline bool uses(const Dimensions& dimensions, RegionClass region_class) {
  return std::ranges::any_of(dimensions.tree, [&](const CallPath& path) {
    return dimensions.regions[path.region].region_class == region_class;
  });
}

/// Whether a process's other threads count as idle while they have no call open. POSIX threads are not expected to
/// run all the time.
inline bool has_idle_threads(const Dimensions& dimensions) {
  return uses(dimensions, RegionClass::openmp) && !uses(dimensions, RegionClass::pthread);
}

}  // namespace scout::insight
