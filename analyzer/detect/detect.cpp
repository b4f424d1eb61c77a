#include "analyzer/detect/parts.hpp"
#include "analyzer/devices/detection.hpp"
#include "analyzer/match/pairwise_waits.hpp"
#include "model/grouped.hpp"
#include "model/sort.hpp"
#include "patterns/collectives.hpp"

namespace scout {
namespace {

/// A `CausePoint` on its way to the worker of its cause.
struct CauseEntry {
  Ref cause;
  LocationId waiter;
  std::uint32_t point;
  bool is_dependency;
  bool is_return;
  Ticks overhang;
};

/// They arrive by waiter. Dealing them into small ranges of positions first leaves little to sort.
Slice<CausePoint> sorted_by_cause(const ByLocation<Thread>& threads, Slice<CausePoint> arrived) {
  const auto order = [](const CausePoint& p) { return std::pair(p.cause.key(), Ref{p.waiter, p.point}.key()); };
  if (std::ranges::is_sorted(arrived, {}, order)) return arrived;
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
  for (std::size_t i = 0; i < ranges; ++i) {
    if (grouped[i].size() > 1) std::ranges::sort(grouped[i], {}, order);
  }
  return std::move(grouped).all();
}

/// Merges the four sources of a thread's points by position: the candidates that count, collectives, settled waits and
/// teams.
class PointWriter {
 public:
  explicit PointWriter(const Detection& detection)
      : detection_(detection), mail_(context_.exchange, [this](const CauseEntry& entry) {
          cause_points_.push_back({entry.cause, entry.waiter, entry.point & 0x3fff'ffff, entry.is_dependency,
                                   entry.is_return, entry.overhang});
        }) {}

  [[gnu::flatten]] Slice<SyncPoint> write(const Thread& thread, const ProcessMatches& matches, PairwiseWaits pairwise,
                                          std::span<const SettledWait> settled_waits,
                                          std::span<const SyncPoint> of_teams) {
    settled_waits_ = settled_waits;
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
      const Position of_other = settled_waits_.empty() ? absent : settled_waits_.front().waiter.position;
      const Position of_team = of_teams.empty() ? absent : of_teams.front().position;
      const Position next = std::min({of_collective, of_pair, of_other, of_team});
      if (next == absent) return points_.cut();
      if (next == of_pair) {
        add_candidate(thread, pairwise.take_first());
      } else if (next == of_team) {
        points_.push_back(of_teams.front());
        of_teams = of_teams.subspan(1);
      } else if (next != of_collective) {
        add_pairwise(thread, std::exchange(settled_waits_, settled_waits_.subspan(1)).front());
      } else {
        add_collective(thread, next, matches.collective_waits[collective++]);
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
  /// Whether the next settled wait stands for the waiting at a position too.
  [[nodiscard]] bool is_taken_over(const Thread& thread, Position position) const {
    return !settled_waits_.empty() && describe(settled_waits_.front().kind).is_hidden() &&
           thread.call_at(settled_waits_.front().waiter.position) == thread.call_at(position);
  }

  void add_candidate(const Thread& thread, const Candidate& wait) {
    if (!is_taken_over(thread, wait.waiter.position)) return add_pairwise(thread, wait);
    const Call call = thread.call_at(wait.waiter.position);
    detection_.list({wait.kind, call.path, thread.location, wait.cause.location, call.enter, wait.wait});
  }

  void add_pairwise(const Thread& thread, const auto& instance) {
    const Rank rank = context_.rank_of(instance.cause.location);
    const CallRow& call = thread.calls[thread.row_at(instance.waiter.position)];
    const auto point = static_cast<std::uint32_t>(points_.size());
    const Synchronisation sync(instance.kind, Partners::rank, rank);
    const Ticks before_interval = call.duration - std::max<Ticks>(0, instance.lag);
    points_.push_back({instance.waiter.position, sync, instance.cause, instance.wait, before_interval, call.path});
    if (instance.wait == 0) return;
    mail_.post(context_.owner(rank),
               CauseEntry{instance.cause, thread.location, point, is_dependency(thread, points_.back()),
                          describe(instance.kind).is_for_progress(), std::max<Ticks>(0, -instance.lag)});
  }

  void add_collective(const Thread& thread, Position position, const CollectiveWait& own) {
    const std::uint32_t row = thread.row_at(position);
    const Call call = thread.call_of(row);
    const WaitKind kind = own.sync.kind();
    const bool is_point = context_.mask().traces(kind);
    const bool tells_wait = is_point && !is_taken_over(thread, position);
    const Ticks before_interval = call.duration() - own.completion;
    if (is_point)
      points_.push_back(
          {position, own.sync, own.cause, tells_wait ? own.wait : Compact(0), before_interval, thread.calls[row].path});
    if (!tells_wait) detection_.list({kind, call.path, thread.location, own.cause.location, call.enter, own.wait});
    if (own.wait > 0) report_.add(describe(kind).metric.id, call.path, thread.location, own.wait);
    if (const auto metric = completion_metric(kind)) report_.add(*metric, call.path, thread.location, own.completion);
  }

  const Detection& detection_;
  const Context& context_ = detection_.context;
  LocalReport& report_ = detection_.report;
  std::span<const SettledWait> settled_waits_;
  Column<SyncPoint> points_;
  Column<CausePoint> cause_points_;
  Mailbox<CauseEntry> mail_;
};

}  // namespace

Waits detect(const Context& context, const LocalTrace& trace, Matches& matches, ByRank<Threading> threading,
             bool lists_waits, LocalReport& report) {
  context.begin_stage("detect");
  Waits waits{context.by_location<Slice<SyncPoint>>(),
              {},
              context.by_rank<SerialCode>(),
              context.by_rank<TeamLosses>(),
              std::move(matches.rank_sets),
              {},
              context.follows_devices() ? context.by_rank<Offload>() : ByRank<Offload>()};
  const Detection detection{context, trace, matches, report, matches.settled, lists_waits ? &waits.listed : nullptr};
  if (!context.definitions.windows.empty()) detect_in_windows(detection);
  for (const TracedProcess& process : trace.processes)
    detect_lock_contention(detection, process, threading[process.rank]);
  sort_by(matches.settled, [](const SettledWait& wait) { return wait.waiter.key(); });
  Slice<SettledWait> settled_waits = matches.settled.cut();
  std::span<SettledWait> rest = settled_waits.rows();

  PointWriter writer(detection);
  Column<Stretch> stretches;
  std::optional<DeviceDetection> devices;
  if (context.follows_devices()) devices.emplace(detection);
  for (const TracedProcess& process : trace.processes) {
    const Rank rank = process.rank;
    waits.serial_code[rank] = find_serial_code(process.master(), threading[rank], stretches);
    std::vector<Slice<SyncPoint>> of_teams = detect_in_teams(process, threading[rank], report);
    of_teams.resize(process.threads.size());
    if (devices) waits.offloads[rank] = devices->run(process, std::move(threading[rank].devices));
    for (std::size_t i = 0; const Thread& thread : process.threads) {
      detect_pairwise(detection, rank, thread);
      const auto is_own = [&](const SettledWait& wait) { return wait.waiter.location == thread.location; };
      const std::span<SettledWait> counted = detect_hidden(detection, rank, thread, take_while(rest, is_own));
      const Slice<SyncPoint> own = std::move(of_teams[i++]);
      waits.points[thread.location] = writer.write(thread, matches.processes[rank], {matches, rank, thread}, counted,
                                                   devices ? devices->with_points(thread, own.rows()) : own.rows());
    }
    report.flush();
    waits.team_losses[rank] = find_team_losses(process, threading[rank], waits.points, matches.overview);
    threading[rank] = {};
    matches.processes[rank].collective_waits = {};
    matches.processes[rank].window_records = {};
  }
  matches.candidates = {};
  settled_waits = {};
  waits.cause_points = sorted_by_cause(trace.threads, writer.finish());
  return waits;
}

}  // namespace scout
