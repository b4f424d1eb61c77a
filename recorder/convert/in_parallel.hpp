// Shares tasks among the cores that the process may use.
#pragma once

#include <sched.h>

#include <atomic>
#include <future>
#include <vector>

namespace scout::recorder {

inline std::size_t usable_cores() {
  cpu_set_t cpus{};
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cpus)) : 1;
}

/// Calls `work(i)` for each i below `count`. If any throws, so does this, once all have ended.
template <class Work>
void in_parallel(std::size_t count, Work work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::min(count, usable_cores()));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = 0; (i = next++) < count;) work(i);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace scout::recorder
