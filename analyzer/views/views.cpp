#include <fmt/core.h>

#include "analyzer/views/limits.hpp"
#include "analyzer/views/pair_sums.hpp"
#include "analyzer/views/parts.hpp"
#include "analyzer/views/worst_waits.hpp"
#include "scout/error.hpp"

namespace scout {
namespace views {
namespace {

struct DrawnSize {
  DrawnSize& operator+=(const DrawnSize& other) { return calls += other.calls, sends += other.sends, *this; }

  std::uint64_t calls = 0;
  std::uint64_t sends = 0;
};

/// Calls `use(send, receiver)` for each send in the focus.
void for_each_send(const TracedProcess& process, const MpiRecords& mpi, bool is_whole_run, auto use) {
  const Link* links = mpi.links.data();
  for (const Send& send : mpi.sends) {
    if (send.envelope.link == absent || (!is_whole_run && !process.is_in_focus(send.posting))) continue;
    if (const Rank peer = links[send.envelope.link].peer; peer.valid()) use(send, peer);
  }
}

/// The threads of the drawn ranks from end to end. Of the others, only what they send to those.
std::vector<TrackPlan> plan_everything(const Context& context, const LocalTrace& trace, const ByRank<MpiRecords>& mpi) {
  std::vector<TrackPlan> plans;
  for (const TracedProcess& process : trace.processes) {
    const bool is_own_drawn = is_drawn(context.options, process.rank);
    const std::size_t first = plans.size();
    for (const Thread& thread : process.threads)
      plans.push_back({thread.location, is_own_drawn && thread.has_calls ? thread.whole() : Stretch{0, 0}});
    if (is_own_drawn && trace.focus.is_whole()) plans[first].sends.reserve(mpi[process.rank].sends.size());
    for_each_send(process, mpi[process.rank], trace.focus.is_whole(), [&](const Send& send, Rank peer) {
      if (!is_own_drawn && !is_drawn(context.options, peer)) return;
      const auto [location, position] = process.ref_at(send.posting);
      plans[first + location - process.master().location].sends.push_back(
          {0, position, peer, send.envelope.tag, send.envelope.size});
    });
  }
  std::erase_if(plans, [](const TrackPlan& plan) { return plan.rows.end_row == 0 && plan.sends.empty(); });
  return plans;
}

/// Calls `use(row, position)` for those rows of a table of its process that lie in a plan and in the focus.
template <class Row>
void for_each_in(const Thread& thread, Stretch rows, const Slice<Row>& table, Position Row::*where, auto use) {
  const auto is_before = [&](std::uint32_t end) {
    return [&, end](const Row& row) { return thread.row_at(row.*where - thread.first_position) < end; };
  };
  std::span<Row> rest = rows_on(thread, table, where);
  take_while(rest, is_before(rows.begin_row));
  for (const Row& row : take_while(rest, is_before(rows.end_row))) {
    const Position position = row.*where - thread.first_position;
    if (is_in_focus(thread.focus_edges.rows(), position)) use(row, position);
  }
}

/// Coarser times keep a bar of the usual length in two bytes, where that is needed to fit a page.
int time_shift_for(const Context& context, const Sketch& sketch, Interval run) {
  constexpr std::uint64_t most_exact_calls = 500'000;
  if (!sketch.views.is_whole || sketch.calls <= most_exact_calls || context.options.draws_functions) return 0;
  const auto [first, last] = sketch.views.drawn_ranks;
  const std::uint64_t bars_each = 2 * sketch.calls / (last - first + 1) + 1;
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(run.to - run.from) / bars_each / 2048));
}

std::vector<Ticks> run_times_of(const FocusedTime& focus, Interval run) {
  constexpr int steps = 1024;
  std::vector<Ticks> times;
  if (focus.run_time(run.to, true) == run.to) return times;
  for (int step = 0; step <= steps; ++step) {
    const auto passed = static_cast<Ticks>(static_cast<double>(run.to - run.from) * step / steps);
    times.push_back(focus.run_time(run.from + passed, step == steps));
  }
  return times;
}

void keep_most_blamed(std::vector<Blame>& blame) {
  std::ranges::sort(blame, {}, [](const Blame& each) { return std::pair(-each.seconds, each.rank.index()); });
  blame.resize(std::min(blame.size(), Views::most_blamed));
}

}  // namespace
}  // namespace views

void check_drawn_ranks(const Context& context) {
  const std::size_t ranks = context.definitions.system.processes.size();
  const std::optional<RankRange>& drawn = context.options.drawn_ranks;
  if (!drawn || (drawn->first <= drawn->last && drawn->last < ranks)) return;
  throw Error(fmt::format("--ranks {}-{} is no range of this run's ranks, which are 0-{}", drawn->first.index(),
                          drawn->last.index(), ranks - 1),
              ExitStatus::usage);
}

Sketch sketch_sends(const Context& context, const LocalTrace& trace, const ByRank<MpiRecords>& mpi) {
  using namespace views;
  context.begin_stage("matrix");
  const std::size_t ranks = context.definitions.system.processes.size();
  PairAdder pairs(ranks);
  DrawnSize size;
  for (const TracedProcess& process : trace.processes) {
    pairs.turn_to(process.rank);
    const bool is_own_drawn = is_drawn(context.options, process.rank);
    for_each_send(process, mpi[process.rank], trace.focus.is_whole(), [&](const Send& send, Rank peer) {
      pairs.add(peer, static_cast<std::uint64_t>(send.envelope.size));
      size.sends += is_own_drawn || is_drawn(context.options, peer) ? 1 : 0;
    });
    for (const Thread& thread : process.threads) size.calls += thread.counted_calls;
  }
  size = context.exchange.all_reduce(size, add_up);

  Sketch sketch{.views = {}, .plans = {}, .calls = size.calls};
  sketch.views.messages = std::move(pairs).finish();
  sketch.views.drawn_ranks = context.options.drawn_ranks.value_or(RankRange{Rank{0}, Rank{ranks - 1}});
  sketch.views.is_whole = size.calls <= most_calls(context.options) && size.sends <= 4 * most_calls(context.options);
  if (sketch.views.is_whole) sketch.plans = plan_everything(context, trace, mpi);
  return sketch;
}

void sketch_waits(const Context& context, const LocalTrace& trace, const Matches& matches, const Waits& waits,
                  Sketch& sketch) {
  using namespace views;
  context.begin_stage("worst waits");
  Views& all = sketch.views;
  WaitSurvey survey(context, trace, waits);
  all.waiting = std::move(survey.pairs());
  all.worst_waits = survey.worst();
  if (!all.is_whole) {
    std::vector<SingleWait> shown = survey.examples();
    concatenate(shown, all.worst_waits);
    sketch.plans = plan_surroundings(context, trace, shown);
  }
  for (TrackPlan& plan : sketch.plans) {
    const Thread& thread = trace.threads[plan.location];
    const Rank rank = context.rank_of(plan.location);
    if (all.is_whole && trace.focus.is_whole()) plan.receives.reserve(matches.processes[rank].receives.size());
    for_each_in(thread, plan.rows, matches.processes[rank].receives, &Receive::completion,
                [&](const Receive& receive, Position position) {
                  plan.receives.push_back({position, receive.offset, receive.matched.send});
                });
    if (all.is_whole) continue;
    for_each_in(thread, plan.rows, matches.dependencies.sends[rank], &PostedSend::posting,
                [&](const PostedSend& send, Position position) {
                  plan.sends.push_back({0, position, send.receiver});
                });
  }
}

Views draw_views(const Context& context, const LocalTrace& trace, const Overview& overview, const Waits& waits,
                 const CriticalPath& critical_path, Sketch sketch) {
  using namespace views;
  context.begin_stage("pictures");
  const std::size_t ranks = context.definitions.system.processes.size();
  const Timelines timelines{trace, waits, critical_path, DeviceChains(context, waits)};
  const Interval run = whole_run(overview);
  Views& own = sketch.views;
  own.ticks_per_second = context.definitions.ticks_per_second;
  own.begin = run.from;
  own.started = overview.first_init_exit.value_or(run.from);
  own.end = run.to;
  own.run_times = run_times_of(trace.focus, run);
  draw_tracks(context, timelines, sketch.plans, time_shift_for(context, sketch, run), own);
  if (!own.is_whole || own.drawn_ranks.last - own.drawn_ranks.first + 1 < ranks)
    own.bins = bin_timeline(context, timelines, overview);
  return context.exchange.reduce(std::move(own), [&](Views& all, Views later) {
    std::ranges::move(later.tracks, std::back_inserter(all.tracks));
    std::vector<PathId> paths;
    std::ranges::set_union(all.track_paths, later.track_paths, std::back_inserter(paths), {}, &PathId::index,
                           &PathId::index);
    all.track_paths = std::move(paths);
    all.bins.rows.merge(later.bins.rows);
    PairAdder::merge(all.messages, later.messages, ranks);
    PairAdder::merge(all.waiting, later.waiting, ranks);
  });
}

std::vector<Blame> blame_ranks(const Context& context, const Values& values) {
  context.begin_stage("blame");
  ByRank<double> costs = context.by_rank<double>();
  for (const Pattern& pattern : traced_patterns()) {
    for (const Metric metric : {pattern.delays.short_term, pattern.delays.long_term()}) {
      for (const Cell& cell : values[index(metric)]) costs[context.rank_of(cell.location)] += cell.value;
    }
  }
  std::vector<Blame> blame;
  for (Rank rank = costs.first; costs.holds(rank); ++rank) {
    if (costs[rank] > 0) blame.push_back({rank, costs[rank]});
  }
  views::keep_most_blamed(blame);
  return context.exchange.reduce(std::move(blame), [](auto& all, const auto& more) {
    concatenate(all, more);
    views::keep_most_blamed(all);
  });
}

}  // namespace scout
