// One pass over the waits of a worker, for all that the views tell of them.
#pragma once

#include "analyzer/views/device_chains.hpp"

namespace scout::views {

class WaitSurvey {
 public:
  WaitSurvey(const Context& context, const LocalTrace& trace, const Waits& waits);

  /// This worker's part of how long each rank waits for each other.
  [[nodiscard]] PairSums& pairs() { return pairs_; }

  // All workers call these together, and get the same.

  /// Worst first.
  [[nodiscard]] std::vector<SingleWait> worst() const;
  /// Waits that are likely to show a finding, which is not known yet: the worst of each call path, and the worst for
  /// each of the ranks that wait least themselves.
  [[nodiscard]] std::vector<SingleWait> examples() const;

 private:
  void consider(const Thread& thread, const SyncPoint& point, Rank cause);

  const Context& context_;
  DeviceChains devices_;
  PairSums pairs_;
  std::vector<SingleWait> listed_;
  Ticks shortest_listed_ = 0;
  std::vector<SingleWait> by_path_;
  std::vector<SingleWait> by_cause_;                      ///< by rank
  std::vector<std::pair<Ticks, std::uint32_t>> waiting_;  ///< for other ranks, of each of this worker's
};

}  // namespace scout::views
