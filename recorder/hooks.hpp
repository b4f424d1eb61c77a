// What the preloaded library tells the recorder, once it has loaded one. Each call is about the calling thread.
#pragma once

#include <csignal>
#include <cstdint>

#include "routines.hpp"

namespace scout::recorder {

using Address = std::uintptr_t;

/// One execution of a parallel region.
struct Team {
  std::uint32_t master = 0;  ///< the number of the thread that forked it
  std::uint32_t fork = 0;    ///< counts that thread's forks from 1; 0 if the team is not recorded
};

/// A call of the C library, from before it is made until after.
struct RoutineCall {
  Routine routine;
  int descriptor;  ///< of a routine that opens a file, only after the call
  Address caller;
  std::int64_t bytes = 0;   ///< only after the call; negative if it failed
  std::int64_t enter = 0;   ///< the recorder's own
  bool is_polling = false;  ///< the same: it is a sleep between polls
};

class Hooks {
 public:
  /// Starts to record a program that has not started MPI.
  virtual void record_without_mpi() = 0;
  /// Stops that, and removes its logs.
  virtual void abandon() = 0;
  /// The program is about to use these signals, so the sampler gives them up.
  virtual void yield_signals(const sigset_t& signals) = 0;
  [[nodiscard]] virtual bool is_sampling(const struct sigaction& action) const = 0;

  /// Whether a thread that this one starts now is the program's, and not that of MPI or of an OpenMP runtime.
  virtual bool runs_program() = 0;
  virtual void begin_thread() = 0;

  virtual Team fork() = 0;
  virtual void begin_team(Team team) = 0;
  virtual void enter_implicit_barrier() = 0;
  virtual void join(Team team) = 0;
  virtual void enter(Construct construct) = 0;
  /// Of a construct, or of an implicit barrier that does not end its region.
  virtual void leave() = 0;
  virtual void begin_task(Address function) = 0;
  virtual void end_task() = 0;
  virtual void request_lock(Construct construct, Address lock) = 0;
  virtual void acquired_lock(Address lock) = 0;
  virtual void release_lock(Construct construct, Address lock) = 0;

  /// Returns whether `after` is to follow. Both keep errno, and are safe in a signal handler.
  virtual bool before(RoutineCall& call) = 0;
  virtual void after(const RoutineCall& call) = 0;

  /// Calls `function(data)` at a time when the recorder has no descriptor open. It must not be a cancellation point.
  virtual void without_descriptors(void (*function)(void*), void* data) = 0;

 protected:
  ~Hooks() = default;
};

}  // namespace scout::recorder
