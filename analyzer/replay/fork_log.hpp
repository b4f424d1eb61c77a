#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "model/tables.hpp"

namespace scout {

/// Where the master of a process forked its teams. Its workers need that for their call paths, and may be replayed at
/// the same time.
class ForkLog {
 public:
  /// For each team that the master joins: the path of the fork, or `absent` if another thread forked it.
  void add(std::uint32_t team, LocalPath path) {
    constexpr std::size_t batch = 256;
    const std::lock_guard lock(mutex_);
    std::vector<LocalPath>& paths = paths_[team];
    paths.push_back(path);
    if (paths.size() % batch == 0) changed_.notify_all();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  /// Extends a worker's copy of a team's paths to hold its k-th instance, if the master has one. Waits until that is
  /// known.
  void fetch(std::uint32_t team, std::size_t k, std::vector<LocalPath>& copy) {
    std::unique_lock lock(mutex_);
    const std::vector<LocalPath>& paths = paths_[team];
    changed_.wait(lock, [&] { return is_closed_ || k < paths.size(); });
    copy.insert(copy.end(), paths.begin() + static_cast<std::ptrdiff_t>(copy.size()), paths.end());
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<std::uint32_t, std::vector<LocalPath>> paths_;
  bool is_closed_ = false;
};

}  // namespace scout
