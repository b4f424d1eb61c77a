// The synchronisation points of OpenMP teams: forks and barriers.
#include <limits>

#include "analyzer/detect/parts.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

struct BarrierInstance {
  Ref cause;
  Ticks last_enter = std::numeric_limits<Ticks>::min();
  Ticks largest_wait = 0;
  Metric metric{};  ///< of the member that waited longest
  Statistics::Instance whole{{}, {}, std::numeric_limits<Ticks>::max(), std::numeric_limits<Ticks>::min(), 0};
};

Column<BarrierInstance> find_last_arrivals(const TracedProcess& process, const Threading& threading) {
  Column<BarrierInstance> instances;
  std::fill_n(instances.extend(threading.barrier_instances), threading.barrier_instances, BarrierInstance());
  for (std::size_t i = 0; i < process.threads.size(); ++i) {
    for (const Barrier& barrier : threading.records[i].barriers) {
      if (barrier.instance == absent) continue;
      BarrierInstance& instance = instances[barrier.instance];
      const Call call = process.threads[i].call_at(barrier.leave);
      if (call.enter > instance.last_enter) {
        instance.last_enter = call.enter;
        instance.cause = {process.threads[i].location, barrier.leave};
      }
      instance.whole.enter = std::min(instance.whole.enter, call.enter);
      instance.whole.exit = std::max(instance.whole.exit, call.leave);
    }
  }
  return instances;
}

/// Takes the memberships whose parallel region is entered before `end`.
void add_fork_points(const TracedProcess& process, const Threading& threading, const Thread& thread,
                     std::span<const Membership>& rest, Position end, Column<SyncPoint>& points) {
  for (; !rest.empty() && (rest.front().region < end || rest.front().region == absent); rest = rest.subspan(1)) {
    const Membership& member = rest.front();
    if (member.region == absent) continue;
    const Team& team = threading.teams[member.team];
    const Position master =
        team.master == absent ? absent : threading.records[team.master].memberships[team.membership].region;
    const Ref cause =
        master == absent ? Ref{thread.location, member.region} : Ref{process.threads[team.master].location, master};
    const Ticks completion = thread.call_at(member.region).enter - team.first_entry;
    points.push_back({member.region, Synchronisation::in_team(fork_point, member.depth, true), cause, 0,
                      threading.management_time(thread, member).first - completion,
                      thread.calls[thread.row_at(member.region)].path});
  }
}

}  // namespace

// From the start to the first fork, from each outermost join to the next fork, and from the last join to the end.
SerialCode find_serial_code(const Thread& master, const Threading& threading, Column<Stretch>& stretches) {
  if (threading.largest_team == 1) return {};
  const ThreadRecords& records = threading.records.front();
  std::uint32_t begin = 0;
  for (const Membership& member : records.memberships) {
    if (member.fork == absent || member.region == absent || master.row_at(member.region) < begin) continue;
    stretches.push_back({begin, master.row_at(member.region)});
    const Position join = records.forks[member.fork].join;
    begin = join == absent ? master.last_row() : master.row_at(join);
  }
  stretches.push_back({begin, master.last_row()});
  return {stretches.cut(), threading.largest_team - 1};
}

std::vector<Slice<SyncPoint>> detect_in_teams(const TracedProcess& process, const Threading& threading,
                                              LocalReport& report) {
  if (threading.teams.empty()) return {};
  std::vector<Slice<SyncPoint>> by_thread;
  Column<SyncPoint> points;
  const Column<BarrierInstance> instances = find_last_arrivals(process, threading);
  for (std::size_t i = 0; i < process.threads.size(); ++i) {
    const Thread& thread = process.threads[i];
    const ThreadRecords& records = threading.records[i];
    std::span<const Membership> forks = records.memberships.rows();
    for (const Barrier& barrier : records.barriers) {
      if (barrier.instance == absent) continue;
      add_fork_points(process, threading, thread, forks, barrier.leave, points);
      BarrierInstance& instance = instances[barrier.instance];
      const Membership& member = records.memberships[barrier.membership];
      const Call call = thread.call_at(barrier.leave);
      const Ticks wait = wait_at_barrier(call, instance.last_enter, records.task_runs.rows());
      const bool is_first =
          barrier.instance == threading.teams[member.team].first_barrier && barrier.leave < member.region;
      const WaitKind kind = barrier_kind(call);
      const auto sync = Synchronisation::in_team(kind, member.depth, is_first);
      points.push_back({barrier.leave, sync, instance.cause, wait, call.duration(),
                        thread.calls[thread.row_at(barrier.leave)].path});

      const Metric metric = describe(kind).metric.id;
      report.add(metric, call.path, thread.location, wait);
      report.statistics.sample(metric, wait);
      instance.whole.duration += wait;
      if (wait > instance.largest_wait)
        std::tie(instance.largest_wait, instance.metric, instance.whole.path) = std::tuple(wait, metric, call.path);
    }
    add_fork_points(process, threading, thread, forks, absent, points);
    sort_by(points, [](const SyncPoint& point) { return point.position; });  // barriers can nest
    by_thread.push_back(points.cut());
  }
  for (BarrierInstance& instance : instances) {
    instance.whole.rank = process.rank;
    report.statistics.add_instance(instance.metric, instance.whole);
  }
  return by_thread;
}

}  // namespace scout
