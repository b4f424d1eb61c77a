#include "clock.hpp"

#include "status_files.hpp"

namespace scout::recorder {

void Clock::choose_source() {
  std::array<char, 32> room{};
  has_counter = read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", room) == "tsc\n";
}

Nanoseconds Clock::synchronise() {
  // The time lies somewhere between the two readings of the counter. They are further apart with cold caches.
  constexpr std::uint64_t longest_reading = 250;
  std::uint64_t before = 0;
  std::uint64_t length = UINT64_MAX;
  Nanoseconds time = 0;
  for (int tries = 0; tries < 3 && length > longest_reading; ++tries) {
    before = counter();
    time = now();
    length = counter() - before;
  }
  ticks_in_interval_ = 0;
  if (length > longest_reading) return time;
  base_ = {before + length / 2, time};
  if (first_.time == 0 || base_.ticks < first_.ticks) first_ = base_;
  if (time - first_.time < interval) return time;
  const double tick = static_cast<double>(time - first_.time) / static_cast<double>(base_.ticks - first_.ticks);
  tick_length_ = static_cast<std::uint64_t>(tick * 0x1p32);
  ticks_in_interval_ = static_cast<std::uint64_t>(static_cast<double>(interval) / tick);
  return time;
}

}  // namespace scout::recorder
