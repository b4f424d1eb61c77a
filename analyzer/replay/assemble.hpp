// From locations that were replayed each by itself to processes and one call tree.
#pragma once

#include "analyzer/replay/replayed.hpp"
#include "analyzer/stages.hpp"

namespace scout {

struct ReplayedRange {
  std::shared_ptr<void> storage;
  std::span<Replayed> locations;
};

/// Replays the locations of all workers of this process, in whatever order keeps them busy, and returns this worker's.
ReplayedRange read_locations(const Context& context, Share& share, ClockCorrection correction);

/// Numbers the instances of the process's teams and barriers.
void form_teams(TracedProcess& process, Column<Team>& teams);

/// Makes one call tree of all, and gives each thread its `paths`.
void unify_paths(const Context& context, Share& share, std::span<const Replayed> replayed);

/// Joins the MPI records of a process's threads, whose requests may end on another thread than they started on.
void join_threads(Share& share, TracedProcess& process, std::span<Replayed> replayed, ReplayColumns& columns);

/// Time spent forking and joining belongs to the parallel region.
void move_management_time(const Context& context, Share& share, TracedProcess& process,
                          std::span<const Replayed> replayed, Column<timeline::Word>& timelines);

/// Adds to the profile. What an outermost call includes also goes to the paths that it is mounted under.
void add_amount(const Context& context, Share& share, const Replayed& replayed, const Thread& thread, Amount amount);

}  // namespace scout
