// A wait is explained by what its cause did more of than the waiter since they last synchronised, which is the delay,
// and by the cause's own waiting, whose causes then bear that share in the long term.
#include "analyzer/causes/costs.hpp"
#include "analyzer/causes/last_synchronisations.hpp"
#include "analyzer/causes/long_term_costs.hpp"
#include "analyzer/stages.hpp"

namespace scout {
namespace {

class DelayAnalysis {
 public:
  DelayAnalysis(const Context& context, Share& share)
      : context_(context),
        share_(share),
        codec_(share.paths->tree.size()),
        activity_(share.paths->tree.size()),
        last_syncs_(context, share),
        delay_(share.paths->tree.size() + 1),
        costs_(share.paths->tree.size()) {}

  std::vector<CauseLink> run() && {
    context_.progress.begin(context_.exchange, "delay costs");
    {
      const CauseIntervals accounts(context_, share_);
      for (TracedProcess& process : share_.processes) {
        for (Thread& thread : process.threads) explain_thread(accounts, process, thread);
      }
    }
    share_.cause_points = {};

    context_.progress.begin(context_.exchange, "long-term costs");
    propagate_costs(context_, share_, std::move(edges_), active_edges_,
                    [&](const LongTermFactor& result) { charge(result); });
    return std::move(costs_).settle(context_, share_);
  }

 private:
  void explain_thread(const CauseIntervals& accounts, const TracedProcess& process, Thread& thread) {
    activity_.turn_to(thread);
    const std::uint32_t idle_workers = process.largest_team - 1;
    charge_idleness(thread, idle_workers);

    edge_column_.extend(thread.points.size());
    note_offset_column_.extend(thread.points.size());
    std::span<const PointRange> upstream = accounts.upstream_on(thread);
    std::span<const Stretch> serial = thread.serial_stretches.rows();
    const auto at_point = [&](const SyncPoint& point, Place place) {
      if (point.wait == 0) return;
      while (!upstream.empty() && upstream.front().end <= place.point) upstream = upstream.subspan(1);
      while (!serial.empty() && serial.front().end_row <= place.row) serial = serial.subspan(1);
      const bool is_serial = !serial.empty() && serial.front().begin_row <= place.row;
      const bool is_upstream = !upstream.empty() && upstream.front().begin <= place.point;
      const CauseInterval account = accounts.for_wait(thread, place.point, process.rank);

      const std::size_t note = notes_.size();
      Edge edge = explain_wait(thread, point, place, account);
      edge.idle_workers = static_cast<std::uint16_t>(is_serial ? std::min(idle_workers, 0xffffU) : 0);
      if (is_upstream || is_serial) {
        note_offset_column_[place.point] = note;
      } else {
        notes_.truncate_at(notes_.begin() + note);  // nothing later can depend on this wait
      }
      if (!is_upstream && !is_serial && account.waiting == 0) return;
      edge_column_[place.point] = edge;
      ++active_edges_;
    };
    last_syncs_.walk(
        thread, meetings_of(share_, thread), [](const CausePoint&, Place) {}, at_point);
    edges_.push_back(edge_column_.cut());
    note_offsets_.push_back(note_offset_column_.cut());
    thread.calls = {};
    thread.timeline = {};
    thread.points = {};
  }

  /// Charges the short-term costs, and appends a note of what the long-term ones will need.
  Edge explain_wait(const Thread& thread, const SyncPoint& point, Place place, const CauseInterval& account) {
    const Ticks wait = point.wait;
    const WaitKind kind = point.sync.wait_kind();
    const Call call = thread.call_of(place.row);
    const LocationId cause = point.cause.location;
    activity_.measure(point.sync.is_among_threads() ? last_syncs_.last_in_team(point.sync)
                                                    : last_syncs_.last_with(context_.rank_of(cause)),
                      place);
    std::size_t delays = 0;
    Ticks weight = account.waiting;
    codec_.for_each(account.activity, [&](PathId path, Ticks ticks) {
      const Ticks excess = std::max<Ticks>(0, ticks - std::max<Ticks>(0, activity_.time[path]));
      delay_[delays] = {path, excess};
      delays += excess > 0 ? 1 : 0;
      weight += excess;
    });
    const double ratio = weight <= 0 ? 0 : static_cast<double>(wait) / static_cast<double>(weight);
    const Fixed rate(rate_of(kind, ratio));

    std::byte* out = notes_.room(5 * varint::longest + delays * TimeVectorCodec::longest);
    for (const std::uint64_t field : {std::uint64_t{cause}, std::uint64_t{call.path}, std::uint64_t{index(kind)},
                                      static_cast<std::uint64_t>(wait)}) {
      varint::put(out, field);
    }
    const Costs::Row short_term = costs_.row(kind, call.path, cause);
    for (const auto& [path, ticks] : std::span(delay_).first(delays)) {
      codec_.put(out, path, ticks);
      short_term.add(path, rate, ticks);
    }
    varint::put(out, 0);
    notes_.truncate_at(out);

    const bool is_message_wait = kind <= WaitKind::late_receiver;
    if (account.waiting > 0) {
      costs_.link_waits(account.main_wait, call.path, kind, rate * account.waiting);
      const Metric metric =
          kind == WaitKind::late_sender ? Metric::mpi_wait_indirect_latesender : Metric::mpi_wait_indirect_latereceiver;
      if (is_message_wait) costs_.row(metric, thread.location).add(call.path, rate, account.waiting);
    }
    // The record of a wait lies at the start of a send, or else at the end of its call.
    const Ticks time = call.kind == RegionKind::blocking_send ? call.enter : call.leave;
    return {ratio, time, cause, ratio == 0 ? PointRange() : account.upstream, kind, is_message_wait, 0};
  }

  /// While a master works alone, its whole team is idle.
  void charge_idleness(const Thread& master, std::uint32_t idle_workers) {
    const Fixed factor(static_cast<double>(idle_workers));
    std::uint32_t next = 0;
    const auto place_at = [&](std::uint32_t row) {
      while (next < master.points.size() && master.row_at(master.points[next].position) < row) ++next;
      return Place{row, next};
    };
    for (const Stretch& stretch : master.serial_stretches) {
      const Place begin = place_at(stretch.begin_row);
      activity_.measure({begin}, place_at(stretch.end_row));
      const Costs::Row row = costs_.row(Metric::delay_ompidle, master.location);
      activity_.time.for_each([&](PathId path, Ticks ticks) { row.add(path, factor, ticks); });
    }
  }

  void charge(const LongTermFactor& result) {
    const std::byte* note = &notes_[note_offsets_[result.location - share_.first_location][result.point]];
    const LocationId cause{varint::get(note)};
    const PathId waiting_path{varint::get(note)};
    const bool is_late_sender = varint::get(note) == index(WaitKind::late_sender);
    const auto wait = varint::get<Ticks>(note);
    const Fixed factor(result.factor);
    if (!result.kind) {
      const Metric metric = is_late_sender ? Metric::mpi_wait_propagating_ls : Metric::mpi_wait_propagating_lr;
      return costs_.row(metric, result.location).add(waiting_path, factor, wait);
    }
    const Costs::Row row = costs_.row(wait_kinds_[index(*result.kind)].long_term, cause);
    codec_.for_each(note, [&](PathId path, Ticks ticks) { row.add(path, factor, ticks); });
  }

  const Context& context_;
  Share& share_;
  std::span<const WaitKindRow> wait_kinds_ = wait_kind_table();
  TimeVectorCodec codec_;
  Activity activity_;
  LastSynchronisations last_syncs_;
  std::vector<std::pair<PathId, Ticks>> delay_;
  Costs costs_;
  Column<std::byte> notes_;
  Column<Edge> edge_column_;
  Column<std::uint64_t> note_offset_column_;
  std::vector<Slice<Edge>> edges_;                  ///< by thread and point
  std::vector<Slice<std::uint64_t>> note_offsets_;  ///< likewise
  std::uint64_t active_edges_ = 0;
};

}  // namespace

std::vector<CauseLink> charge_delays(const Context& context, Share& share) {
  return DelayAnalysis(context, share).run();
}

}  // namespace scout
