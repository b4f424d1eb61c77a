#include "analyzer/replay/focus_replay.hpp"

#include <cmath>

namespace scout {

// Between two readings, a counter is taken to grow evenly.
void FocusReplay::add_readings(Ticks time, Ticks now) {
  for (const auto& [id, reading] : new_readings_) {
    const Counter last = std::exchange(counters_[id], {reading, time, now});
    const double share = time > last.time
                             ? static_cast<double>(now - last.focused_time) / static_cast<double>(time - last.time)
                             : static_cast<double>(cursor_.is_inside());
    const double growth = share * (reading - last.reading);
    context_.stack.readings()[id] += context_.definitions.counters[id].is_integer ? std::round(growth) : growth;
  }
  new_readings_.clear();
}

}  // namespace scout
