// A launcher can hang when it is asked to end. That of Open MPI 4.1 sometimes does if a rank is in MPI_Finalize: it
// kills the ranks, and then deadlocks in PMIx_server_finalize.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <utility>

namespace scout::cli {

/// Kills the launchers of a command that have outlived their ranks. No other process is touched, since it may be
/// saving the program's results.
class LauncherWatch {
 public:
  /// `has_ranks` tells of those that are no children of a launcher, as on other nodes.
  LauncherWatch(pid_t command, std::function<bool()> has_ranks) : command_(command), has_ranks_(std::move(has_ranks)) {}

  /// To be called often, once the command was asked to end.
  void look();
  [[nodiscard]] bool has_killed() const { return has_killed_; }

 private:
  using Clock = std::chrono::steady_clock;

  pid_t command_;
  std::function<bool()> has_ranks_;
  std::map<pid_t, Clock::time_point> alone_since_;
  bool has_killed_ = false;
};

}  // namespace scout::cli
