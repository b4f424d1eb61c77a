#include "analyzer/replay/thread_replay.hpp"

#include "model/limits.hpp"

namespace scout {

ThreadReplay::ThreadReplay(ReplayContext& context, ForkLog* forks, std::function<void(Ticks)> close_calls)
    : context_(context),
      stack_(context.stack),
      columns_(context.columns),
      forks_(forks),
      close_calls_(std::move(close_calls)),
      is_master_(context.definitions.system.locations[context.location].thread == 0),
      levels_(1) {}

// Teams

void ThreadReplay::fork(Ticks now) {
  pending_fork_ = {now, 0, stack_.next_position(), absent, stack_.enclosing_path()};
  has_pending_fork_ = true;
}

void ThreadReplay::join(Ticks now) {
  if (unjoined_.empty()) return context_.note(DefectKind::stray_record, now);
  Fork& fork = columns_.forks[unjoined_.back()];
  unjoined_.pop_back();
  fork.duration = now - fork.time;
  fork.join = stack_.mark_at(now);
}

void ThreadReplay::begin_team(Ticks now, std::uint32_t comm) {
  const std::uint32_t team = context_.local.comms(comm);
  const std::uint32_t membership = next_row(columns_.memberships);
  const Fork* fork = std::exchange(has_pending_fork_, false) ? &pending_fork_ : nullptr;
  const Position position = stack_.next_position();
  columns_.memberships.emplace_back(now, 0, team, position, position, absent, 0U,
                                    fork != nullptr ? next_row(columns_.forks) : absent, next_row(levels_) - 1);
  limits::call_depth.check(levels_.size());
  levels_.emplace_back().membership = membership;
  needs_stub_ = false;

  TeamHistory& history = teams_[team];
  const std::size_t k = history.count++;
  if (is_master_ && forks_ != nullptr) forks_->add(team, fork != nullptr ? fork->path : absent);
  if (fork != nullptr) {
    unjoined_.push_back(next_row(columns_.forks));
    return columns_.forks.push_back(*fork);
  }
  if (!is_master_ && k >= history.master_forks.size()) forks_->fetch(team, k, history.master_forks);
  const LocalPath path = k < history.master_forks.size() ? history.master_forks[k] : absent;
  path == absent ? stack_.push_base(Attachment::team, membership, false)
                 : stack_.push_base(Attachment::master_path, path, false);
}

bool ThreadReplay::is_worker() const {
  return levels_.back().membership != absent && columns_.memberships[levels_.back().membership].fork == absent;
}

void ThreadReplay::end_team(Ticks now) {
  levels_.size() > 1 ? end_level(now) : context_.note(DefectKind::stray_record, now);
}

// A master goes on in its calls; all others end here.
void ThreadReplay::end_level(Ticks now) {
  Level& level = levels_.back();
  complete_task(now);
  while (!level.tasks.empty()) {
    start_run(now, level, level.tasks.begin()->first);
    complete_task(now);
  }
  if (is_worker()) {
    close_calls_(now);
    stack_.pop_base();
  }
  if (level.membership != absent) {
    Membership& membership = columns_.memberships[level.membership];
    membership.duration = now - membership.begin;
    membership.end_position = stack_.next_position();
  }
  if (levels_.size() > 1) levels_.pop_back();
}

void ThreadReplay::entered(RegionKind kind) {
  Level& level = levels_.back();
  std::uint32_t& note = stack_.top().note = absent;
  if (level.membership == absent) return;
  if (kind != RegionKind::parallel_region) {
    note = next_row(columns_.barriers);
    const Position enter = stack_.mark();
    columns_.barriers.push_back({level.membership, level.barriers++, enter, enter});
    ++open_barriers_;
  } else if (Membership& membership = columns_.memberships[level.membership]; membership.region == absent) {
    note = level.membership;
    membership.region = stack_.mark();
  }
}

void ThreadReplay::leaving(RegionKind kind) {
  const std::uint32_t note = stack_.top().note;
  if (note == absent) return;
  if (kind == RegionKind::parallel_region) {
    columns_.memberships[note].leave_row = next_row(columns_.calls) - 1;
  } else {
    columns_.barriers[note].leave = stack_.mark();
    --open_barriers_;
  }
}

// Tasks

void ThreadReplay::start_run(Ticks now, Level& level, std::uint64_t id) {
  Task& task = level.tasks[id];
  level.running = id;
  needs_stub_ = !task.region.valid();
  task.runs.push_back({stack_.enclosing_path(), now, stack_.readings()});
  stack_.push_base(Attachment::tasks, 0, true);
  stack_.resume(now, task.suspended_calls);
}

void ThreadReplay::end_run(Ticks now, Level& level) {
  if (!level.running) return;
  Task& task = level.tasks[*level.running];
  level.running.reset();
  needs_stub_ = false;
  task.suspended_calls = stack_.suspend(now);
  stack_.pop_base();

  Run& run = task.runs.back();
  if (open_barriers_ > 0) {
    // A run of a nested team may lie within this one.
    Column<TaskRun>& runs = columns_.task_runs;
    while (!runs.empty() && runs.back().begin >= run.time && runs.back().end > run.time)
      runs.truncate_at(runs.end() - 1);
    runs.push_back({run.time, now});
  }
  run.time = now - run.time;
  for (std::size_t i = 0; i < run.readings.size(); ++i) run.readings[i] = stack_.readings()[i] - run.readings[i];
  if (task.region.valid()) charge_stub(task);
}

void ThreadReplay::charge_stub(Task& task) {
  for (const Run& run : task.runs) {
    const LocalPath stub = stack_.child(run.host, task.region);
    stack_.node(stub).time += run.time;
    stack_.node(stub).visits += std::exchange(task.is_counted, true) ? 0 : stack_.weight();
    stack_.add_inclusive_counters(stub, run.readings, +1);
  }
  task.runs.clear();
}

void ThreadReplay::entering(RegionId region) {
  Level& level = levels_.back();
  if (!level.running || stack_.region(region).role == "artificial") return;
  Task& task = level.tasks[*level.running];
  task.region = region;
  needs_stub_ = false;
  for (const Run& run : task.runs) stack_.child(run.host, region);  // a stub comes before the task's own paths
}

void ThreadReplay::switch_task(Ticks now, std::uint32_t creator, std::uint32_t generation) {
  // The tasks of `scout run` are never suspended, so they stay calls of whatever runs them.
  if (context_.definitions.is_from_recorder) {
    if (generation == 0 && open_barriers_ > 0) columns_.task_runs.push_back({task_begin_, now});
    task_begin_ = now;
    return;
  }
  stack_.switch_at(now);
  end_run(now, levels_.back());
  if (generation != 0) start_run(now, levels_.back(), std::uint64_t{creator} << 32 | generation);
}

void ThreadReplay::complete_task(Ticks now) {
  Level& level = levels_.back();
  if (!level.running) return;
  const std::uint64_t id = *level.running;
  close_calls_(now);
  stack_.switch_at(now);
  end_run(now, level);
  level.tasks.erase(id);
}

// Locks

void ThreadReplay::use_lock(Ticks now, std::uint8_t paradigm, std::uint32_t lock, std::uint32_t order,
                            bool is_release) {
  if (order == 0 || (paradigm != OTF2_PARADIGM_OPENMP && paradigm != OTF2_PARADIGM_PTHREAD)) return;
  const LocalPath path = stack_.enclosing_path();
  if (!is_release && path == 0) return context_.note(DefectKind::stray_record, now);
  const Ticks offset = is_release ? 0 : context_.offset(now);
  const Position position = path != 0 && context_.mask.traces(WaitKind::omp_lock) ? stack_.mark() : absent;
  columns_.locks.push_back(
      {now - offset, offset, position, lock, order, path, paradigm == OTF2_PARADIGM_PTHREAD, is_release});
}

void ThreadReplay::finish(Ticks now, Replayed& out) {
  while (levels_.size() > 1) end_level(now);
  end_level(now);
  close_calls_(now);
  out.records = {columns_.memberships.cut(), columns_.forks.cut(), columns_.barriers.cut(), columns_.task_runs.cut(),
                 columns_.locks.cut()};
}

}  // namespace scout
