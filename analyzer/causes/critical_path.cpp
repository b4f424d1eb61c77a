// The critical path runs backwards from the end of the run. At each wait it changes over to the cause.
#include "analyzer/causes/causes.hpp"
#include "analyzer/sweep/sweep.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

constexpr Position end_of_timeline = absent - 1;

/// A point at which a stretch of the path can begin.
struct PathEntry {
  Position position;
  Ref cause;         ///< its location is not valid at MPI_Init, where the path starts
  Position reached;  ///< from where the path came here, if it did
};

struct Segment {
  LocationId location;
  Position begin;  ///< `absent` at the start of the timeline
  Position end;
};

class PathWalker {
 public:
  /// The path goes on, backwards from here.
  struct Signal {
    [[nodiscard]] std::uint64_t key() const { return end.key(); }
    void merge(const Signal&) {}

    Ref end;
  };

  PathWalker(const Sweep& sweep, Graph<PathEntry> entries, Ref end) : sweep_(sweep), entries_(std::move(entries)) {
    for (const Slice<PathEntry>& own : entries_.items) last_visits_.push_back(own.size());
    if (entries_.holds(end.location)) next_ = end;
  }

  bool advance(Signals<Signal>& signals) {
    while (next_.location.valid() && entries_.holds(next_.location)) step();
    if (const Ref away = std::exchange(next_, {}); away.location.valid())
      signals.send(sweep_.owner(away.location), {away});
    return false;
  }
  void receive(const Signal& signal, Signals<Signal>&) { next_ = signal.end; }
  // The path ends by itself where it comes to a point for the second time.
  static std::optional<Blocked> blocked() { return std::nullopt; }
  static void force(Blocked) {}

  Slice<Segment> segments() && { return segments_.cut(); }

 private:
  void step() {
    const Ref end = std::exchange(next_, {});
    PathEntry* entry = last_entry_before(end);
    if (entry != nullptr && entry->reached == end.position) return;
    segments_.push_back({end.location, entry != nullptr ? entry->position : absent, end.position});
    if (entry != nullptr && std::exchange(entry->reached, end.position) == absent) next_ = entry->cause;
  }

  /// It is seldom far from the last visit to that thread.
  PathEntry* last_entry_before(Ref end) {
    const std::span<PathEntry> own = entries_[end.location].rows();
    std::size_t& last_visit = last_visits_[end.location - entries_.first];
    const auto is_before = [&](const PathEntry& entry) { return entry.position < end.position; };
    std::size_t high = last_visit < own.size() && !is_before(own[last_visit]) ? last_visit : own.size();
    std::size_t reach = 1;
    for (; reach <= high && !is_before(own[high - reach]); reach *= 2) high -= reach;
    const std::span<PathEntry> near = own.first(high).last(std::min(reach, high));
    PathEntry* after = std::to_address(std::ranges::partition_point(near, is_before));
    last_visit = static_cast<std::size_t>(after - own.data());
    return last_visit == 0 ? nullptr : after - 1;
  }

  const Sweep& sweep_;
  Graph<PathEntry> entries_;
  std::vector<std::size_t> last_visits_;
  Ref next_;
  Column<Segment> segments_;
};

/// The last rank to enter MPI_Finalize; failing that, the latest record.
struct PathEnd {
  void consider(const PathEnd& later) {
    if (later.at.location.valid() &&
        (!at.location.valid() || std::pair(later.is_finalize, later.time) > std::pair(is_finalize, time))) {
      *this = later;
    }
  }

  bool is_finalize = false;
  Ticks time = 0;
  Ref at;
};

CriticalPath to_stretches(const Context& context, const LocalTrace& trace, const Waits& waits,
                          Column<Segment> segments) {
  std::ranges::reverse(segments);
  sort_by(segments, [](const Segment& segment) { return Ref{segment.location, segment.end}.key(); });
  auto path = context.by_location<Slice<CriticalStretch>>();
  Column<CriticalStretch> stretches;
  std::span<Segment> rest = segments.rows();
  for (const Thread& thread : trace.threads) {
    std::uint32_t point = 0;
    for (const Segment& segment : take_while(rest, [&](const Segment& s) { return s.location == thread.location; })) {
      const std::uint32_t end_row = segment.end == end_of_timeline ? thread.last_row() : thread.row_at(segment.end);
      if (segment.begin == absent) {
        stretches.push_back({{0, end_row}, absent});
        continue;
      }
      const Slice<SyncPoint>& points = waits.points[thread.location];
      while (point + 1 < points.size() && points[point + 1].position <= segment.begin) ++point;
      stretches.push_back({{thread.row_at(segment.begin), end_row}, point});
    }
    path[thread.location] = stretches.cut();
  }
  return path;
}

}  // namespace

CriticalPath follow_critical_path(const Context& context, const LocalTrace& trace, const Waits& waits) {
  context.begin_stage("critical path");
  PathEnd end;
  Column<PathEntry> entries;
  auto graph = context.by_location<Slice<PathEntry>>();
  std::uint64_t count = 0;
  for (const Thread& thread : trace.threads) {
    if (thread.has_calls && !thread.is_accelerator)
      end.consider({false, thread.last_record, {thread.location, end_of_timeline}});
    for (const SyncPoint& point : waits.points[thread.location]) {
      const bool is_init = point.sync.kind() == init_point;
      if (point.wait > 0 || point.sync.is_among_threads() || is_init)
        entries.push_back({point.position, is_init ? Ref() : point.cause, absent});
      if (point.sync.kind() == WaitKind::finalize) end.consider({true, 0, point.cause});
    }
    count += entries.size();
    graph[thread.location] = entries.cut();
  }
  end = context.exchange.all_reduce(end, std::mem_fn(&PathEnd::consider));

  const Sweep sweep(context, count);
  Slice<Segment> found;
  {
    PathWalker walker(sweep, sweep.collect(std::move(graph)), end.at);
    static_cast<void>(sweep.run(walker));  // it is never blocked
    found = std::move(walker).segments();
  }
  Column<Segment> segments;
  sweep.return_results(std::move(found), [&](const Segment& segment) { segments.push_back(segment); });
  return to_stretches(context, trace, waits, std::move(segments));
}

}  // namespace scout
