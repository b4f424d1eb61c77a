// Copies the calls, the messages and the critical path of the chosen strips.
#include <algorithm>

#include "analyzer/views/views.hpp"

namespace scout::views {
namespace {

/// Finds the call path with the most time between two calls.
class GapReader {
 public:
  explicit GapReader(const Thread& thread) : thread_(thread), sums_(thread.paths.size()) {}

  std::pair<PathId, Ticks> largest(Stretch rows) {
    const CallRow& opening = thread_.calls[rows.begin_row];
    sums_[opening.path] = -opening.duration;
    thread_.for_each_term(rows, [&](LocalPath path, Ticks ticks) { sums_[path] += ticks; });
    std::pair<PathId, Ticks> best;
    thread_.for_each_term(rows, [&](LocalPath path, Ticks) {
      if (const Ticks sum = std::exchange(sums_[path], 0); sum > best.second) best = {thread_.paths[path].path, sum};
    });
    sums_[opening.path] = 0;
    return best;
  }

 private:
  const Thread& thread_;
  std::vector<Ticks> sums_;  ///< by local path; zero between uses
};

/// A wait among threads counts as a call if it is long enough to be seen.
void add_range_calls(const Definitions& definitions, const Thread& thread, DetailRange range, Window time,
                     Details& details) {
  const auto [first, last] = range.rows;
  const Ticks visible = (time.to - time.from) / std::min<Ticks>(last - first, 100);
  const SyncPoint* point = std::ranges::partition_point(
      thread.points, [&](const SyncPoint& p) { return thread.row_at(p.position) < range.rows.begin_row; });
  GapReader gaps(thread);
  std::uint32_t previous = first;
  Ticks covered = time.from;
  for (std::uint32_t row = first; row <= last && row < thread.last_row(); ++row) {
    Ticks wait = 0;
    for (; point != thread.points.end() && thread.row_at(point->position) <= row; ++point) wait += point->wait;
    const bool is_mpi = thread.paths[thread.calls[row].path].is_mpi;
    if (!is_mpi && wait <= visible) continue;
    const Call call = thread.call_of(row);
    if (call.enter < covered) continue;  // a further row of a call, or a call within it
    const auto [before, ticks] = gaps.largest({std::exchange(previous, row), row});
    const float share = static_cast<float>(ticks) / static_cast<float>(std::max<Ticks>(call.enter - covered, 1));
    covered = is_mpi ? call.leave : call.enter + wait;
    details.calls.push_back({range.rank, call.path, definitions.seconds(call.enter), definitions.seconds(covered),
                             static_cast<float>(definitions.seconds(wait)), before, std::clamp(share, 0.0F, 1.0F)});
  }
}

/// On any thread of the rank.
void add_range_path(const Definitions& definitions, const TracedProcess& process, Window time, Details& details) {
  std::vector<Window> parts;
  for (const Thread& thread : process.threads) {
    const auto* part = std::ranges::partition_point(
        thread.critical_path, [&](const CriticalStretch& each) { return times_of(thread, each).to < time.from; });
    for (; part != thread.critical_path.end() && times_of(thread, *part).from < time.to; ++part) {
      const auto [from, to] = times_of(thread, *part);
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

void copy_messages(const Context& context, Share& share) {
  for (const DetailRange& range : share.strips) {
    const TracedProcess& process = share.process(range.rank);
    const Thread& master = process.threads.front();
    const auto row_of = [&](const Receive& receive) {
      return receive.completion < master.positions ? master.row_at(receive.completion) : absent;
    };
    const Receive* receive = std::ranges::lower_bound(process.mpi.receives, range.rows.begin_row, {}, row_of);
    for (; receive != process.mpi.receives.end() && row_of(*receive) <= range.rows.end_row; ++receive) {
      const Ticks arrival = master.calls[row_of(*receive)].enter + receive->offset;
      share.views.details.messages.push_back({context.rank_of(receive->origin.send.location), range.rank,
                                              context.definitions.seconds(arrival - receive->origin.flight),
                                              context.definitions.seconds(arrival)});
    }
  }
}

void copy_calls(const Context& context, Share& share) {
  const Definitions& definitions = context.definitions;
  Details& details = share.views.details;
  for (const DetailRange& range : share.strips) {
    const TracedProcess& process = share.process(range.rank);
    const Thread& master = process.threads.front();
    const Window time{master.calls[range.rows.begin_row].enter, master.calls[range.rows.end_row].enter};
    details.strips.push_back({range.rank, definitions.seconds(time.from), definitions.seconds(time.to)});
    add_range_calls(definitions, master, range, time, details);
    add_range_path(definitions, process, time, details);
  }
}

}  // namespace scout::views
