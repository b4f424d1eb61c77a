#include "analyzer/predict/teams.hpp"

namespace scout {

TeamWork::TeamWork(const RecordedRun& run, const TracedProcess& process)
    : process_(process), threading_(run.threading[process.rank]), instances_(threading_.barrier_instances) {
  for (std::size_t i = 0; i < threading_.records.size(); ++i)
    add_thread(process.threads[i], threading_.records[i], run.waits.points[process.threads[i].location]);
}

void TeamWork::add_thread(const Thread& thread, const ThreadRecords& records, const Slice<SyncPoint>& points) {
  const SyncPoint* point = records.locks.empty() ? points.end() : points.begin();
  std::uint32_t met = 0;  // the row of the last barrier, or of the parallel region
  Ticks resumed = thread.calls[0].enter;
  for (const Barrier& barrier : records.barriers) {
    const Position region = records.memberships[barrier.membership].region;
    if (const std::uint32_t row = region == absent ? 0 : thread.row_at(region); row > met) {
      met = row;
      resumed = thread.calls[row].enter;
    }
    const std::uint32_t row = thread.row_at(barrier.enter);
    const CallRow& call = thread.calls[row];
    const Ticks time = std::max<Ticks>(0, call.enter - std::exchange(resumed, call.enter + call.duration));
    Ticks work = time;
    for (; point != points.end() && point->position < barrier.enter; ++point) {
      if (describe(point->sync.kind()).is_contention() && thread.row_at(point->position) > met) work -= point->wait;
    }
    bool has_mpi = false;
    while (met < row) has_mpi |= thread.paths[thread.calls[++met].path].is_mpi;
    column_.push_back(work);
    if (barrier.instance == absent) continue;
    Instance& all = instances_[barrier.instance];
    all = {all.members == 0 ? Ticks{call.enter} : std::max<Ticks>(all.last_enter, call.enter),
           std::max(all.longest, time),
           std::max(all.most_work, work),
           all.all_work + work,
           all.members + 1,
           all.has_mpi || has_mpi};
  }
  work_.push_back(column_.cut());
}

TeamWork::Saving TeamWork::saving(std::size_t thread, std::size_t barrier) const {
  const Barrier& own = threading_.records[thread].barriers[barrier];
  if (own.instance == absent) return {};
  const Instance& all = instances_[own.instance];
  const Thread& timeline = process_.threads[thread];
  const bool runs_tasks = timeline.row_at(own.enter) != timeline.row_at(own.leave);
  return {all.has_mpi || runs_tasks ? 0 : all.most_work - all.all_work / all.members, all.longest - all.most_work,
          runs_tasks ? 0 : std::max<Ticks>(0, timeline.call_at(own.enter).leave - all.last_enter)};
}

Ticks TeamWork::lateness(std::size_t thread, std::size_t barrier) const {
  const std::uint32_t instance = threading_.records[thread].barriers[barrier].instance;
  if (instance == absent || instances_[instance].has_mpi) return 0;
  return work_[thread][barrier] - instances_[instance].all_work / instances_[instance].members;
}

}  // namespace scout
