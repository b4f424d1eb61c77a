// The recording of a process: its start, its threads, and its end.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <string>
#include <vector>

#include "thread.hpp"

namespace scout::recorder {

class Process {
 public:
  /// What a thread is at first. Each kind hands its log on to a later thread of the same kind.
  enum class Role : std::uint8_t { own, worker };

  /// Null unless the calling thread is being recorded.
  static Thread* current_thread() { return is_recording() ? this_thread : nullptr; }
  /// Starts to record it, if need be.
  static Thread* thread(Role role = Role::own) {
    if (!is_recording()) return nullptr;
    return this_thread != nullptr ? this_thread : attach(role);
  }

  /// Before there is a log. The calling thread becomes the first, and those that exist now are the program's.
  /// Null if that has happened before.
  static Thread* prepare();
  static void start_recording(std::string folder, const LogHeader& header);
  /// Ends the logs of all threads.
  static void stop_recording();
  static void record_without_mpi();
  static void abandon();

 private:
  static bool is_recording() { return recording->load(std::memory_order_acquire); }
  static Thread* attach(Role role);
  static void detach(void* thread);
  static void on_tick(int, siginfo_t* signal, void* context);
  static void stop_threads();

  /// It is false in a child, which must leave the logs alone.
  static std::atomic<bool>* const recording;
  /// With this model, a signal handler can read it.
  [[gnu::tls_model("initial-exec")]] static constinit inline thread_local Thread* this_thread = nullptr;
};

}  // namespace scout::recorder
