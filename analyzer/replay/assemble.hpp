// From locations that were replayed each by itself to processes and one call tree.
#pragma once

#include "analyzer/replay/replay.hpp"
#include "analyzer/replay/replayed.hpp"

namespace scout {

/// Replays the locations of all workers of this process, in whatever order keeps them busy. They share the result, and
/// each then takes its own locations from it.
std::shared_ptr<ByLocation<Replayed>> read_locations(const Context& context, const Reading& reading,
                                                     LocalReport& report);

/// Takes the records of a process's threads, and numbers the instances of their teams and barriers.
Threading form_teams(const TracedProcess& process, std::span<Replayed> replayed, Column<Team>& teams);

/// Makes one call tree of all, and gives each thread its `paths`.
std::shared_ptr<const CallPaths> unify_paths(const Context& context, LocalTrace& trace,
                                             const ByRank<Threading>& threading, ByLocation<Replayed>& replayed);

/// Takes the MPI records of a process's threads, whose requests may end on another thread than they started on.
MpiRecords join_threads(const TracedProcess& process, std::span<Replayed> replayed, ReplayColumns& columns,
                        LocalReport& report);

/// Time spent forking and joining belongs to the parallel region. Moves it there in a thread's timeline, and returns
/// what the profile gains by that.
std::vector<Amount> move_management_time(Thread& thread, const Replayed& replayed, const Threading& threading,
                                         std::span<const Membership> memberships, Column<timeline::Word>& timelines);

}  // namespace scout
