// Copies the calls, the messages and the critical path of the chosen ranges.
#include <algorithm>

#include "analyzer/views/parts.hpp"
#include "model/sparse_sums.hpp"

namespace scout::views {
namespace {

/// The call path with the most time between two calls, and that time. `sums` is room to work in, by local path.
std::pair<PathId, Ticks> largest_in_gap(const Thread& thread, Stretch rows, SparseSums<Ticks>& sums) {
  sums.clear();
  thread.for_each_term(rows, [&](LocalPath path, Ticks ticks) { sums.add(path, ticks); });
  sums.add(thread.calls[rows.begin_row].path, -thread.calls[rows.begin_row].duration);
  std::pair<PathId, Ticks> best;
  for (const LocalPath path : sums.used()) {
    if (sums[path] > best.second) best = {thread.paths[path].path, sums[path]};
  }
  return best;
}

/// A wait among threads counts as a call if it is long enough to be seen.
void add_range_calls(const Definitions& definitions, const Thread& thread, const Slice<SyncPoint>& points,
                     DetailRange range, Window time, Details& details) {
  const auto [first, last] = range.rows;
  const Ticks visible = (time.to - time.from) / std::min<Ticks>(last - first, 100);
  const SyncPoint* point = std::ranges::partition_point(
      points, [&](const SyncPoint& p) { return thread.row_at(p.position) < range.rows.begin_row; });
  SparseSums<Ticks> sums(thread.paths.size());
  std::uint32_t previous = first;
  Ticks covered = time.from;
  for (std::uint32_t row = first; row <= last && row < thread.last_row(); ++row) {
    Ticks wait = 0;
    for (; point != points.end() && thread.row_at(point->position) <= row; ++point) wait += point->wait;
    const bool is_mpi = thread.paths[thread.calls[row].path].is_mpi;
    if (!is_mpi && wait <= visible) continue;
    const Call call = thread.call_of(row);
    if (call.duration() == 0 && !thread.focus_edges.empty()) continue;  // outside the focus
    if (call.enter < covered) continue;                                 // a further row of a call, or a call within it
    const auto [before, ticks] = largest_in_gap(thread, {std::exchange(previous, row), row}, sums);
    const float share = static_cast<float>(ticks) / static_cast<float>(std::max<Ticks>(call.enter - covered, 1));
    covered = is_mpi ? call.leave : call.enter + wait;
    details.calls.push_back({range.rank, call.path, definitions.seconds(call.enter), definitions.seconds(covered),
                             static_cast<float>(definitions.seconds(wait)), before, std::clamp(share, 0.0F, 1.0F)});
  }
}

/// On any thread of the rank.
void add_range_path(const Definitions& definitions, const Timelines& timelines, const TracedProcess& process,
                    Window time, Details& details) {
  std::vector<Window> parts;
  for (const Thread& thread : process.threads) {
    const Slice<CriticalStretch>& own = timelines.critical_path[thread.location];
    const auto* part = std::ranges::partition_point(
        own, [&](const CriticalStretch& each) { return timelines.times_of(thread, each).to < time.from; });
    for (; part != own.end() && timelines.times_of(thread, *part).from < time.to; ++part) {
      const auto [from, to] = timelines.times_of(thread, *part);
      parts.push_back({std::max(from, time.from), std::min(to, time.to)});
    }
  }
  std::ranges::sort(parts, {}, &Window::from);
  const Ticks seam = process.threads.size() > 1 ? (time.to - time.from) / 1000 : 0;
  for (auto next = parts.begin(); next != parts.end();) {
    Window part = *next;
    while (++next != parts.end() && next->from <= part.to + seam) part.to = std::max(part.to, next->to);
    if (part.to <= part.from) continue;
    details.critical.push_back({process.rank, definitions.seconds(part.from), definitions.seconds(part.to)});
  }
}

}  // namespace

void copy_messages(const Context& context, const LocalTrace& trace, const Matches& matches, DetailChoice& choice) {
  for (const DetailRange& range : choice.ranges) {
    const Thread& master = trace.processes[range.rank].master();
    const Slice<Receive>& receives = matches.processes[range.rank].receives;
    const auto row_of = [&](const Receive& receive) {
      return receive.completion < master.positions ? master.row_at(receive.completion) : absent;
    };
    const Receive* receive = std::ranges::lower_bound(receives, range.rows.begin_row, {}, row_of);
    for (; receive != receives.end() && row_of(*receive) <= range.rows.end_row; ++receive) {
      if (!is_in_focus(master.focus_edges.rows(), receive->completion)) continue;
      const Ticks arrival = master.calls[row_of(*receive)].enter + receive->offset;
      choice.details.messages.push_back({context.rank_of(receive->matched.send.location), range.rank,
                                         context.definitions.seconds(arrival - receive->matched.flight),
                                         context.definitions.seconds(arrival)});
    }
  }
}

void copy_calls(const Definitions& definitions, const Timelines& timelines, DetailChoice& choice) {
  Details& details = choice.details;
  for (const DetailRange& range : choice.ranges) {
    const TracedProcess& process = timelines.trace.processes[range.rank];
    const Thread& master = process.master();
    const Window time{master.calls[range.rows.begin_row].enter, master.calls[range.rows.end_row].enter};
    details.ranges.push_back({range.rank, definitions.seconds(time.from), definitions.seconds(time.to)});
    add_range_calls(definitions, master, timelines.waits.points[master.location], range, time, details);
    add_range_path(definitions, timelines, process, time, details);
  }
}

}  // namespace scout::views
