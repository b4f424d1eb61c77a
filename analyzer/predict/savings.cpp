#include "analyzer/predict/savings.hpp"

#include "model/purpose.hpp"

namespace scout {

RemedyTables::RemedyTables(const RecordedRun& run, std::span<const Remedy> remedies)
    : remedies(remedies), paths(run.trace.path_count()) {
  const CallPaths& all = *run.trace.paths;
  const auto region_of = [&](PathId path) -> const Region& { return all.region_of(run.context.definitions, path); };
  for (std::size_t i = 0; i < remedies.size(); ++i) {
    const auto bit = static_cast<std::uint8_t>(i + 1);
    const RemedySet set = set_of(i);
    const auto mark_paths = [&](std::uint8_t Path::*role) {
      for (const PathId path : remedies[i].fault.paths) paths[path].*role = bit;
    };
    const auto ignore_dependencies = [&] {
      for (const PathId path : remedies[i].fault.paths) paths[path].ignored_by |= set;
    };
    if (remedies[i].moves_work) {
      mark_paths(&Path::moved_by);
      if (remedies[i].fault.kind == FindingKind::slow_ranks) slow_ranks = bit;
      continue;
    }
    switch (remedies[i].fault.kind) {
      using enum FindingKind;
      case no_progress:
        for (const Pattern& pattern : waiting_patterns()) {
          if (pattern.is_for_progress()) ignoring_wait[index(pattern.id)] |= set;
        }
        continue;
      case waiting: locks = bit; continue;
      case serial_chain: ignore_dependencies(); continue;
      case needless_sync: ignore_dependencies(); break;
      case FindingKind::small_messages: this->small_messages = bit; break;
      case FindingKind::serial_code: this->serial_code = bit; break;
      case FindingKind::late_threads:
        this->late_threads = bit;
        for (const PathId path : remedies[i].fault.paths) paths[path].is_balanced_barrier = true;
        continue;
      case FindingKind::thread_overhead:
        this->thread_overhead = bit;
        for (const PathId path : remedies[i].fault.paths) {
          if (is_estimate(region_of(path))) paths[path].changed_by = bit;  // which samples found in the runtime
        }
        continue;
      case FindingKind::slow_ranks:
        preemption = bit;
        removing_calls |= set;
        for (const PathId path : remedies[i].fault.paths) {
          if (is_team_barrier(region_of(path).kind)) paths[path].is_preempted_barrier = true;
          if (region_of(path).region_class != RegionClass::openmp) paths[path].changed_by = bit;
        }
        continue;
      case FindingKind::device_transfers: this->device_transfers = bit; continue;
      case FindingKind::small_kernels: this->small_kernels = bit; continue;
      case FindingKind::uneven_devices:
        this->uneven_devices = bit;
        for (const PathId path : remedies[i].fault.paths) paths[path].is_balanced_kernel = true;
        continue;
      case idle_devices:
        if (remedies[i].of_devices.cure == DeviceRemedy::Cure::less_work) break;
        remedies[i].of_devices.cure == DeviceRemedy::Cure::no_turns ? void(device_turns = bit) : ignore_dependencies();
        continue;
      default: break;
    }
    mark_paths(&Path::changed_by);
    if (bit != serial_code) removing_calls |= set;
  }

  // A master waits in a barrier for work like its own, and the less, the less there is of that.
  std::vector<std::uint8_t> moved_below(paths.size());
  for (std::size_t path = paths.size(); path-- > 0;) {
    if (moved_below[path] == 0) moved_below[path] = paths[path].moved_by;
    if (const PathId parent = all.tree[path].parent; parent.valid() && moved_below[path] != 0)
      moved_below[parent] = moved_below[path];
  }
  for (PathId path{0}; path < paths.size(); ++path) {
    const PathId parent = all.tree[path].parent;
    if (parent.valid() && is_team_barrier(region_of(path).kind)) paths[path].moved_by = moved_below[parent];
  }
}

Savings::Savings(const RecordedRun& run, const RemedyTables& tables, const Phases& phases, const Thread& thread)
    : ideal(thread, run.begin(), run.end()),
      tables_(tables),
      phases_(phases),
      thread_(thread),
      points_(run.waits.points[thread.location]),
      rank_(run.context.rank_of(thread.location)),
      is_master_(&thread == &run.trace.processes[rank_].master()),
      team_size_(run.team_size(rank_)),
      time_(run.begin()) {
  for (const PathInfo& info : thread.paths) {
    RemedyTables::Path& path = paths_.emplace_back(info.path.valid() ? tables.paths[info.path] : RemedyTables::Path());
    if (info.kind == RegionKind::probe || info.kind == RegionKind::nonblocking_probe)
      path.ignored_by_next = path.ignored_by;
    // A slow node is slow in the work of other faults too.
    if (info.is_computation && path.changed_by == 0 && path.moved_by != tables.slow_ranks)
      path.changed_by = tables.slow_ranks;
    path.either = static_cast<RemedySet>(1U << path.moved_by | 1U << path.changed_by);
  }
  if (is_master_ && (tables.late_threads | tables.thread_overhead | tables.locks | tables.preemption) != 0)
    of_teams_ = run.waits.team_losses[rank_].at_barriers.rows();
  const Thread& master = run.trace.processes[rank_].master();
  const CallRow* last = thread.calls.begin() + thread.last_row();
  for (const CallRow* own = thread.calls.begin(); const std::uint32_t row : phases.bounds[rank_]) {
    // What a worker does at the very start of the window is within it.
    const Ticks time = master.calls[row].enter - (bounds_.empty() ? 1 : 0);
    const auto is_before = [&](const CallRow& call) { return call.enter <= time; };
    own = is_master_ ? &thread.calls[row] : std::partition_point(own, last, is_before);
    bounds_.push_back(static_cast<std::uint32_t>(own - thread.calls.begin()));
  }
  bounds_.push_back(absent);
  if (bounds_.front() == 0) start_phase();
}

void Savings::start_phase() {
  while (bounds_[next_bound_] <= row_) ++next_bound_;
  of_work_ = of_time_ = {};
  takes_on_work_ = 0;
  if (!is_in_window()) return;
  for (std::size_t bit = 1; const Remedy& remedy : tables_.remedies) {
    const Relief relief =
        remedy.moves_work ? remedy.reliefs[phases_.index(rank_, next_bound_ - 1)] : Relief{remedy.of_devices.share, 0};
    of_work_[bit] = bit == tables_.serial_code ? 1 - 1 / team_size_ : relief.of_work;
    if (is_master_ && relief.of_time != 0) takes_on_work_ |= 1U << bit;
    of_time_[bit++] = relief.of_time;
  }
  resumed_ = resumes_after(thread_, row_);
}

// Work that is spread over the time of a phase ends up before the calls that waited.
void Savings::take_on_work() {
  const Ticks before = std::exchange(resumed_, std::max(resumed_, resumes_after(thread_, row_)));
  for_each_remedy(takes_on_work_,
                  [&](std::size_t bit) { owed_[bit] += static_cast<double>(resumed_ - before) * of_time_[bit]; });
  changed_ |= takes_on_work_;
}

void Savings::add_teams() {
  for (; !of_teams_.empty() && of_teams_.front().row < row_; of_teams_ = of_teams_.subspan(1)) {
    if (!is_in_window()) continue;
    const TeamLosses::AtBarrier& loss = of_teams_.front();
    const RemedyTables::Path& barrier = paths_[thread_.calls[loss.row].path];
    if (barrier.is_balanced_barrier) add(tables_.late_threads, loss.to_uneven_work);
    add(tables_.locks, loss.to_locks);
    // Threads that differ by less than it takes to meet only jitter, which evens out when they meet less often.
    const Ticks delays = std::max<Ticks>(0, loss.to_delays);
    const Ticks jitter = loss.to_uneven_work < delays ? Ticks{loss.to_uneven_work} : 0;
    // The runtime is slow there only because its threads have no core.
    barrier.is_preempted_barrier ? add(tables_.preemption, loss.to_delays)
                                 : add(tables_.thread_overhead, delays + jitter);
  }
}

}  // namespace scout
