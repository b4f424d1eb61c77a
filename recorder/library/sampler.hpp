// Interrupts a thread at intervals of its CPU time, to see what it computes between MPI calls.
#pragma once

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

  /// Once per process. If the program has its own use for the signal, there are no samples.
  static void install(Handler* handler);
  /// For the handler, with its arguments.
  static void take_sample(Log& log, Unwinder& unwinder, const siginfo_t& signal, void* context);

  /// For the calling thread.
  void start();
  void stop();

 private:
  std::optional<timer_t> timer_;
};

}  // namespace scout::recorder
