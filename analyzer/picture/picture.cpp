// The stages that draw the page's pictures. Each runs just before the tables that it reads are freed.
#include "analyzer/picture/picture.hpp"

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
  picture::BusiestRanks busiest;
};

/// Only traces made to that end have more than their strips were chosen for.
void cap(Details& details) {
  details.calls.resize(std::min(details.calls.size(), Details::most_calls));
  details.messages.resize(std::min(details.messages.size(), Details::most_messages));
  details.critical.resize(std::min(details.critical.size(), Details::most_stretches));
}

void merge_pictures(Pictures& pictures, const Pictures& later) {
  const auto append = [](auto& rows, const auto& more) { rows.insert(rows.end(), more.begin(), more.end()); };
  pictures.timeline.merge(later.timeline);
  pictures.matrix.merge(later.matrix);
  append(pictures.details.strips, later.details.strips);
  append(pictures.details.critical, later.details.critical);
  append(pictures.details.calls, later.details.calls);
  append(pictures.details.messages, later.details.messages);
  cap(pictures.details);
}

void add_waiting_to_matrix(const Context& context, Share& share) {
  const int shift = std::countr_zero(share.pictures.ranks_each);
  const double tick = context.definitions.seconds(1);
  for (const TracedProcess& process : share.processes) {
    const std::span<Flow> row = share.pictures.matrix.row(process.rank >> shift);
    for (const Thread& thread : process.threads) {
      for (const Point& point : thread.points) {
        if (point.wait <= 0 || point.sync.is_among_threads()) continue;
        row[context.rank_of(point.cause.location) >> shift].waiting += static_cast<double>(point.wait) * tick;
      }
    }
  }
}

}  // namespace

void count_messages(const Context& context, Share& share) {
  Pictures& pictures = share.pictures;
  const std::size_t ranks = context.definitions.system.processes.size();
  pictures.ranks_each = ranks_per_row(ranks, Pictures::most_rows);
  if (share.processes.empty()) return;
  const int shift = std::countr_zero(pictures.ranks_each);
  pictures.matrix = Band<Flow>::zeros(share.first_rank >> shift, (share.processes.back().rank >> shift) + 1,
                                      ((ranks - 1) >> shift) + 1);
  for (const TracedProcess& process : share.processes) {
    const std::span<Flow> row = pictures.matrix.row(process.rank >> shift);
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
  Census census{0, 0, picture::BusiestRanks::of(context, share)};
  for (const TracedProcess& process : share.processes) {
    census.calls += process.threads.front().calls.size();
    census.receives += process.mpi.receives.size();
  }
  census = context.exchange.all_reduce(std::move(census), std::mem_fn(&Census::merge));
  share.pictures.details.is_complete = share.pictures.ranks_each == 1 && census.calls <= Details::most_calls &&
                                       census.receives <= Details::most_messages;
  const picture::WorstWaits worst = context.exchange.all_reduce(picture::WorstWaits::of(context, share, census.busiest),
                                                                std::mem_fn(&picture::WorstWaits::merge));
  picture::choose_strips(context, share, worst.chosen());
  picture::copy_messages(context, share);
}

Pictures draw_pictures(const Context& context, Share& share) {
  context.progress.begin(context.exchange, "pictures");
  Pictures& pictures = share.pictures;
  const auto [begin, end] = picture::whole_run(share);
  pictures.begin = context.definitions.seconds(begin);
  pictures.started = context.definitions.seconds(share.overview.first_init_exit.value_or(begin));
  pictures.end = context.definitions.seconds(end);
  pictures.timeline = picture::bin_timeline(context, share);
  add_waiting_to_matrix(context, share);
  picture::copy_calls(context, share);
  cap(pictures.details);
  return context.exchange.reduce(std::move(pictures), merge_pictures);
}

}  // namespace scout
