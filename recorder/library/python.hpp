// The functions of a Python program, whose native stack shows only the interpreter.
#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <span>

#include "log.hpp"

namespace scout::recorder {

/// For one thread. The interpreter's stack cannot be read in a signal handler. So a sample is only noted there, and
/// taken at the interpreter's next pause, or at the next MPI call.
class PythonStack {
 public:
  /// Whether the interpreter knows the calling thread.
  [[nodiscard]] static bool is_present() { return is_loaded && knows_thread(); }

  /// Fills in the running functions, innermost first. New ones are defined in the log, and a noted sample is logged.
  std::span<Address> walk(std::span<Address> functions, Log& log);

  /// For the main thread, at whose pauses the interpreter can call `take_sample`.
  void allow_samples(int (*take_sample)(void*));
  /// Whether its samples are to be noted here: it runs a script, as far as is known.
  [[nodiscard]] bool takes_samples() const;
  /// Safe in a signal handler.
  void note_sample(std::uint32_t periods);
  /// At the end of `take_sample`.
  void end_pause();

 private:
  static const bool is_loaded;
  static bool knows_thread();

  boost::unordered_flat_set<void*> defined_;
  int (*take_sample_)(void*) = nullptr;
  bool is_in_script_ = false;
  std::atomic<bool> is_noted_ = false;
  std::atomic<std::uint32_t> periods_ = 0;
  std::atomic<bool> awaits_pause_ = false;
  Nanoseconds paused_at_ = 0;  ///< in CPU time
};

}  // namespace scout::recorder
