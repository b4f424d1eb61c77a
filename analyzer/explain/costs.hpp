// Sums of delay costs. They belong to the causes, which may be any worker's.
#pragma once

#include "analyzer/share.hpp"

namespace scout {

class Costs {
 public:
  void add(Metric metric, PathId path, LocationId location, double ticks) {
    cells_[{index(metric), path, location}] += Fixed(ticks);
  }
  void link(PathId from, bool from_is_wait, PathId to, WaitKind kind, double ticks) {
    links_[std::uint64_t{from} << 32 | std::uint64_t{to} << 8 | index(kind) << 1 | (from_is_wait ? 1 : 0)] +=
        Fixed(ticks);
  }

  /// Brings the sums to the workers of their locations. The first worker gets the strongest links of all.
  std::vector<CauseLink> settle(const Context& context, Share& share) &&;

 private:
  boost::unordered_flat_map<CellKey, Fixed> cells_;
  boost::unordered_flat_map<std::uint64_t, Fixed> links_;
};

}  // namespace scout
