// Tells whether a thread worked between two polls.
#pragma once

#include <algorithm>

#include "basics.hpp"

namespace scout::recorder {

/// Reading the CPU clock is a system call, so it is done at most once in the time of the shortest sleep.
class PollGaps {
 public:
  /// At the end of a poll that found nothing.
  void begin(Nanoseconds time) {
    if (time - read_at_ > shortest_sleep) read_cpu_clock(time);
  }

  /// Whether the gap that began last was too short for work, or the thread slept in it.
  bool is_idle(Nanoseconds begin, Nanoseconds end) {
    const Nanoseconds gap = end - begin;
    if (gap <= shortest_sleep) return gap <= longest_without_work;
    const Nanoseconds cpu_at_begin = cpu_ + (begin - read_at_);
    read_cpu_clock(end);
    // A share of the gap alone would take work for sleep whenever the thread loses its core.
    return cpu_ - cpu_at_begin <= std::min(gap / 2, cost_of_sleep + gap / 1000);
  }

 private:
  static constexpr Nanoseconds longest_without_work = 5'000;
  static constexpr Nanoseconds shortest_sleep = 50'000;  ///< Linux's default timer slack
  static constexpr Nanoseconds cost_of_sleep = 100'000;  ///< at most, in CPU time

  void read_cpu_clock(Nanoseconds time) {
    read_at_ = time;
    cpu_ = now(CLOCK_THREAD_CPUTIME_ID);
  }

  Nanoseconds read_at_ = 0;
  Nanoseconds cpu_ = 0;
};

}  // namespace scout::recorder
