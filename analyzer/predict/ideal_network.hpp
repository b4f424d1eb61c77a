// The times behind the efficiencies. One of them takes a replay of the run on a network that costs nothing.
#pragma once

#include "analyzer/sweep/forward.hpp"

namespace scout {

class IdealNetwork {
 public:
  /// Starts the replay, which may go on beside the later stages.
  IdealNetwork(const Context& context, const LocalTrace& trace, const Matches& matches, Dependencies dependencies,
               const ByRank<Threading>& threading);

  /// The first worker gets the times.
  EfficiencyTimes finish(DefectLog& defects);

 private:
  /// The mean and the largest of some threads' times.
  struct Spread {
    void add(Ticks ticks) { merge({1, Fixed(static_cast<double>(std::max<Ticks>(0, ticks))), ticks}); }
    void merge(const Spread& other);
    [[nodiscard]] double mean() const { return count == 0 ? 0 : sum.value() / static_cast<double>(count); }

    std::uint64_t count = 0;
    Fixed sum;
    Ticks most = 0;
  };

  DependencyGraph measure(const LocalTrace& trace, const Matches& matches, Dependencies dependencies,
                          const ByRank<Threading>& threading);

  const Context& context_;
  Ticks begin_;
  Ticks end_;
  Spread useful_;
  Spread outside_mpi_;
  ByLocation<Ticks> ideal_ends_;  ///< without the waiting that the replay finds
  ForwardSweep sweep_;
};

}  // namespace scout
