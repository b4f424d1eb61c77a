// The logs that `scout run` leaves in an experiment, and their way into a trace.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "scout/error.hpp"

namespace scout::cli {

/// A folder of logs. While this lives, or a program that was started meanwhile, no other scout converts them.
class Logs {
 public:
  explicit Logs(std::filesystem::path folder);
  Logs(const Logs&) = delete;
  Logs& operator=(const Logs&) = delete;
  ~Logs();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Whether a recorded process still runs, as far as the file system's locks reach.
  [[nodiscard]] bool are_being_written() const;

  struct Converted {
    std::filesystem::path experiment;  ///< the directory that has the trace
    ExitStatus status;                 ///< `partial` if that is not the whole of a run that reached its end
  };
  /// Turns them into the trace of the experiment that holds them, and removes them. If the `command` is
  /// given and recorded nothing, it prints why instead.
  std::optional<Converted> convert(std::vector<std::string> command = {});
  /// Removes only what scout and its recorder wrote there.
  void remove();

 private:
  std::filesystem::path folder_;
  int lock_;
};

/// Converts the logs that an experiment still has because `scout run` was killed. Does nothing to any other path.
void convert_leftover_logs(const std::filesystem::path& experiment);

}  // namespace scout::cli
