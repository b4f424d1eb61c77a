// The critical path runs backwards from the end of the run. At each wait it changes over to the cause.
#include <boost/unordered/unordered_flat_map.hpp>

#include "analyzer/causes/causes.hpp"
#include "analyzer/sweep/sweep.hpp"
#include "model/grouped.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

constexpr Position end_of_timeline = absent - 1;

/// Where a stretch of the path ends: at the Enter of a record's call, or at its Leave.
struct PathExit : Ref {
  bool is_after_call = false;
};

/// A point at which a stretch of the path can begin. A thread's sequence has the last one first.
struct PathEntry {
  Position position;
  PathExit cause;  ///< its location is not valid at MPI_Init, where the path starts
};

struct Segment {
  LocationId location;
  Position begin;  ///< `absent` at the start of the timeline
  Position end;
  bool ends_after_call;
};

class PathWalker {
 public:
  PathWalker(const Sweep<PathEntry>& sweep, Ref end)
      : sweep_(sweep),
        mail_(sweep, Overloaded{[this](const PathExit& next) { next_ = next; }, [](const PageArrival&) {}}) {
    if (visits_.holds(end.location)) next_ = {end};
  }

  Slice<Segment> run() && {
    mail_.run_until_quiescent([&] {
      while (next_.location.valid() && visits_.holds(next_.location) && step()) {
      }
      if (next_.location.valid() && !visits_.holds(next_.location)) {
        mail_.send(sweep_.walker_of(next_.location), next_);
        next_ = {};
      }
      return false;
    });
    return segments_.cut();
  }

 private:
  /// Where the path last was on a thread.
  struct Visit {
    std::uint32_t page = 0;
    std::size_t entry = 0;
    Position earliest = absent;  ///< of the entries that it has come to
  };

  /// Returns false if it must wait for a page.
  bool step() {
    Visit& visit = visits_[next_.location];
    const auto is_passed = [end = next_.position + (next_.is_after_call ? 1 : 0)](const PathEntry& entry) {
      return entry.position >= end;
    };
    std::optional<Page<PathEntry>> page;
    for (; (page = mail_.page(next_.location, visit.page)); visit.entry = 0) {
      const PathEntry* first = page->nodes.data();
      if (visit.page > 0 && !is_passed(*first)) {
        --visit.page;
      } else if (!page->is_last && is_passed(first[page->nodes.size()])) {
        ++visit.page;
      } else {
        break;
      }
    }
    if (!page) return false;

    const std::span entries(page->nodes.data(), page->nodes.size() + (page->is_last ? 0 : 1));
    visit.entry = partition_near(entries, visit.entry, is_passed);
    const PathExit end = std::exchange(next_, {});
    if (visit.entry == entries.size())
      return segments_.push_back({end.location, absent, end.position, end.is_after_call}), true;
    go_to(entries[visit.entry], end, visit);
    return true;
  }

  /// Where clocks disagree, the path can come to an entry for the second time. It then ends.
  void go_to(const PathEntry& entry, PathExit end, Visit& visit) {
    Position reached_from = absent;
    if (entry.position >= visit.earliest) [[unlikely]] {
      for (; indexed_ < segments_.size(); ++indexed_)
        ends_[Ref{segments_[indexed_].location, segments_[indexed_].begin}.key()] = segments_[indexed_].end;
      if (const auto found = ends_.find(Ref{end.location, entry.position}.key()); found != ends_.end())
        reached_from = found->second;
    }
    visit.earliest = std::min(visit.earliest, entry.position);
    if (reached_from != end.position)
      segments_.push_back({end.location, entry.position, end.position, end.is_after_call});
    if (reached_from == absent) next_ = entry.cause;
  }

  const Sweep<PathEntry>& sweep_;
  ByLocation<Visit> visits_ = sweep_.by_location<Visit>();
  PathExit next_;  ///< the path goes on backwards from here
  Column<Segment> segments_;
  boost::unordered_flat_map<std::uint64_t, Position> ends_;  ///< of the first segments, by their beginnings
  std::size_t indexed_ = 0;
  SweepMail<PathEntry, PathExit> mail_;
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
                          const Column<Segment>& segments) {
  const Grouped<Segment> by_thread(
      trace.threads.items.size(), [&](const Segment& segment) { return segment.location - trace.threads.first; },
      [&](auto use) {
        std::for_each(std::reverse_iterator(segments.end()), std::reverse_iterator(segments.begin()), use);
      });
  auto path = context.by_location<Slice<CriticalStretch>>();
  Column<CriticalStretch> stretches;
  for (const Thread& thread : trace.threads) {
    std::uint32_t point = 0;
    const std::span<Segment> own = by_thread[thread.location - trace.threads.first];
    sort_by(own, [](const Segment& segment) { return segment.end; });
    for (const Segment& segment : own) {
      const std::uint32_t end_row = segment.end == end_of_timeline ? thread.last_row() : thread.row_at(segment.end);
      if (segment.begin == absent) {
        stretches.push_back({{0, end_row}, absent, segment.ends_after_call});
        continue;
      }
      const Slice<SyncPoint>& points = waits.points[thread.location];
      while (point + 1 < points.size() && points[point + 1].position <= segment.begin) ++point;
      stretches.push_back({{thread.row_at(segment.begin), end_row}, point, segment.ends_after_call});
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
        entries.emplace_back(point.position,
                             PathExit{is_init ? Ref() : point.cause, describe(point.sync.kind()).is_for_window_lock()});
      if (point.sync.kind() == WaitKind::finalize) end.consider({true, 0, point.cause});
    }
    count += entries.size();
    std::ranges::reverse(entries);
    graph[thread.location] = entries.cut();
  }
  end = context.exchange.all_reduce(end, std::mem_fn(&PathEnd::consider));

  Sweep sweep({context, count}, std::move(graph));
  Slice<Segment> found = PathWalker(sweep, end.at).run();
  sweep.release();
  Column<Segment> segments;
  sweep.return_results(std::move(found), [&](const Segment& segment) { segments.push_back(segment); });
  return to_stretches(context, trace, waits, segments);
}

}  // namespace scout
