#include "analyzer/predict/savings.hpp"

#include "analyzer/predict/teams.hpp"
#include "model/sort.hpp"

namespace scout {

ChangeTables::ChangeTables(const RecordedRun& run, std::span<const Remedy> changes)
    : changes(changes), paths(run.trace.path_count()) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const auto bit = static_cast<std::uint8_t>(i + 1);
    const ChangeSet set = set_of(i);
    const auto mark_paths = [&](std::uint8_t Path::*role) {
      for (const PathId path : changes[i].fault.paths) paths[path].*role = bit;
    };
    const auto ignore_dependencies = [&] {
      for (const PathId path : changes[i].fault.paths) paths[path].ignored_by |= set;
    };
    if (changes[i].moves_work) {
      mark_paths(&Path::moved_by);
      continue;
    }
    switch (changes[i].fault.kind) {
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
        for (const PathId path : changes[i].fault.paths) paths[path].is_balanced_barrier = true;
        continue;
      case FindingKind::thread_overhead: this->thread_overhead = bit; continue;
      default: break;
    }
    mark_paths(&Path::changed_by);
    if (bit != serial_code) removing_calls |= set;
  }

  // A master waits in a barrier for work like its own, and the less, the less there is of that.
  const CallPaths& all = *run.trace.paths;
  std::vector<std::uint8_t> moved_below(paths.size());
  for (std::size_t path = paths.size(); path-- > 0;) {
    if (moved_below[path] == 0) moved_below[path] = paths[path].moved_by;
    if (const PathId parent = all.tree[path].parent; parent.valid() && moved_below[path] != 0)
      moved_below[parent] = moved_below[path];
  }
  for (PathId path{0}; path < paths.size(); ++path) {
    const PathId parent = all.tree[path].parent;
    if (parent.valid() && is_team_barrier(all.region_of(run.context.definitions, path).kind))
      paths[path].moved_by = moved_below[parent];
  }
}

Savings::Savings(const RecordedRun& run, const ChangeTables& tables, const Phases& phases, const Thread& thread)
    : ideal(thread, run.begin(), run.end()),
      tables_(tables),
      phases_(phases),
      thread_(thread),
      points_(run.waits.points[thread.location]),
      rank_(run.context.rank_of(thread.location)),
      is_master_(&thread == &run.trace.processes[rank_].master()),
      team_size_(run.threading[rank_].largest_team),
      time_(run.begin()) {
  for (const PathInfo& info : thread.paths)
    paths_.push_back(info.path.valid() ? tables.paths[info.path] : ChangeTables::Path());
  if (is_master_ && (tables.late_threads | tables.thread_overhead | tables.locks) != 0) find_team_savings(run);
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
  takes_on_work_ = false;
  if (!is_in_window()) return;
  for (std::size_t bit = 1; const Remedy& change : tables_.changes) {
    const Relief relief = change.moves_work ? change.reliefs[phases_.index(rank_, next_bound_ - 1)] : Relief{1, 0};
    of_work_[bit] = bit == tables_.serial_code ? 1 - 1 / team_size_ : relief.of_work;
    of_time_[bit++] = relief.of_time;
    takes_on_work_ |= is_master_ && relief.of_time != 0;
  }
  resumed_ = resumes_after(thread_, row_);
}

// Work that is spread over the time of a phase ends up before the calls that waited.
void Savings::take_on_work() {
  const Ticks before = std::exchange(resumed_, std::max(resumed_, resumes_after(thread_, row_)));
  for (std::size_t bit = 1; bit <= tables_.changes.size(); ++bit)
    owed_[bit] += static_cast<double>(resumed_ - before) * of_time_[bit];
}

void Savings::find_team_savings(const RecordedRun& run) {
  const Threading& threading = run.threading[rank_];
  if (threading.records.empty()) return;
  const auto add = [&](Position position, std::uint8_t bit, Ticks ticks) {
    if (bit != 0 && ticks != 0) team_savings_.push_back({thread_.row_at(position), bit, ticks});
  };
  const TeamWork teams(run, run.trace.processes[rank_]);
  const ThreadRecords& records = threading.records.front();
  const Membership* member = records.memberships.begin();
  for (std::size_t i = 0; i < records.barriers.size(); ++i) {
    for (; member <= &records.memberships[records.barriers[i].membership]; ++member) {
      if (member->region != absent)
        add(member->region, tables_.thread_overhead, management_of(threading, thread_, *member));
    }
    const Position barrier = records.barriers[i].enter;
    const TeamWork::Saving saving = teams.saving(0, i);
    if (paths_[thread_.calls[thread_.row_at(barrier)].path].is_balanced_barrier)
      add(barrier, tables_.late_threads, saving.if_even);
    add(barrier, tables_.locks, saving.if_unlocked);
    add(barrier, tables_.thread_overhead, saving.if_free);
  }
  sort_by(team_savings_, std::mem_fn(&TeamSaving::row));
  of_teams_ = team_savings_.rows();
}

void Savings::add_teams() {
  for (; !of_teams_.empty() && of_teams_.front().row < row_; of_teams_ = of_teams_.subspan(1)) {
    if (is_in_window()) owed_[of_teams_.front().bit] += static_cast<double>(of_teams_.front().ticks);
  }
}

}  // namespace scout
