#include <malloc.h>

#include "analyzer/replay/assemble.hpp"

namespace scout {

void add_amount(const Context& context, Share& share, const Replayed& replayed, const Thread& thread, Amount amount) {
  if (amount.value == 0) return;
  PathId path = thread.paths[amount.path].path;
  share.tally.add({amount.metric, path, thread.location}, amount.value);
  const bool is_inclusive = amount.metric == index(Metric::time) || amount.metric >= metric_count;
  if (!is_inclusive || replayed.nodes[replayed.nodes[amount.path].parent].attachment == Attachment::none) return;
  // The program as a whole has the time of a task already, from where the task ran.
  const CallTree& tree = share.paths->tree;
  while (tree[path].region != context.definitions.tasks && (path = tree[path].parent).valid()) {
    share.tally.add({amount.metric, path, thread.location}, amount.value);
  }
}

Share replay(const Context& context, ClockCorrection correction) {
  context.progress.begin(context.exchange, "replay");
  Share share(context);
  const ReplayedRange range = read_locations(context, share, std::move(correction));
  const std::span<Replayed> replayed = range.locations;

  context.progress.begin(context.exchange, "unify");
  share.threads.reserve(replayed.size());
  for (Replayed& location : replayed) share.threads.push_back(std::move(location.thread));
  // Processes without teams or locks all look at the same empty tables.
  const bool is_threaded = std::ranges::any_of(replayed, [](const Replayed& location) {
    return !location.records.memberships.empty() || !location.records.locks.empty();
  });
  for (Replayed& location : replayed) {
    const std::uint32_t thread = context.definitions.system.locations[location.thread.location].thread;
    if (is_threaded || thread == share.records.size()) share.records.push_back(std::move(location.records));
  }
  const auto part_of = [&](Rank rank, auto& by_location) {
    const Process& process = context.definitions.system.processes[rank];
    return std::span(by_location).subspan(process.first_location - share.first_location, process.location_count);
  };
  share.processes.resize(context.partition.first_ranks[context.exchange.self() + 1] - share.first_rank);
  Column<Team> teams;
  for (Rank rank = share.first_rank; TracedProcess & process : share.processes) {
    process.rank = rank;
    process.threads = part_of(rank, share.threads);
    process.records =
        is_threaded ? part_of(rank, share.records) : std::span(share.records).first(process.threads.size());
    form_teams(process, teams);
    ++rank;
  }
  unify_paths(context, share, replayed);

  ReplayColumns columns;

  for (TracedProcess& process : share.processes) {
    const std::span<Replayed> locations = part_of(process.rank, replayed);
    join_threads(share, process, locations, columns);
    move_management_time(context, share, process, locations, columns.timeline);
    for (std::size_t i = 0; i < locations.size(); ++i) {
      for (const Amount& amount : locations[i].amounts)
        add_amount(context, share, locations[i], process.threads[i], amount);
    }
    share.tally.flush(share.values);
    for (Replayed& location : locations) location = {};
  }
  // The definitions and the readers leave many small holes. One call serves the whole process.
  if (context.exchange.is_leader()) malloc_trim(0);
  return share;
}

}  // namespace scout
