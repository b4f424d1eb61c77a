#include "analyzer/detect/detect.hpp"

#include <numeric>

#include "analyzer/match/pairwise_waits.hpp"

#include "patterns/collectives.hpp"

namespace scout {
namespace {

/// Tells the cause of a pairwise wait.
struct Notice {
  Ref cause;
  LocationId waiter;
  std::uint32_t point;
  Ticks completion;
};

/// Merges the three sources of a thread's points by position: pairwise waits, collectives and teams.
class PointWriter {
 public:
  PointWriter(const Context& context, Share& share)
      : context_(context), share_(share), mail_(context.exchange, [this](const Notice& notice) {
          cause_points_.emplace_back(notice.cause, notice.waiter, notice.point, notice.completion);
        }) {}

  [[gnu::flatten]] void write(TracedProcess& process, Thread& thread, std::span<const SyncPoint> of_teams) {
    PairwiseWaits pairwise(share_, process, thread);
    const bool is_alone = process.threads.size() == 1;
    std::size_t collective = 0;
    const auto next_collective = [&]() -> Position {
      for (; collective < process.collective_waits.size(); ++collective) {
        const Position position = process.mpi.collectives[collective].completion - thread.first_position;
        if (position < thread.positions && process.collective_waits[collective].cause.location.valid()) return position;
      }
      return absent;
    };
    for (Position of_collective = next_collective();;) {
      const Position of_pair = pairwise.first_position();
      const Position of_team = of_teams.empty() ? absent : of_teams.front().position;
      const Position next = std::min({of_collective, of_pair, of_team});
      if (next == absent) break;
      if (next == of_pair) {
        add_pairwise(thread, pairwise.take_first());
        if (is_alone) process.mpi.receives.consumed(process.mpi.receives.size() - pairwise.receives_left());
      } else if (next == of_team) {
        points_.push_back(of_teams.front());
        of_teams = of_teams.subspan(1);
      } else {
        add_collective(thread, next, process.collective_waits[collective]);
        ++collective;
        if (is_alone) {
          process.mpi.collectives.consumed(collective);
          process.collective_waits.consumed(collective);
        }
        of_collective = next_collective();
      }
    }
    thread.points = points_.cut();
  }

  void finish() {
    mail_.finish();
    sort_cause_points();
    share_.cause_points = cause_points_.cut();
  }

 private:
  /// They arrive by waiter. Dealing them into small ranges of positions first leaves little to sort.
  void sort_cause_points() {
    constexpr Position range = 16;
    std::vector<std::size_t> first_ranges{0};  // by thread
    for (const Thread& thread : share_.threads)
      first_ranges.push_back(first_ranges.back() + thread.positions / range + 1);
    const auto range_of = [&](const CausePoint& cause_point) {
      return first_ranges[cause_point.cause.location - share_.first_location] + cause_point.cause.position / range;
    };
    const Column<std::size_t> places(first_ranges.back() + 1);
    for (const CausePoint& cause_point : cause_points_) ++places[range_of(cause_point) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    Slice<CausePoint> arrived = cause_points_.cut();
    cause_points_ = Column<CausePoint>(arrived.size());
    for (std::size_t i = 0; i < arrived.size(); arrived.consumed(++i))
      cause_points_[places[range_of(arrived[i])]++] = arrived[i];
    for (std::size_t begin = 0; const std::size_t end : places) {
      if (end - begin > 1) {
        std::ranges::sort(cause_points_.rows().subspan(begin, end - begin), {}, [](const CausePoint& m) {
          return std::pair(m.cause.position, Ref{m.waiter, m.point}.key());
        });
      }
      begin = end;
    }
  }

  void add_pairwise(const Thread& thread, const Candidate& instance) {
    const Rank rank = context_.rank_of(instance.cause.location);
    const CallRow& call = thread.calls[thread.row_at(instance.waiter.position)];
    const auto point = static_cast<std::uint32_t>(points_.size());
    points_.push_back({instance.waiter.position,
                       {point_kind(instance.kind), Partners::rank, rank},
                       instance.cause,
                       instance.wait,
                       call.duration - std::max<Ticks>(0, instance.lag),
                       call.path});
    if (!context_.options.root_causes) return;
    mail_.post(context_.owner(rank), Notice{instance.cause, thread.location, point, std::max<Ticks>(0, -instance.lag)});
  }

  void add_collective(const Thread& thread, Position position, const CollectiveWait& result) {
    const std::uint32_t row = thread.row_at(position);
    const Call call = thread.call_of(row);
    points_.push_back({position, result.sync, result.cause, result.wait, call.duration() - result.completion,
                       thread.calls[row].path});
    if (const auto metric = wait_metric(result.sync.kind()))
      share_.tally.add(*metric, call.path, thread.location, result.wait);
    if (const auto metric = completion_metric(result.sync.kind())) {
      share_.tally.add(*metric, call.path, thread.location, result.completion);
    }
  }

  const Context& context_;
  Share& share_;
  Column<SyncPoint> points_;
  Column<CausePoint> cause_points_;
  Mailbox<Notice> mail_;
};

}  // namespace

void detect(const Context& context, Share& share) {
  context.progress.begin(context.exchange, "detect");
  if (!context.definitions.windows.empty()) detect_in_windows(context, share);

  PointWriter writer(context, share);
  Column<Stretch> stretches;

  for (TracedProcess& process : share.processes) {
    detect_lock_contention(context, share, process);
    std::vector<Slice<SyncPoint>> of_teams = detect_in_teams(share, process, stretches);
    std::ranges::generate(process.records, [] { return ThreadRecords(); });
    process.teams = {};
    for (std::size_t i = 0; i < process.threads.size(); ++i) {
      Thread& thread = process.threads[i];
      detect_pairwise(context, share, process, thread);

      writer.write(process, thread, of_teams.empty() ? std::span<SyncPoint>() : of_teams[i].rows());
      if (!of_teams.empty()) of_teams[i] = {};
    }
    share.tally.flush(share.values);
    process.mpi = {};
    process.collective_waits = {};
  }
  share.candidates = {};

  writer.finish();
}

}  // namespace scout
