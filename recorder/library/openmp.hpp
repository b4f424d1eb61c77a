// Records what one thread does in OpenMP, whichever runtime reports it.
#pragma once

#include <array>

#include "log_records.hpp"

namespace scout::recorder {

class Thread;

/// A region that starts within an MPI call is not recorded, nor is anything in it.
///
/// Tasks and locks can be too many and too short to log. So a task that runs within another is a part of that, and a
/// lock is logged only while threads compete for it.
class OpenMp {
 public:
  explicit OpenMp(Thread& thread) : thread_(thread) {}

  Team fork();
  void begin_team(Team team);
  void enter_implicit_barrier();
  void join(Team team);
  void enter(Construct construct);
  void leave();
  void begin_task(Address function);
  void end_task();
  void request_lock(Construct construct, Address lock);
  void acquired_lock(Address lock);
  void release_lock(Construct construct, Address lock);

  /// For another thread that takes over the log.
  void reset() { now_ = {}; }

 private:
  struct HeldLock {
    Address lock = 0;
    std::uint32_t turn = 0;
  };

  [[nodiscard]] bool is_in_team() const;
  [[nodiscard]] bool can_wait() const;

  Thread& thread_;
  std::uint32_t forks_ = 0;
  struct {
    bool is_worker = false;         ///< of a recorded team
    std::uint32_t own_teams = 0;    ///< that it has forked and not joined
    std::uint32_t other_teams = 0;  ///< likewise, that are not recorded
    std::uint32_t tasks = 0;        ///< that run, one within the other
    std::uint32_t task_teams = 0;   ///< `own_teams` when the outermost began
    bool has_logged_task = false;
    bool is_task_in_call = false;
    bool awaits_lock = false;
    std::array<HeldLock, 8> locks;
    std::size_t lock_count = 0;
  } now_;
};

}  // namespace scout::recorder
