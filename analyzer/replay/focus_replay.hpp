// Stops a location's time, its counts and its counters outside the focus.
#pragma once

#include "analyzer/replay/replay_context.hpp"

namespace scout {

class FocusReplay {
 public:
  FocusReplay(ReplayContext& context, const FocusedTime& focus)
      : context_(context), cursor_(focus), counters_(context.definitions.counters.size()) {}

  /// From the run's time of each record to its focused time.
  Ticks pass(Ticks time, bool is_enter) {
    const Ticks now = cursor_.pass(time, is_enter);
    context_.skipped = time - now;
    context_.stack.set_in_focus(cursor_.is_inside());
    if (!new_readings_.empty()) [[unlikely]]
      add_readings(time, now);
    return now;
  }
  /// It belongs to the next record.
  void read(std::uint32_t counter, double reading) { new_readings_.emplace_back(counter, reading); }

 private:
  /// At its last reading.
  struct Counter {
    double reading = 0;
    Ticks time = 0;
    Ticks focused_time = 0;
  };

  void add_readings(Ticks time, Ticks now);

  ReplayContext& context_;
  FocusedTime::Cursor cursor_;
  std::vector<Counter> counters_;
  std::vector<std::pair<std::uint32_t, double>> new_readings_;
};

}  // namespace scout
