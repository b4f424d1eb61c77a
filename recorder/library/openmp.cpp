#include "openmp.hpp"

#include <algorithm>
#include <atomic>

#include "thread.hpp"

namespace scout::recorder {
namespace {

using State = Thread::State;

/// Locks share these by their addresses. At worst, that logs one for which nobody waits.
struct alignas(64) LockUse {
  std::atomic<std::uint32_t> threads;  ///< that hold it or want it
  std::atomic<std::uint32_t> turns;
};
std::array<LockUse, 1024> lock_uses;

std::uint32_t number_of(Address lock) { return static_cast<std::uint32_t>(mix(0, lock)); }
LockUse& use_of(Address lock) { return lock_uses[number_of(lock) % lock_uses.size()]; }

}  // namespace

bool OpenMp::is_in_team() const { return (now_.is_worker || now_.own_teams > 0) && now_.other_teams == 0; }

/// For the others of its team. In a task, it runs other tasks instead.
bool OpenMp::can_wait() const { return is_in_team() && (now_.tasks == 0 || now_.own_teams > now_.task_teams); }

Team OpenMp::fork() {
  if (!thread_.runs_program() || now_.other_teams > 0) {
    ++now_.other_teams;
    return {};
  }
  const Nanoseconds time = thread_.begin_record();
  thread_.log.append(record::Fork{thread_.sites.current(as_function(Construct::parallel)), time});
  ++now_.own_teams;
  thread_.set_state(State::openmp);
  return {thread_.number(), ++forks_};
}

void OpenMp::begin_team(Team team) {
  const bool is_master = now_.own_teams + now_.other_teams > 0;
  if (!is_master) now_.is_worker = team.fork != 0;
  if (team.fork == 0) return;
  thread_.log.append(record::TeamBegin{team, thread_.begin_record()});
  ++thread_.milestones;
  thread_.set_state(State::program);
}

void OpenMp::enter_implicit_barrier() {
  if (!can_wait() || !thread_.runs_program()) return;
  thread_.log.append(record::ImplicitBarrier{thread_.begin_record()});
  thread_.set_state(State::openmp);
}

void OpenMp::join(Team team) {
  if (now_.other_teams > 0) {
    --now_.other_teams;
  } else if (team.fork != 0 && now_.own_teams > 0) {
    --now_.own_teams;
    thread_.log.append(record::Join{thread_.begin_record()});
    thread_.set_state(State::program);
  }
}

void OpenMp::enter(Construct construct) {
  if (!can_wait() || !thread_.runs_program()) return;
  const Nanoseconds time = thread_.begin_record();
  thread_.log.append(record::Enter{thread_.sites.current(as_function(construct)), time});
  thread_.set_state(State::openmp);
}

void OpenMp::leave() {
  if (thread_.state() != State::openmp || !is_in_team()) return;
  thread_.log.append(record::Leave{thread_.begin_record()});
  ++thread_.milestones;
  thread_.set_state(State::program);
}

void OpenMp::begin_task(Address function) {
  if (now_.tasks++ > 0) return;
  now_.task_teams = now_.own_teams;
  now_.is_task_in_call = thread_.state() == State::openmp;
  now_.has_logged_task = is_in_team() && (now_.is_task_in_call || thread_.runs_program());
  if (!now_.has_logged_task) return;
  thread_.log.append(record::TaskBegin{function, thread_.begin_record()});
  thread_.set_state(State::program);
}

void OpenMp::end_task() {
  if (now_.tasks == 0 || --now_.tasks > 0 || !now_.has_logged_task) return;
  thread_.log.append(record::TaskEnd{thread_.begin_record()});
  thread_.set_state(now_.is_task_in_call ? State::openmp : State::program);
}

void OpenMp::request_lock(Construct construct, Address lock) {
  if (!is_in_team() || !thread_.runs_program() || now_.lock_count == now_.locks.size()) return;
  now_.locks[now_.lock_count++] = {lock, 0};
  now_.awaits_lock = use_of(lock).threads.fetch_add(1, std::memory_order_relaxed) > 0;
  if (!now_.awaits_lock) return;
  const Nanoseconds time = thread_.begin_record();
  thread_.log.append(record::Enter{thread_.sites.current(as_function(construct)), time});
  thread_.set_state(State::openmp);
}

void OpenMp::acquired_lock(Address lock) {
  if (now_.lock_count == 0) return;
  HeldLock& held = now_.locks[now_.lock_count - 1];
  if (held.lock != lock || held.turn != 0) return;
  std::atomic<std::uint32_t>& turns = use_of(lock).turns;
  held.turn = std::max(1U, turns.load(std::memory_order_relaxed) + 1);
  turns.store(held.turn, std::memory_order_relaxed);
  if (!std::exchange(now_.awaits_lock, false)) return;
  thread_.log.append(record::LockAcquired{number_of(lock), held.turn});
  leave();
}

void OpenMp::release_lock(Construct construct, Address lock) {
  const std::span held = std::span(now_.locks).first(now_.lock_count);
  const auto found = std::ranges::find(held, lock, &HeldLock::lock);
  if (found == held.end()) return;
  const std::uint32_t turn = std::exchange(*found, held.back()).turn;
  --now_.lock_count;
  if (use_of(lock).threads.fetch_sub(1, std::memory_order_relaxed) == 1 || !thread_.runs_program()) return;
  thread_.log.append(record::LockReleased{construct, number_of(lock), turn, thread_.begin_record()});
  thread_.set_state(State::program);
}

}  // namespace scout::recorder
