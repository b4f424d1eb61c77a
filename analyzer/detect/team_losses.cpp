#include "analyzer/detect/detect.hpp"
#include "patterns/threads.hpp"

namespace scout {
namespace {

/// How long the threads of a team have worked between two meetings, in the tasks that they ran in the barrier too.
/// Waiting for locks, or for a core, is no work.
struct TeamInterval {
  struct Times {
    void add(Ticks time) { *this = {std::max(most, time), all + time}; }

    Ticks most;
    Ticks all;
  };

  [[nodiscard]] Ticks mean_work() const { return work.all / members; }
  /// No even split gets the team through a lock any sooner.
  [[nodiscard]] Ticks unevenness() const {
    return has_mpi ? 0 : std::min(work.most - mean_work(), with_locks.most - with_locks.all / members);
  }

  Times work;
  Times with_locks;
  Ticks master_length;  ///< up to the end of the barrier, without the time that the master was preempted
  std::uint32_t members;
  bool has_mpi;  ///< then others wait for more than work
};

Ticks preempted_in(const Thread& thread, Stretch stretch) {
  Ticks sum = 0;
  thread.for_each_term(stretch,
                       [&](LocalPath path, Ticks ticks) { sum += thread.paths[path].is_preempted ? ticks : 0; });
  return sum;
}

/// Returns the thread's work before each of its barriers.
Column<Compact> add_work(const Thread& thread, const ThreadRecords& records, const Slice<SyncPoint>& points,
                         const Column<TeamInterval>& intervals) {
  Column<Compact> by_barrier;
  const SyncPoint* point = records.locks.empty() ? points.end() : points.begin();
  std::span<TaskRun> runs = records.task_runs.rows();
  std::uint32_t met = 0;  // the row of the last barrier, or of the parallel region
  Ticks resumed = thread.calls[0].enter;
  const bool is_ever_preempted = std::ranges::any_of(thread.paths, &PathInfo::is_preempted);
  for (const Barrier& barrier : records.barriers) {
    const Position region = records.memberships[barrier.membership].region;
    if (const std::uint32_t row = region == absent ? 0 : thread.row_at(region); row > met) {
      met = row;
      resumed = thread.calls[row].enter;
    }
    const std::uint32_t row = thread.row_at(barrier.enter);
    const CallRow& call = thread.calls[row];
    const std::uint32_t last_row = thread.row_at(barrier.leave);
    const Ticks preempted = is_ever_preempted && met < last_row ? preempted_in(thread, {met, last_row}) : 0;
    const Ticks elapsed = call.enter - std::exchange(resumed, call.enter + call.duration) - preempted;
    Ticks in_tasks = 0;
    take_while(runs, [&](const TaskRun& run) { return run.begin < call.enter; });
    for (const TaskRun& run : take_while(runs, [&](const TaskRun& each) { return each.begin < resumed; }))
      in_tasks += run.end - run.begin;
    const Ticks time = std::max<Ticks>(0, elapsed + in_tasks);
    Ticks work = time;
    for (; point != points.end() && point->position < barrier.leave; ++point) {
      if (describe(point->sync.kind()).is_contention() && thread.row_at(point->position) > met) work -= point->wait;
    }
    bool has_mpi = false;
    while (met < last_row) has_mpi |= thread.paths[thread.calls[++met].path].is_mpi;
    by_barrier.push_back(work);
    if (barrier.instance == absent) continue;
    TeamInterval& all = intervals[barrier.instance];
    if (all.members++ == 0) all.master_length = elapsed + call.duration;
    all.work.add(work);
    all.with_locks.add(time);
    all.has_mpi |= has_mpi;
  }
  return by_barrier;
}

Ticks management_of(const Threading& threading, const Thread& thread, const Membership& member) {
  if (member.region == absent) return 0;
  const auto [fork, join] = threading.management_time(thread, member);
  return fork + join;
}

Slice<TeamLosses::AtBarrier> losses_at_barriers(const Thread& master, const Threading& threading,
                                                const Column<TeamInterval>& intervals) {
  Column<TeamLosses::AtBarrier> losses;
  const ThreadRecords& records = threading.records.front();
  std::uint32_t member = 0;
  for (const Barrier& barrier : records.barriers) {
    if (barrier.instance == absent) continue;
    const TeamInterval& all = intervals[barrier.instance];
    const std::uint32_t row = master.row_at(barrier.enter);
    Ticks management = 0;
    while (member <= barrier.membership) management += management_of(threading, master, records.memberships[member++]);
    losses.push_back({row, all.unevenness(), all.with_locks.most - all.work.most,
                      management + all.master_length - all.with_locks.most});
  }
  return losses.cut();
}

}  // namespace

TeamLosses find_team_losses(const TracedProcess& process, const Threading& threading,
                            const ByLocation<Slice<SyncPoint>>& points, const Overview& overview) {
  TeamLosses losses;
  if (threading.records.empty()) return losses;
  const Column<TeamInterval> intervals(threading.barrier_instances);
  std::vector<Column<Compact>> work;
  for (std::size_t i = 0; const Thread& thread : process.threads)
    work.push_back(add_work(thread, threading.records[i++], points[thread.location], intervals));
  losses.at_barriers = losses_at_barriers(process.master(), threading, intervals);

  for (std::size_t i = 0; i < process.threads.size(); ++i) {
    const Thread& thread = process.threads[i];
    const ThreadRecords& records = threading.records[i];
    std::vector<TeamLosses::InPath> by_path(thread.paths.size());
    const auto at = [&](Position position) -> auto& { return by_path[thread.calls[thread.row_at(position)].path]; };
    for (const Compact* own = work[i].begin(); const Barrier& barrier : records.barriers) {
      const bool counts = barrier.instance != absent && !intervals[barrier.instance].has_mpi;
      const Ticks lateness = counts ? *own - intervals[barrier.instance].mean_work() : 0;
      TeamLosses::InPath& sums = at(barrier.enter);
      sums.lateness += std::max<Ticks>(0, lateness);
      sums.net_lateness += lateness;
      ++own;
    }
    for (const Membership& member : records.memberships) {
      if (member.region != absent && member.begin >= overview.window_begin() && member.begin <= overview.window_end())
        at(member.region).management += management_of(threading, thread, member);
    }
    for (const TeamLosses::AtBarrier& loss : i == 0 ? losses.at_barriers.rows() : std::span<TeamLosses::AtBarrier>())
      by_path[thread.calls[loss.row].path].delays += loss.to_delays;
    for (LocalPath path = 0; path < by_path.size(); ++path) {
      const TeamLosses::InPath& sums = by_path[path];
      if (sums.lateness > 0 || sums.management > 0 || sums.delays != 0)
        losses.in_paths.push_back(
            {thread.location, path, sums.lateness, sums.net_lateness, sums.management, sums.delays});
    }
    losses.has_locks |= !records.locks.empty();
  }
  return losses;
}

}  // namespace scout
