// Chooses what a timeline shows call by call if it cannot hold the whole run.
#include <algorithm>

#include "analyzer/views/parts.hpp"

namespace scout::views {
namespace {

constexpr std::size_t most_rows_in_all = 50'000;

/// The two locations, and the first few of their ranks and of the neighbours.
std::vector<LocationId> locations_around(const Context& context, const SingleWait& wait) {
  constexpr std::uint32_t most_threads = 4;
  const std::vector<Process>& processes = context.definitions.system.processes;
  const std::uint32_t reach = processes.size() <= 16 ? 16 : 3;
  std::vector<LocationId> locations{wait.waiter.location, wait.cause.location};
  for (const Rank middle : {context.rank_of(wait.waiter.location), context.rank_of(wait.cause.location)}) {
    for (std::size_t rank = middle - std::min<std::uint32_t>(middle, reach);
         rank <= middle + reach && rank < processes.size(); ++rank) {
      for (std::uint32_t thread = 0; thread < std::min(processes[rank].location_count, most_threads); ++thread)
        locations.emplace_back(processes[rank].first_location + thread);
    }
  }
  std::sort(locations.begin(), locations.end());
  locations.erase(std::unique(locations.begin(), locations.end()), locations.end());
  return locations;
}

/// The cause was delayed before the wait ended, and probably for about as long. Of more than `most` rows in that time,
/// those around the wait's end are taken.
Stretch rows_around(const Thread& thread, const SingleWait& wait, std::size_t most) {
  const Interval time{wait.begin - wait.ticks * 3 / 4, wait.begin + wait.ticks * 3 / 2};
  const std::span<const CallRow> rows = thread.calls.rows().subspan(1, thread.last_row() - 1);
  const auto after =
      std::ranges::partition_point(rows, [&](const CallRow& call) { return call.enter <= wait.begin + wait.ticks; });
  auto first = static_cast<std::uint32_t>(after - rows.begin());
  std::uint32_t last = first + 1;
  const auto look_ahead = [&](std::size_t limit) {
    while (last < thread.last_row() && thread.calls[last].enter < time.to && last - first < limit) ++last;
  };
  look_ahead(most / 3);
  while (first > 0 && thread.calls[first].enter > time.from && last - first < most) --first;
  look_ahead(most);
  // Only the first row of a call tells when its part of the timeline begins.
  for (std::size_t steps = 0; first > 0 && thread.calls[first].enter <= thread.calls[first - 1].enter && steps < most;
       ++steps)
    --first;
  return {first, last};
}

}  // namespace

std::vector<TrackPlan> plan_surroundings(const Context& context, const LocalTrace& trace,
                                         std::span<const SingleWait> waits) {
  std::vector<std::pair<LocationId, const SingleWait*>> wanted;
  for (const SingleWait& wait : waits) {
    for (const LocationId location : locations_around(context, wait)) wanted.emplace_back(location, &wait);
  }
  const std::size_t rows_each = std::min<std::size_t>(most_rows_in_all / (wanted.size() + 1), 400);
  std::vector<TrackPlan> parts;
  for (const auto& [location, wait] : wanted) {
    if (!trace.threads.holds(location)) continue;
    const Thread& thread = trace.threads[location];
    if (thread.last_row() > 1) parts.push_back({location, rows_around(thread, *wait, rows_each)});
  }
  std::ranges::sort(parts, {}, [](const TrackPlan& part) { return Ref{part.location, part.rows.begin_row}.key(); });

  std::vector<TrackPlan> joined;
  for (const TrackPlan& part : parts) {
    if (joined.empty() || joined.back().location != part.location || joined.back().rows.end_row < part.rows.begin_row)
      joined.push_back(part);
    joined.back().rows.end_row = std::max(joined.back().rows.end_row, part.rows.end_row);
  }
  return joined;
}

}  // namespace scout::views
