// The detection turns what was matched into wait states, and lists each thread's synchronisation points.
#pragma once

#include "analyzer/detect/team_losses.hpp"
#include "analyzer/devices/offload.hpp"

namespace scout {

/// A record at which a thread waited, or took part in a collective, a fork or a barrier. An interval starts here, and
/// of the call only the part after the partner's Leave belongs to it.
struct SyncPoint {
  Position position;
  Synchronisation sync;
  Ref cause;  ///< the record that ended the wait; in a collective, the cause's point names itself
  Compact wait;
  Compact before_interval;  ///< the rest of the call
  LocalPath path;
};

/// The cause's side of a synchronisation point at which one call waited for one other.
struct CausePoint {
  Ref cause;
  LocationId waiter;
  std::uint32_t point : 30;  ///< the waiter's
  bool is_dependency : 1;    ///< see below
  bool is_return : 1;        ///< into MPI, which the waiter needed for progress
  Compact overhang;          ///< how long the cause's call outlasted the waiter's
};

/// Whether only the wait at a point shows that one MPI call needs another. The matching knows that of receives and
/// collectives, also where they do not wait.
inline bool is_dependency(const Thread& thread, const SyncPoint& point) {
  const WaitKind kind = point.sync.kind();
  if (kind == WaitKind::late_sender) return thread.paths[point.path].kind == RegionKind::probe;
  const Family family = describe(kind).family;
  const bool is_of_mpi = family == Family::message || family == Family::member || family == Family::window;
  return is_of_mpi && point.wait > 0 && kind != WaitKind::nonblocking_collective;
}

/// Where the master of a process works alone.
struct SerialCode {
  Slice<Stretch> stretches;
  std::uint32_t idle_workers = 0;
};

/// One wait, as scout.h5 lists it.
struct ListedWait {
  WaitKind kind;
  PathId path;
  LocationId location;
  LocationId cause;
  Ticks enter;
  Ticks wait;
};

/// Whether a point is all that there is to know of its wait. The waits of the others are listed apart.
inline bool tells_its_wait(const SyncPoint& point) {
  const Pattern& pattern = describe(point.sync.kind());
  return point.wait > 0 && (pattern.classic == Classic::traced || pattern.family == Family::collective);
}

struct Waits {
  ByLocation<Slice<SyncPoint>> points;  ///< by position
  Slice<CausePoint> cause_points;       ///< by cause
  ByRank<SerialCode> serial_code;
  ByRank<TeamLosses> team_losses;
  RankSets rank_sets;
  Column<ListedWait> listed;  ///< those that no point tells; only if asked for
  ByRank<Offload> offloads;   ///< empty unless the analysis follows devices
};

/// Adds the wait states to the report. Of the matches, it leaves the receives, the collectives and the dependencies.
Waits detect(const Context& context, const LocalTrace& trace, Matches& matches, ByRank<Threading> threading,
             bool lists_waits, LocalReport& report);

}  // namespace scout
