// Interrupts a thread at intervals of its CPU time, to see what it computes between MPI calls.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <ctime>
#include <optional>

#include "log.hpp"
#include "unwind.hpp"

namespace scout::recorder {

/// A thread that sleeps uses no CPU time, so no sleep or poll is cut short.
class Sampler {
 public:
  using Handler = void(int, siginfo_t*, void*);

  /// Once per process. It takes a signal that the program does not use.
  static void install(Handler* handler);
  /// The program is about to use these signals. Samples go on with another, if one is left.
  static void yield(const sigset_t& signals);
  /// For the handler, with its arguments.
  static void take_sample(Log& log, Unwinder& unwinder, const siginfo_t& signal, void* context);

  /// For the calling thread.
  void start();
  void stop();

 private:
  static void take_free_signal(const sigset_t& blocked);
  void create_timer();
  void delete_timer();

  pid_t thread_ = 0;
  clockid_t clock_ = 0;
  std::optional<timer_t> timer_;
};

}  // namespace scout::recorder
