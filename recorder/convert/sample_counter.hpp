// Counts the samples of a job by gap, rank and function.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "call_paths.hpp"
#include "model/samples.hpp"

namespace scout::recorder {

/// Takes the ranks one after the other.
class SampleCounter {
 public:
  void count_visit(PathId gap, Nanoseconds length);
  /// `length` is that of the visit in which the samples fell.
  void count_sample(PathId gap, PathId function, std::uint64_t samples, Nanoseconds length);
  void end_rank(Rank rank);
  [[nodiscard]] Samples finish(const CallPaths& paths) &&;

 private:
  /// A number of visits or samples, and the sum of their visits' lengths.
  struct Sum {
    std::uint64_t count = 0;
    double seconds = 0;
  };

  boost::unordered_flat_map<PathId, Sum> visits_;       ///< by gap
  std::map<std::pair<PathId, PathId>, Sum> functions_;  ///< by gap and function
  Samples samples_{.period = sampling_period * 1e-9, .paths = {}, .counts = {}, .times = {}};
};

}  // namespace scout::recorder
