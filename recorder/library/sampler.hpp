// Interrupts a thread at intervals of its CPU time, to see what it computes.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <ctime>
#include <optional>
#include <utility>

#include "hooks.hpp"
#include "log_format.hpp"

namespace scout::recorder {

/// A thread that sleeps uses no CPU time, so no sleep or poll is cut short.
class Sampler {
 public:
  using Handler = void(int, siginfo_t*, void*);

  /// Once per process. It takes a signal that the program does not use.
  static void install(Handler* handler);
  /// The program is about to use these signals. Samples go on with another, if one is left.
  static void yield(const sigset_t& signals);
  static bool is_handler(Handler* handler);
  /// For the handler: the instruction that the signal has interrupted, or 0, and whether it is safe to unwind from
  /// there.
  static std::pair<Address, bool> interruption(void* context);
  /// Whether that is in the recorder, or in the preloaded library.
  static bool is_own_code(Address instruction);

  /// For any thread of the process. The handler gets `owner` as the signal's value.
  void start(pid_t thread, void* owner);
  void stop();

 private:
  static void take_free_signal(const sigset_t& blocked);
  void create_timer();
  void delete_timer();

  pid_t thread_ = 0;
  void* owner_ = nullptr;
  std::optional<timer_t> timer_;
};

}  // namespace scout::recorder
