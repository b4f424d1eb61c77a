#include "analyzer/detect/parts.hpp"
#include "analyzer/match/pairwise_waits.hpp"
#include "model/grouped.hpp"
#include "patterns/collectives.hpp"

namespace scout {
namespace {

/// A `CausePoint` on its way to the worker of its cause.
struct CauseEntry {
  Ref cause;
  LocationId waiter;
  std::uint32_t point;
  Ticks overhang;
};

/// They arrive by waiter. Dealing them into small ranges of positions first leaves little to sort.
Slice<CausePoint> sorted_by_cause(const ByLocation<Thread>& threads, Slice<CausePoint> arrived) {
  constexpr Position range = 16;
  ByLocation<std::size_t> first_ranges{threads.first, {0}};
  for (const Thread& thread : threads)
    first_ranges.items.push_back(first_ranges.items.back() + thread.positions / range + 1);
  const std::size_t ranges = first_ranges.items.back();
  const auto range_of = [&](const CausePoint& p) { return first_ranges[p.cause.location] + p.cause.position / range; };
  Grouped<CausePoint> grouped(ranges, range_of, [&arrived, passes = 0](auto use) mutable {
    const bool is_last_pass = ++passes == 2;
    for (std::size_t i = 0; i < arrived.size(); ++i) {
      use(arrived[i]);
      if (is_last_pass) arrived.consumed(i);
    }
  });
  const auto order = [](const CausePoint& p) { return std::pair(p.cause.position, Ref{p.waiter, p.point}.key()); };
  for (std::size_t i = 0; i < ranges; ++i) {
    if (grouped[i].size() > 1) std::ranges::sort(grouped[i], {}, order);
  }
  return std::move(grouped).all();
}

/// Merges the three sources of a thread's points by position: pairwise waits, collectives and teams.
class PointWriter {
 public:
  PointWriter(const Context& context, LocalReport& report)
      : context_(context), report_(report), mail_(context.exchange, [this](const CauseEntry& entry) {
          cause_points_.emplace_back(entry.cause, entry.waiter, entry.point, entry.overhang);
        }) {}

  /// If the thread is alone in its process, the matches are freed on the way.
  [[gnu::flatten]] Slice<SyncPoint> write(const Thread& thread, bool is_alone, ProcessMatches& matches,
                                          PairwiseWaits pairwise, std::span<const SyncPoint> of_teams) {
    std::size_t collective = 0;
    const auto next_collective = [&]() -> Position {
      for (; collective < matches.collectives.size(); ++collective) {
        const Position position = matches.collectives[collective].completion - thread.first_position;
        if (position < thread.positions && matches.collective_waits[collective].cause.location.valid()) return position;
      }
      return absent;
    };
    for (Position of_collective = next_collective();;) {
      const Position of_pair = pairwise.first_position();
      const Position of_team = of_teams.empty() ? absent : of_teams.front().position;
      const Position next = std::min({of_collective, of_pair, of_team});
      if (next == absent) return points_.cut();
      if (next == of_pair) {
        add_pairwise(thread, pairwise.take_first());
        if (is_alone) matches.receives.consumed(matches.receives.size() - pairwise.receives_left());
      } else if (next == of_team) {
        points_.push_back(of_teams.front());
        of_teams = of_teams.subspan(1);
      } else {
        add_collective(thread, next, matches.collective_waits[collective++]);
        if (is_alone) matches.collectives.consumed(collective);
        if (is_alone) matches.collective_waits.consumed(collective);
        of_collective = next_collective();
      }
    }
  }

  /// The points at which this worker's threads were the cause, in any order.
  Slice<CausePoint> finish() {
    mail_.finish();
    return cause_points_.cut();
  }

 private:
  void add_pairwise(const Thread& thread, const Candidate& instance) {
    const Rank rank = context_.rank_of(instance.cause.location);
    const CallRow& call = thread.calls[thread.row_at(instance.waiter.position)];
    const auto point = static_cast<std::uint32_t>(points_.size());
    const Synchronisation sync(instance.kind, Partners::rank, rank);
    const Ticks before_interval = call.duration - std::max<Ticks>(0, instance.lag);
    points_.push_back({instance.waiter.position, sync, instance.cause, instance.wait, before_interval, call.path});
    if (!context_.options.root_causes) return;
    mail_.post(context_.owner(rank),
               CauseEntry{instance.cause, thread.location, point, std::max<Ticks>(0, -instance.lag)});
  }

  void add_collective(const Thread& thread, Position position, const CollectiveWait& own) {
    const std::uint32_t row = thread.row_at(position);
    const Call call = thread.call_of(row);
    points_.push_back(
        {position, own.sync, own.cause, own.wait, call.duration() - own.completion, thread.calls[row].path});
    report_.add(describe(own.sync.kind()).metric.id, call.path, thread.location, own.wait);
    if (const auto metric = completion_metric(own.sync.kind()))
      report_.add(*metric, call.path, thread.location, own.completion);
  }

  const Context& context_;
  LocalReport& report_;
  Column<SyncPoint> points_;
  Column<CausePoint> cause_points_;
  Mailbox<CauseEntry> mail_;
};

}  // namespace

Waits detect(const Context& context, const LocalTrace& trace, Matches matches, ByRank<Threading> threading,
             bool keeps_untraced, LocalReport& report) {
  context.begin_stage("detect");
  Waits waits{
      context.by_location<Slice<SyncPoint>>(), {}, context.by_rank<SerialCode>(), std::move(matches.rank_sets), {}};
  const Detection detection{context, trace, matches, report, keeps_untraced ? &waits.untraced : nullptr};
  if (!context.definitions.windows.empty()) detect_in_windows(detection);

  PointWriter writer(context, report);
  Column<Stretch> stretches;
  for (const TracedProcess& process : trace.processes) {
    const Rank rank = process.rank;
    detect_lock_contention(detection, process, threading[rank]);
    waits.serial_code[rank] = find_serial_code(process.master(), threading[rank], stretches);
    std::vector<Slice<SyncPoint>> of_teams = detect_in_teams(process, threading[rank], report);
    threading[rank] = {};
    of_teams.resize(process.threads.size());
    for (std::size_t i = 0; const Thread& thread : process.threads) {
      detect_pairwise(detection, rank, thread);
      const Slice<SyncPoint> own = std::move(of_teams[i++]);
      waits.points[thread.location] = writer.write(thread, process.threads.size() == 1, matches.processes[rank],
                                                   {matches, rank, thread}, own.rows());
    }
    report.flush();
    matches.processes[rank] = {};
  }
  matches = {};
  waits.cause_points = sorted_by_cause(trace.threads, writer.finish());
  return waits;
}

}  // namespace scout
