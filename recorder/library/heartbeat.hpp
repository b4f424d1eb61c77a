// Samples see a thread only while it uses the CPU. If all ranks of a job sleep, nothing else tells how long it lasted.
#pragma once

#include <pthread.h>

#include <optional>

#include "log_format.hpp"

namespace scout::recorder {

/// A thread that keeps a log's `last_seen` up to date. It is only for the end of a program, since a second thread takes
/// the C library off its fast paths. A process has one at a time.
class Heartbeat {
 public:
  explicit Heartbeat(LogHeader& header);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

 private:
  std::optional<pthread_t> thread_;  ///< unless none could be started
};

}  // namespace scout::recorder
