#include <malloc.h>

#include "analyzer/replay/assemble.hpp"

namespace scout {
namespace {

/// What an outermost call includes also goes to the paths that it is attached to.
void add_to_profile(const Definitions& definitions, const CallTree& tree, const Thread& thread,
                    const Replayed& replayed, std::span<const Amount> amounts, LocalReport& report) {
  const std::size_t first_counter = metric_table().size();
  for (const Amount& amount : amounts) {
    PathId path = thread.paths[amount.path].path;
    report.add({amount.metric, path, thread.location}, amount.value);
    const bool is_inclusive = amount.metric == index(Metric::time) || amount.metric >= first_counter;
    if (!is_inclusive || replayed.nodes[replayed.nodes[amount.path].parent].attachment == Attachment::none) continue;
    // The program as a whole has the time of a task already, from where the task ran.
    while (tree[path].region != definitions.tasks && (path = tree[path].parent).valid()) {
      report.add({amount.metric, path, thread.location}, amount.value);
    }
  }
}

}  // namespace

Replay replay(const Context& context, const Reading& reading, LocalReport& report) {
  context.begin_stage("replay");
  const std::shared_ptr<ByLocation<Replayed>> replayed = read_locations(context, reading, report);

  context.begin_stage("unify");
  LocalTrace trace{context.by_location<Thread>(), context.by_rank<TracedProcess>(), {}, reading.focus};
  ByLocation<Survey> surveys = context.by_location<Survey>();
  ByRank<Threading> threading = context.by_rank<Threading>();
  Column<Team> teams;
  for (Rank rank = trace.processes.first; trace.processes.holds(rank); ++rank) {
    const Process& defined = context.definitions.system.processes[rank];
    const std::span<Replayed> own = replayed->range(defined.first_location, defined.location_count);
    for (Replayed& location : own) {
      surveys[location.thread.location] = std::move(location.survey);
      trace.threads[location.thread.location] = std::move(location.thread);
    }
    trace.processes[rank] = {rank, trace.threads.range(defined.first_location, defined.location_count)};
    threading[rank] = form_teams(trace.processes[rank], own, teams);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!own[i].devices) continue;
      threading[rank].devices.resize(own.size());
      threading[rank].devices[i] = std::move(*own[i].devices);
    }
  }
  trace.paths = unify_paths(context, trace, threading, *replayed);

  ByRank<MpiRecords> mpi = context.by_rank<MpiRecords>();
  ReplayColumns columns;
  for (const auto& [rank, threads] : trace.processes) {
    const std::span<Replayed> own = replayed->range(threads.front().location, threads.size());
    mpi[rank] = join_threads(trace.processes[rank], own, columns, report);
    for (std::size_t i = 0; i < threading[rank].records.size(); ++i) {
      const std::vector<Amount> moved = move_management_time(
          threads[i], own[i], threading[rank], threading[rank].records[i].memberships.rows(), columns.timeline);
      add_to_profile(context.definitions, trace.paths->tree, threads[i], own[i], moved, report);
    }
    for (std::size_t i = 0; i < threads.size(); ++i) {
      add_to_profile(context.definitions, trace.paths->tree, threads[i], own[i], own[i].amounts.rows(), report);
      own[i] = {};
    }
    report.flush();
  }
  // The definitions and the readers leave many small holes. One call serves the whole process.
  if (context.exchange.is_leader()) malloc_trim(0);
  return {std::move(trace), std::move(mpi), std::move(threading), std::move(surveys)};
}

}  // namespace scout
