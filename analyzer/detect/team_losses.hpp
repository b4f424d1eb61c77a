// What the teams of a process lose. Their threads leave each barrier together, so whatever they could save there
// reaches a replay through the master.
#pragma once

#include "analyzer/match/match.hpp"
#include "analyzer/replay/replay.hpp"

namespace scout {

struct SyncPoint;

struct TeamLosses {
  /// By how much a barrier of the master ends later than it could.
  struct AtBarrier {
    std::uint32_t row;
    Compact to_uneven_work;  ///< since the team last met
    Compact to_locks;
    /// To the runtime, and to other threads that had no core: all that goes beyond the longest time that a thread ran,
    /// less what the master itself was preempted.
    Compact to_delays;
  };
  /// The sums of one thread in one call path.
  struct InPath {
    LocationId location;
    LocalPath path = 0;
    Ticks lateness = 0;      ///< at a barrier, whenever it has worked longer than the mean of its team
    Ticks net_lateness = 0;  ///< the same, less the time by which it has worked shorter
    Ticks management = 0;    ///< of a parallel region, between MPI_Init and MPI_Finalize
    Ticks delays = 0;        ///< at a barrier of the master: its `to_delays`
  };

  Slice<AtBarrier> at_barriers;
  std::vector<InPath> in_paths;  ///< by location
  bool has_locks = false;
};

TeamLosses find_team_losses(const TracedProcess& process, const Threading& threading,
                            const ByLocation<Slice<SyncPoint>>& points, const Overview& overview);

}  // namespace scout
