// What proposals go by: the time between MPI_Init and MPI_Finalize, by call path. Every worker has the same.
#pragma once

#include "analyzer/predict/remedy.hpp"
#include "model/purpose.hpp"
#include "model/tally.hpp"

namespace scout {

/// Times are in ticks, and those of the master threads unless stated.
enum class Quantity : std::uint8_t {
  activity,
  waiting_at_barriers,
  waiting_in_turn,
  waiting_for_progress,
  blocking_progress,  ///< the work of a rank before a return into MPI that others waited for
  waiting_for_locks,  ///< of all threads
  serial_saving,      ///< if all threads of the rank shared the activity
  management,
  lateness,  ///< of all threads, as in `TeamLosses`
  net_lateness,
  team_delays,
  // Of all threads, in the whole run:
  preempted,
  sleeping,
  // Likewise, of calls of MPI and on files:
  calls,
  messages,
  exchanges,  ///< collectives in which each member sends to all
  bytes,
};

struct Evidence {
  struct Entry {
    Quantity quantity;
    PathId path;
    Tally tally;
  };

  Evidence(const RecordedRun& run, const Values& values);

  /// By ascending path.
  [[nodiscard]] std::span<const Entry> of(Quantity quantity) const {
    return rows_with(std::span(entries), quantity, &Entry::quantity);
  }
  [[nodiscard]] Tally at(Quantity quantity, PathId path) const {
    const std::span<const Entry> found = rows_with(of(quantity), path, &Entry::path);
    return found.empty() ? Tally() : found.front().tally;
  }

  [[nodiscard]] const Region& region_of(PathId path) const {
    return run.trace.paths->region_of(run.context.definitions, path);
  }
  /// The path itself, or the function that it is a detail of.
  [[nodiscard]] PathId function_at(PathId path) const;
  /// The path to name for some weights by path: the innermost that holds most of them, or else the heaviest.
  [[nodiscard]] PathId representative(std::vector<double> weights) const;

  const RecordedRun& run;
  double ranks;
  /// By path. The work that prepares data for a file counts as file I/O.
  std::vector<Purpose> purposes;
  std::vector<bool> is_parallel;   ///< by path: within a parallel region or a task
  std::vector<bool> synchronises;  ///< by path: it calls MPI, or starts threads
  ByRank<Stretch> windows;         ///< of this worker's masters
  ByRank<Slice<Ticks>> times;      ///< likewise, by local path
  std::vector<Ticks> blocking;     ///< by own rank: its sum of that quantity
  Tally waiting;                   ///< of the masters
  Ticks least_waiting = 0;         ///< of any master
  std::vector<Entry> entries;
};

/// In file_work.cpp: gives POSIX's file calls, and the work that feeds any file call, the category of file I/O.
void find_file_work(Evidence& evidence);
/// Of the paths in that category: the function that reads or writes, or else its call.
PathId place_of_file_work(const Evidence& evidence, std::span<const PathId> paths);

}  // namespace scout
