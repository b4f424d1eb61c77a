// Where the kernel lets a thread run, and how long it does not.
#pragma once

#include <sched.h>

#include "log.hpp"

namespace scout::recorder {

/// For the calling thread. Time off the CPU is the wall time less the CPU time. It is preempted as far as the scheduler
/// has counted the thread as waiting for a core, or if the thread never gave up its core; and otherwise blocked.
class Scheduling {
 public:
  /// Logs what has changed since the last call. That takes a system call, and a few more after time off the CPU.
  void update(Log& log, Nanoseconds time);
  /// As in a thread that makes no recorded call.
  [[nodiscard]] bool is_overdue(Nanoseconds time) const { return time - updated_at_ > binding_interval; }

 private:
  static constexpr Nanoseconds binding_interval = 100'000'000;

  [[nodiscard]] bool is_undisturbed(Nanoseconds time) const;
  [[nodiscard]] bool has_kept_contested_core(Nanoseconds time) const;
  void read_scheduler(Log& log, Nanoseconds time);

  Nanoseconds off_cpu_ = 0;  ///< the difference of the two clocks
  long yields_ = 0;
  long displacements_ = 0;
  Nanoseconds updated_at_ = 0;
  Nanoseconds clock_read_at_ = 0;
  Nanoseconds disturbed_at_ = 0;
  Nanoseconds displaced_at_ = 0;
  Nanoseconds scheduler_read_at_ = 0;
  Nanoseconds queued_ = 0;     ///< the time that the scheduler has counted
  Nanoseconds preempted_ = 0;  ///< the part of it that is logged
  cpu_set_t cpus_{};
};

}  // namespace scout::recorder
