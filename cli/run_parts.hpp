// The programs that `scout run` starts, and the logs that they leave in an experiment.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "scout/error.hpp"

namespace scout::cli {

/// Where the recorder's libraries and programs are: beside the executable, or where they were installed with it.
std::filesystem::path recorder_folder();

using Environment = std::map<std::string, std::string>;

/// Runs a program with further variables, and passes on the signals that are sent to this one. Returns its status as a
/// shell would.
int run_to_end(const std::vector<std::string>& command, const Environment& variables = {});

/// While it lives, no other scout converts an experiment's logs.
class LogsLock {
 public:
  explicit LogsLock(const std::filesystem::path& experiment);
  LogsLock(const LogsLock&) = delete;
  LogsLock& operator=(const LogsLock&) = delete;
  ~LogsLock();

 private:
  int descriptor_;
};

/// Turns the logs into the trace. Returns `partial` if the recording stopped before the program did.
ExitStatus convert_logs(const std::filesystem::path& experiment, const LogsLock& lock);

/// The same for an experiment that still has logs, because `scout run` was killed. Does nothing to any other path.
void convert_leftover_logs(const std::filesystem::path& experiment);

}  // namespace scout::cli
