// How much of a run the timeline holds call by call.
#pragma once

#include "analyzer/context.hpp"
#include "analyzer/focus/intervals.hpp"
#include "analyzer/replay/bar_log.hpp"

namespace scout::views {

inline std::uint64_t most_calls(const Options& options) { return options.draws_functions ? 10'000'000 : 1 << 20; }

inline bool is_drawn(const Options& options, Rank rank) {
  return !options.drawn_ranks || (options.drawn_ranks->first <= rank && rank <= options.drawn_ranks->last);
}

inline BarLog::Limits bar_limits(const Context& context, const FocusedTime& focus, Rank rank) {
  constexpr std::size_t long_bars = 1 << 16;
  const Options& options = context.options;
  if (!is_drawn(options, rank)) return {};
  const System& system = context.definitions.system;
  const std::size_t ranks =
      options.drawn_ranks ? options.drawn_ranks->last - options.drawn_ranks->first + 1 : system.processes.size();
  const std::size_t each = long_bars / ranks / system.processes[rank].location_count;
  FocusedTime::Cursor cursor(focus);
  const Ticks begin = cursor.pass(0, true);
  const Ticks length = cursor.pass(context.definitions.stated_length, false) - begin;
  return {most_calls(options), each, each == 0 ? BarLog::never : std::max<Ticks>(1, length / static_cast<Ticks>(each)),
          options.draws_functions};
}

}  // namespace scout::views
