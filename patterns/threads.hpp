// The patterns in which a thread waits for another of its process.
#pragma once

#include "model/records.hpp"
#include "patterns/waiting.hpp"

namespace scout {

inline WaitKind barrier_kind(const Call& barrier) {
  return barrier.kind == RegionKind::explicit_barrier ? WaitKind::omp_explicit_barrier : WaitKind::omp_barrier;
}

/// A thread waits in a barrier until the last one comes, unless it runs tasks meanwhile.
inline Ticks wait_at_barrier(const Call& barrier, Ticks last_enter, std::span<TaskRun> runs) {
  Ticks wait = last_enter - barrier.enter;
  take_while(runs, [&](const TaskRun& run) { return run.begin < barrier.enter; });
  const auto is_inside = [&](const TaskRun& run) { return run.begin < std::min(last_enter, barrier.leave); };
  for (const TaskRun& run : take_while(runs, is_inside)) wait -= std::min(run.end, last_enter) - run.begin;
  return std::max<Ticks>(0, wait);
}

/// What it takes to start a member's parallel region, and to end it.
inline std::pair<Ticks, Ticks> fork_and_join_time(const Fork& fork, const Call& region) {
  return {std::max<Ticks>(0, region.enter - fork.time),
          fork.join == absent ? 0 : std::max<Ticks>(0, fork.time + fork.duration - region.leave)};
}

/// By the call that acquires a lock. There is none for spin locks and user code.
inline std::optional<WaitKind> contention_kind(const Region& region) {
  if (region.kind == RegionKind::critical_section) return WaitKind::omp_critical;
  if (region.region_class == RegionClass::openmp) return WaitKind::omp_lock;
  if (region.kind == RegionKind::mutex_acquisition) return WaitKind::pthread_mutex;
  if (region.kind == RegionKind::condition_wait) return WaitKind::pthread_condition;
  return std::nullopt;
}

/// An acquisition waits from the Enter of its call until the holder before it releases the lock.
inline Ticks lock_contention(const LockRecord& acquisition, const LockRecord& release_before) {
  return std::max<Ticks>(0, release_before.time - acquisition.time);
}

}  // namespace scout
