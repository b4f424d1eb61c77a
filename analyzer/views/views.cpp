// The stages that draw the page's pictures. Each runs just before the tables that it reads are freed.
#include "analyzer/views/views.hpp"

#include "analyzer/stages.hpp"

namespace scout {
namespace {

struct Census {
  void merge(const Census& other) {
    calls += other.calls;
    receives += other.receives;
    busiest.merge(other.busiest);
  }

  std::uint64_t calls = 0;  ///< of the masters
  std::uint64_t receives = 0;
  views::BusiestRanks busiest;
};

/// Only traces made to that end have more than their strips were chosen for.
void cap(Details& details) {
  details.calls.resize(std::min(details.calls.size(), Details::most_calls));
  details.messages.resize(std::min(details.messages.size(), Details::most_messages));
  details.critical.resize(std::min(details.critical.size(), Details::most_stretches));
}

void merge_pictures(Views& views, const Views& later) {
  const auto append = [](auto& rows, const auto& more) { rows.insert(rows.end(), more.begin(), more.end()); };
  views.timeline.merge(later.timeline);
  views.matrix.merge(later.matrix);
  append(views.details.strips, later.details.strips);
  append(views.details.critical, later.details.critical);
  append(views.details.calls, later.details.calls);
  append(views.details.messages, later.details.messages);
  cap(views.details);
}

void add_waiting_to_matrix(const Context& context, Share& share) {
  const int shift = std::countr_zero(share.views.ranks_each);
  const double tick = context.definitions.seconds(1);
  for (const TracedProcess& process : share.processes) {
    const std::span<Flow> row = share.views.matrix.row(process.rank >> shift);
    for (const Thread& thread : process.threads) {
      for (const SyncPoint& point : thread.points) {
        if (point.wait <= 0 || point.sync.is_among_threads()) continue;
        row[context.rank_of(point.cause.location) >> shift].waiting += static_cast<double>(point.wait) * tick;
      }
    }
  }
}

}  // namespace

void count_messages(const Context& context, Share& share) {
  Views& views = share.views;
  const std::size_t ranks = context.definitions.system.processes.size();
  views.ranks_each = ranks_per_row(ranks, Views::most_rows);
  if (share.processes.empty()) return;
  const int shift = std::countr_zero(views.ranks_each);
  views.matrix = MatrixRows<Flow>::zeros(share.first_rank >> shift, (share.processes.back().rank >> shift) + 1,
                                         ((ranks - 1) >> shift) + 1);
  for (const TracedProcess& process : share.processes) {
    const std::span<Flow> row = views.matrix.row(process.rank >> shift);
    for (const Send& send : process.mpi.sends) {
      const Rank peer = send.envelope.link == absent ? Rank() : process.mpi.links[send.envelope.link].peer;
      if (!peer.valid()) continue;
      row[peer >> shift].bytes += static_cast<double>(send.envelope.size);
      row[peer >> shift].messages += 1;
    }
  }
}

void choose_details(const Context& context, Share& share) {
  context.progress.begin(context.exchange, "worst waits");
  Census census{0, 0, views::BusiestRanks::of(context, share)};
  for (const TracedProcess& process : share.processes) {
    census.calls += process.threads.front().calls.size();
    census.receives += process.mpi.receives.size();
  }
  census = context.exchange.all_reduce(std::move(census), std::mem_fn(&Census::merge));
  share.views.details.is_complete =
      share.views.ranks_each == 1 && census.calls <= Details::most_calls && census.receives <= Details::most_messages;
  const views::WorstWaits worst = context.exchange.all_reduce(views::WorstWaits::of(context, share, census.busiest),
                                                              std::mem_fn(&views::WorstWaits::merge));
  views::choose_ranges(context, share, worst.chosen());
  views::copy_messages(context, share);
}

Views draw_pictures(const Context& context, Share& share) {
  context.progress.begin(context.exchange, "pictures");
  Views& views = share.views;
  const auto [begin, end] = views::whole_run(share);
  views.begin = context.definitions.seconds(begin);
  views.started = context.definitions.seconds(share.overview.first_init_exit.value_or(begin));
  views.end = context.definitions.seconds(end);
  views.timeline = views::bin_timeline(context, share);
  add_waiting_to_matrix(context, share);
  views::copy_calls(context, share);
  cap(views.details);
  return context.exchange.reduce(std::move(views), merge_pictures);
}

}  // namespace scout
