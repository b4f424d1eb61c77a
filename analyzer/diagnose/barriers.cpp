// If every rank waits either at a barrier or before all next meet, the imbalances on both sides of it cancel.
#include <otf2/OTF2_Events.h>

#include <map>

#include "analyzer/diagnose/parts.hpp"

namespace scout {
namespace {

/// The waiting of all ranks around one instance of a barrier.
struct AroundBarrier {
  void merge(const AroundBarrier& other) {
    if (!path.valid()) path = other.path;
    both_sides.merge(other.both_sides);
    least_on_both_sides = std::min(least_on_both_sides, other.least_on_both_sides);
    least_after = std::min(least_after, other.least_after);
  }

  PathId path;
  Tally both_sides;
  Ticks least_on_both_sides = std::numeric_limits<Ticks>::max();
  Ticks least_after = std::numeric_limits<Ticks>::max();
};

/// Calls `visit(collective)` where all ranks wait for each other.
void for_each_meeting(const Evidence& evidence, const TracedProcess& process, auto visit) {
  const Slice<Collective>& rows = evidence.run.matches.processes[process.rank].collectives;
  const Slice<DependencySizes>& sizes = evidence.run.matches.dependencies.collectives[process.rank];
  for (std::size_t i = 0; i < rows.size() && rows[i].completion < process.master().positions; ++i) {
    const double members = std::min(sizes[i].senders, sizes[i].receivers);
    if (rows[i].role.is_complete && is_blocking(rows[i].sequence) && members == evidence.ranks) visit(rows[i]);
  }
}

bool is_barrier(const Collective& row) {
  return row.sequence == Sequence::blocking && row.operation == OTF2_COLLECTIVE_OP_BARRIER;
}

/// Of very many barriers, it looks at evenly spaced runs.
void add_waiting_around(const Evidence& evidence, const TracedProcess& process, std::size_t stride,
                        std::vector<AroundBarrier>& instances) {
  constexpr std::size_t run = 64;
  const Thread& master = process.master();
  const Slice<SyncPoint>& points = evidence.run.waits.points[master.location];
  const SyncPoint* point = points.begin();
  std::size_t barriers = 0;
  std::size_t taken = 0;
  std::optional<std::pair<PathId, Ticks>> before;  // the barrier at which all last met, and the waiting there
  for_each_meeting(evidence, process, [&](const Collective& row) {
    Ticks since = 0;
    Ticks here = 0;
    for (; point != points.end() && point->position <= row.completion; ++point)
      (point->position < row.posting ? since : here) += point->sync.kind() == WaitKind::device ? 0 : Ticks{point->wait};
    if (const auto barrier = std::exchange(before, std::nullopt)) {
      if (taken == instances.size()) instances.emplace_back();
      AroundBarrier own{barrier->first, {}, barrier->second + since + here, since + here};
      own.both_sides.add(own.least_on_both_sides);
      instances[taken++].merge(own);
    }
    if (is_barrier(row) && barriers++ / run % stride == 0) before = {master.call_at(row.completion).path, here};
  });
}

}  // namespace

std::optional<Proposal> find_needless_barrier(const Evidence& evidence) {
  constexpr std::size_t most_instances = 4096;
  constexpr double cancel = 0.75;  // of the waiting on both sides; noise cancels by a third
  double barriers = 0;
  for (const auto& [quantity, path, calls] : evidence.of(Quantity::calls))
    barriers += evidence.purposes[path].time == "mpi_sync_collective" ? calls.largest() : 0;
  if (barriers == 0 || evidence.ranks < 2) return std::nullopt;

  const std::size_t stride = static_cast<std::size_t>(barriers) / most_instances + 1;
  std::vector<AroundBarrier> instances;
  for (const TracedProcess& process : evidence.run.trace.processes)
    add_waiting_around(evidence, process, stride, instances);
  instances = evidence.run.context.exchange.all_reduce(std::move(instances), [](auto& all, auto more) {
    all.resize(std::max(all.size(), more.size()));
    more.resize(all.size());
    merge_each(all, more);
  });

  std::map<PathId, std::pair<double, double>> by_path;  // what cancels, and of how much
  for (const AroundBarrier& instance : instances) {
    auto& [cancelled, waiting] = by_path[instance.path];
    cancelled += static_cast<double>(instance.least_on_both_sides - instance.least_after);
    waiting += instance.both_sides.mean() - static_cast<double>(instance.least_after);
  }
  std::optional<Proposal> best;
  for (const auto& [path, times] : by_path) {
    const double estimate = times.first * static_cast<double>(stride);
    // In a loop with two barriers, each cancels with the other. The first is more likely the one in its middle.
    if (path.valid() && times.first >= cancel * times.second && estimate > (best ? 1.25 * best->estimate : 0))
      best = {{{FindingKind::needless_sync, path}}, threshold::fault, estimate};
  }
  return best;
}

}  // namespace scout
