// Chooses the parts of the timeline that show single calls.
#include <algorithm>

#include "analyzer/views/parts.hpp"

namespace scout::views {
namespace {

/// The cause was delayed before the wait ended, and probably for about as long.
Window window_around(const WaitInstance& wait, Window run) {
  return {std::max(run.from, wait.begin - wait.wait * 3 / 4), std::min(run.to, wait.begin + wait.wait * 3 / 2)};
}

/// The two ranks and their neighbours, in ascending order.
std::vector<Rank> ranks_around(const WaitInstance& wait, std::size_t all_ranks) {
  const std::size_t wanted = all_ranks <= 16 ? all_ranks : 12;
  std::vector<Rank> ranks;
  for (std::uint32_t distance = 0; ranks.size() < wanted; ++distance) {
    for (const std::uint32_t rank :
         {wait.rank - distance, wait.cause - distance, wait.rank + distance, wait.cause + distance}) {
      if (rank < all_ranks && ranks.size() < wanted && std::ranges::count(ranks, rank) == 0) ranks.emplace_back(rank);
    }
  }
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

/// The rows that cover a window; or those around `middle`, if it holds more than `most` MPI calls.
Stretch rows_around(const Thread& thread, Window window, Ticks middle, std::size_t most) {
  const auto is_call = [&](std::uint32_t row) { return thread.paths[thread.calls[row].path].is_mpi; };
  const std::span<const CallRow> rows = thread.calls.rows().subspan(1, thread.last_row() - 1);
  const auto after = std::ranges::partition_point(rows, [&](const CallRow& call) { return call.enter <= middle; });
  auto first = static_cast<std::uint32_t>(after - rows.begin());
  std::uint32_t last = first + 1;
  std::size_t calls = 2;
  const auto look_ahead = [&](std::size_t limit) {
    for (; last < thread.last_row() && thread.calls[last].enter < window.to && calls < limit; ++last)
      calls += is_call(last);
  };
  look_ahead(most / 3);
  for (; first > 0 && thread.calls[first].enter > window.from && calls < most; --first) calls += is_call(first);
  look_ahead(most);
  return {first, last};
}

void add_joined(std::vector<DetailRange>& ranges, Rank rank, std::vector<Stretch> parts) {
  std::ranges::sort(parts, {}, &Stretch::begin_row);
  for (auto next = parts.begin(); next != parts.end();) {
    Stretch rows = *next;
    while (++next != parts.end() && next->begin_row <= rows.end_row)
      rows.end_row = std::max(rows.end_row, next->end_row);
    ranges.push_back({rank, rows});
  }
}

}  // namespace

DetailChoice choose_ranges(const Context& context, const LocalTrace& trace, Window run,
                           std::span<const WaitInstance> waits, bool is_complete) {
  const Definitions& definitions = context.definitions;
  DetailChoice choice;
  Details& details = choice.details;
  details.is_complete = is_complete;
  std::vector<Rank> shown;
  for (const WaitInstance& wait : waits) {
    const auto [from, to] = window_around(wait, run);
    details.waits.push_back({wait.kind, wait.path, wait.rank, wait.cause, definitions.seconds(wait.begin),
                             definitions.seconds(wait.wait), definitions.seconds(from), definitions.seconds(to),
                             ranks_around(wait, definitions.system.processes.size())});
    std::ranges::copy(details.waits.back().ranks, std::back_inserter(shown));
  }
  const std::size_t calls_each = std::min<std::size_t>(Details::most_messages / (shown.size() + 1), 400);
  std::sort(shown.begin(), shown.end());

  for (const TracedProcess& process : trace.processes) {
    const Thread& master = process.master();
    if (!master.has_calls) continue;
    if (details.is_complete) {
      choice.ranges.push_back({process.rank, master.whole()});
    } else if (std::binary_search(shown.begin(), shown.end(), process.rank)) {
      std::vector<Stretch> parts;
      for (std::size_t i = 0; i < waits.size(); ++i) {
        if (std::ranges::count(details.waits[i].ranks, process.rank) == 0) continue;
        const Window window = window_around(waits[i], run);
        parts.push_back(rows_around(master, window, waits[i].begin + waits[i].wait, calls_each));
      }
      add_joined(choice.ranges, process.rank, std::move(parts));
    }
  }
  return choice;
}

}  // namespace scout::views
