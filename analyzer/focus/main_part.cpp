// A rank's beat is the call path that it comes back to in most slices of the run. The steps last as long as the beat.
#include "analyzer/focus/main_part.hpp"

namespace scout {
namespace {

constexpr std::size_t sampled_ranks = 7;
constexpr std::size_t slices = 1024;
constexpr std::size_t sampled_calls = 32;  // at each end of a slice
constexpr std::size_t fewest_beats = 5;
// Of the time between the start and the end of MPI.
constexpr double long_part = 0.1;
constexpr double shortest_main_part = 0.05;
constexpr double shortest_seconds = 1e-3;

/// What one rank says.
struct Repetition {
  Ticks begin = 0;
  Ticks end = 0;
  Ticks step = 0;  ///< the longest
};

/// For each slice that has the beat, from its first call to its last.
std::vector<Interval> beats_of(const Thread& thread, Interval window) {
  std::vector<std::vector<Interval>> by_path(thread.paths.size());
  std::span<const CallRow> rest = thread.calls.rows().subspan(1, thread.last_row() - 1);
  const Ticks width = (window.to - window.from) / static_cast<Ticks>(slices) + 1;
  const auto take_before = [&](Ticks time) {
    const auto end = std::ranges::partition_point(rest, [&](const CallRow& call) { return call.enter < time; });
    return std::span(std::exchange(rest, {end, rest.end()}).begin(), end);
  };
  take_before(window.from);
  for (Ticks from = window.from; from < window.to; from += width) {
    const std::span<const CallRow> calls = take_before(std::min(from + width, window.to));
    const std::size_t count = std::min(calls.size(), sampled_calls);
    for (const std::span<const CallRow> sample : {calls.first(count), calls.last(count)}) {
      for (const CallRow& call : sample) {
        if (call.enter < from) continue;  // a further row of an earlier call
        std::vector<Interval>& beats = by_path[call.path];
        if (beats.empty() || beats.back().from < from) beats.push_back({call.enter, 0});
        beats.back().to = call.enter + call.duration;
      }
    }
  }
  return std::move(*std::ranges::max_element(by_path, {}, &std::vector<Interval>::size));
}

/// The start-up and the ending may make the same call a few times, far from the rest.
std::span<const Interval> without_strays(std::span<const Interval> beats, Ticks long_pause) {
  for (std::size_t begin = 0, end = 1; end <= beats.size(); ++end) {
    if (end < beats.size() && beats[end].from - beats[end - 1].from < long_pause) continue;
    if (5 * (end - begin) >= 4 * beats.size()) return beats.subspan(begin, end - begin);
    begin = end;
  }
  return beats;
}

Repetition repetition_on(const Thread& thread, Interval window, Ticks long_pause) {
  const std::vector<Interval> all = beats_of(thread, window);
  const std::span<const Interval> beats = without_strays(all, long_pause);
  if (beats.size() < fewest_beats) return {window.from, window.to, 0};
  // The first step may still wait for the start-up of other ranks.
  Repetition repetition{beats[1].from, beats.back().to, 0};
  for (std::size_t i = 2; i < beats.size(); ++i)
    repetition.step = std::max(repetition.step, beats[i].from - beats[i - 1].from);
  return repetition;
}

}  // namespace

std::optional<MainPart> find_main_part(const Context& context, const LocalTrace& trace, const Overview& overview) {
  const Definitions& definitions = context.definitions;
  const Ticks from = overview.window_begin();
  const Interval window{from, std::max(from, overview.window_end())};
  const auto length = static_cast<double>(window.to - window.from);
  const auto long_time =
      static_cast<Ticks>(std::max(long_part * length, shortest_seconds * definitions.ticks_per_second));

  std::vector<Repetition> found;
  const std::size_t ranks = definitions.system.processes.size();
  const std::size_t count = std::min(ranks, sampled_ranks);
  for (std::size_t i = 0; i < count; ++i) {
    const Rank rank{i * ranks / count};
    if (!trace.processes.holds(rank) || !trace.processes[rank].master().has_calls) continue;
    found.push_back(repetition_on(trace.processes[rank].master(), window, long_time));
  }
  found = context.exchange.reduce(std::move(found), concatenate);
  if (found.empty()) return std::nullopt;

  const auto median = [&](Ticks Repetition::*field) {
    std::ranges::sort(found, {}, field);
    return found[found.size() / 2].*field;
  };
  const Repetition main{median(&Repetition::begin), median(&Repetition::end), median(&Repetition::step)};
  // In a uniform run too, up to two steps lie before the second beat, and one after the last.
  const bool has_start_up = main.begin - window.from - 2 * main.step > long_time;
  const bool has_ending = window.to - main.end - main.step > long_time;
  const bool is_long_enough = static_cast<double>(main.end - main.begin) > shortest_main_part * length;
  if (!is_long_enough || !(has_start_up || has_ending)) return std::nullopt;
  return MainPart{definitions.seconds(main.begin), definitions.seconds(main.end),
                  has_start_up ? definitions.seconds(main.begin - window.from) : 0,
                  has_ending ? definitions.seconds(window.to - main.end) : 0};
}

}  // namespace scout
