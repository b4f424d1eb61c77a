// The monotonic clock, at a third of the C library's cost.
#pragma once

#include <cstdint>

#include "basics.hpp"

namespace scout::recorder {

/// For one thread. Where the kernel itself trusts the processor's time stamp counter, this reads the counter, and
/// counts on from a reading of the real clock. That is never older than an interval, so the two differ by nanoseconds.
class Clock {
 public:
  static constexpr Nanoseconds interval = 100'000;

  /// Once per process.
  static void choose_source();

  /// 0 if an interval has passed since the last `synchronise`.
  [[nodiscard]] Nanoseconds read() const {
    const std::uint64_t ticks = counter() - base_.ticks;
    return ticks < ticks_in_interval_ ? base_.time + static_cast<Nanoseconds>(ticks * tick_length_ >> 32) : 0;
  }
  Nanoseconds synchronise();

 private:
  struct Reading {
    std::uint64_t ticks = 0;
    Nanoseconds time = 0;
  };

  static std::uint64_t counter() {
#ifdef __x86_64__
    if (has_counter) return __builtin_ia32_rdtsc();
#endif
    return static_cast<std::uint64_t>(now());
  }

  static inline bool has_counter = false;
  Reading base_;
  std::uint64_t ticks_in_interval_ = 0;
  std::uint64_t tick_length_ = 0;  ///< in nanoseconds, with 32 bits after the point
  Reading first_;
};

}  // namespace scout::recorder
