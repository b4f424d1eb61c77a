#include "analyzer/views/parts.hpp"

namespace scout {
namespace {

struct RunSize {
  void merge(const RunSize& other) {
    calls += other.calls;
    receives += other.receives;
    busiest.merge(other.busiest);
  }

  std::uint64_t calls = 0;  ///< of the masters
  std::uint64_t receives = 0;
  views::BusiestRanks busiest;
};

/// Only traces made to that end have more than their ranges were chosen for.
void cap(Details& details) {
  details.calls.resize(std::min(details.calls.size(), Details::most_calls));
  details.messages.resize(std::min(details.messages.size(), Details::most_messages));
  details.critical.resize(std::min(details.critical.size(), Details::most_stretches));
}

void merge_views(Views& all, const Views& later) {
  all.timeline.merge(later.timeline);
  all.matrix.merge(later.matrix);
  concatenate(all.details.ranges, later.details.ranges);
  concatenate(all.details.critical, later.details.critical);
  concatenate(all.details.calls, later.details.calls);
  concatenate(all.details.messages, later.details.messages);
  cap(all.details);
}

void add_waiting(const Context& context, const Waits& waits, MatrixRows<Flow>& matrix) {
  const int shift = std::countr_zero(views::ranks_each(context));
  const double tick = context.definitions.seconds(1);
  for (LocationId location = waits.points.first; waits.points.holds(location); ++location) {
    const std::span<Flow> row = matrix.row(context.rank_of(location) >> shift);
    for (const SyncPoint& point : waits.points[location]) {
      if (point.wait <= 0 || describe(point.sync.kind()).is_among_threads()) continue;
      row[context.rank_of(point.cause.location) >> shift].waiting += static_cast<double>(point.wait) * tick;
    }
  }
}

}  // namespace

MatrixRows<Flow> count_messages(const Context& context, const LocalTrace& trace, const ByRank<MpiRecords>& mpi) {
  if (mpi.items.empty()) return {};
  const int shift = std::countr_zero(views::ranks_each(context));
  const auto rows_for = [&](std::size_t ranks) { return ((ranks - 1) >> shift) + 1; };
  auto matrix = MatrixRows<Flow>::zeros(mpi.first >> shift, rows_for(mpi.first + mpi.items.size()),
                                        rows_for(context.definitions.system.processes.size()));
  for (Rank rank = mpi.first; mpi.holds(rank); ++rank) {
    const std::span<Flow> row = matrix.row(rank >> shift);
    const MpiRecords& own = mpi[rank];
    const bool is_whole = trace.focus.is_whole();
    for (const Send& send : own.sends) {
      if (!is_whole && !trace.processes[rank].is_in_focus(send.posting)) continue;
      const Rank peer = send.envelope.link == absent ? Rank() : own.links[send.envelope.link].peer;
      if (!peer.valid()) continue;
      row[peer >> shift].bytes += static_cast<double>(send.envelope.size);
      row[peer >> shift].messages += 1;
    }
  }
  return matrix;
}

DetailChoice choose_details(const Context& context, const LocalTrace& trace, const Matches& matches) {
  using namespace views;
  context.begin_stage("worst waits");
  RunSize size{0, 0, BusiestRanks::of(context, trace, matches)};
  for (const TracedProcess& process : trace.processes) {
    const auto count = [&](const auto& rows, auto is_in_focus) {
      return trace.focus.is_whole() ? rows.size() : static_cast<std::size_t>(std::ranges::count_if(rows, is_in_focus));
    };
    size.calls += count(process.master().calls, [](const CallRow& call) { return call.duration > 0; });
    size.receives += count(matches.processes[process.rank].receives,
                           [&](const Receive& receive) { return process.is_in_focus(receive.completion); });
  }
  size = context.exchange.all_reduce(std::move(size), std::mem_fn(&RunSize::merge));
  const bool is_complete =
      ranks_each(context) == 1 && size.calls <= Details::most_calls && size.receives <= Details::most_messages;
  const WorstWaits worst = context.exchange.all_reduce(WorstWaits::of(context, trace, matches, size.busiest),
                                                       std::mem_fn(&WorstWaits::merge));
  DetailChoice choice = choose_ranges(context, trace, whole_run(matches.overview), worst.chosen(), is_complete);
  copy_messages(context, trace, matches, choice);
  return choice;
}

Views draw_views(const Context& context, const LocalTrace& trace, const Overview& overview, const Waits& waits,
                 const CriticalPath& critical_path, MatrixRows<Flow> matrix, DetailChoice choice) {
  using namespace views;
  context.begin_stage("pictures");
  const Definitions& definitions = context.definitions;
  const Timelines timelines{trace, waits, critical_path};
  add_waiting(context, waits, matrix);
  copy_calls(definitions, timelines, choice);
  cap(choice.details);
  const Window run = whole_run(overview);
  Views own{.begin = definitions.seconds(run.from),
            .started = definitions.seconds(overview.first_init_exit.value_or(run.from)),
            .end = definitions.seconds(run.to),
            .ranks_each = ranks_each(context),
            .timeline = bin_timeline(context, timelines, overview),
            .matrix = std::move(matrix),
            .details = std::move(choice.details)};
  return context.exchange.reduce(std::move(own), merge_views);
}

}  // namespace scout
