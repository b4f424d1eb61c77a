// A wait is explained by what its cause did more of than the waiter since they last synchronised, which is the delay,
// and by the cause's own waiting, whose causes then bear that share in the long term.
#include "analyzer/causes/causes.hpp"
#include "analyzer/causes/costs.hpp"
#include "analyzer/causes/long_term_costs.hpp"

namespace scout {
namespace {

/// Two patterns also tell how much of their waiting was handed on to them, and how much they handed on.
struct Classification {
  Metric indirect;
  Metric propagating;
};

std::optional<Classification> classification_of(WaitKind kind) {
  using enum Metric;
  if (kind == WaitKind::late_sender) return {{mpi_wait_indirect_latesender, mpi_wait_propagating_ls}};
  if (kind == WaitKind::late_receiver) return {{mpi_wait_indirect_latereceiver, mpi_wait_propagating_lr}};
  return std::nullopt;
}

class DelayAnalysis {
 public:
  DelayAnalysis(const Context& context, LocalTrace trace, Waits waits)
      : context_(context), trace_(std::move(trace)), waits_(std::move(waits)) {}

  std::vector<CauseLink> run(LocalReport& report) && {
    context_.begin_stage("delay costs");
    {
      CauseIntervals intervals(context_, trace_, waits_);
      waits_.cause_points = {};
      for (const TracedProcess& process : trace_.processes) {
        for (Thread& thread : process.threads) explain_thread(intervals, process, thread);
      }
    }

    context_.begin_stage("long-term costs");
    if (const auto later = propagate_costs(context_, std::move(edges_), active_edges_, report.defects)) {
      for (const Thread& thread : trace_.threads) charge_long_term(thread.location, *later);
    }
    return std::move(costs_).settle(context_, report.values);
  }

 private:
  /// Frees the thread's tables.
  void explain_thread(CauseIntervals& intervals, const TracedProcess& process, Thread& thread) {
    Slice<SyncPoint>& points = waits_.points[thread.location];
    const std::uint32_t idle_workers = waits_.serial_code[process.rank].idle_workers;
    std::span<const Stretch> serial;
    if (&thread == &process.master()) serial = waits_.serial_code[process.rank].stretches.rows();
    activity_.turn_to(thread, points);
    intervals.turn_to(thread, process.rank, points.rows());
    charge_idleness(thread, points, serial, idle_workers);

    edge_column_.extend(points.size());
    std::span<const PointRange> upstream = intervals.upstream_on(thread);
    for (std::uint32_t i = 0; i < points.size(); ++i) {
      const SyncPoint& point = points[i];
      if (point.wait == 0) continue;
      const Place place{thread.row_at(point.position), i};
      while (!upstream.empty() && upstream.front().end <= place.point) upstream = upstream.subspan(1);
      while (!serial.empty() && serial.front().end_row <= place.row) serial = serial.subspan(1);
      const bool is_serial = !serial.empty() && serial.front().begin_row <= place.row;
      const bool is_upstream = !upstream.empty() && upstream.front().begin <= place.point;
      const auto [start, of_cause] = intervals.for_wait(place.point);

      const auto number = static_cast<std::uint32_t>(points.size() - 1 - place.point);
      Edge edge = explain_wait(thread, point, start, place, of_cause);
      edge.idle_workers = static_cast<std::uint16_t>(is_serial ? std::min(idle_workers, 0xffffU) : 0);
      edge.wants_factors = is_upstream || is_serial;  // else nothing later depends on this wait
      if (edge.wants_factors) keep_delay(number, edge, thread.paths[point.path].path, point.wait);
      if (!edge.wants_factors && of_cause.waiting == 0) continue;
      edge_column_[number] = edge;
      ++active_edges_;
    }
    edges_[thread.location] = edge_column_.cut();
    delays_[thread.location] = delay_column_.cut();
    thread.calls = {};
    thread.timeline = {};
    points = {};
  }

  /// Charges the short-term costs, and leaves the delay in `delay_`.
  Edge explain_wait(const Thread& thread, const SyncPoint& point, const IntervalStart& start, Place place,
                    CauseInterval of_cause) {
    const Ticks wait = point.wait;
    const WaitKind kind = describe(point.sync.kind()).traced_as;
    const Call call = thread.call_of(place.row);
    const LocationId cause = point.cause.location;
    const std::span<TimeInPath> excess = unpack(of_cause.activity);
    activity_.subtract_from(excess, start, place);

    // The wait is shared out in proportion: a call path costs its excess × wait / (all excess + the cause's waiting).
    // For a message it costs at most its excess, so some of the wait can stay uncharged.
    std::size_t delays = 0;
    Ticks weight = of_cause.waiting;
    for (const auto [path, ticks] : excess) {
      excess[delays] = {path, ticks};
      delays += ticks > 0 ? 1 : 0;
      weight += std::max<Ticks>(0, ticks);
    }
    const double ratio = weight <= 0 ? 0 : static_cast<double>(wait) / static_cast<double>(weight);
    const Fixed rate(rate_of(kind, ratio));

    // The delay's call path is charged. The waiter's only says which wait the cost is linked to.
    const Costs::Row short_term = costs_.row(kind, call.path, cause);
    delay_ = excess.first(delays);
    for (const auto& [path, ticks] : delay_) short_term.add(path, rate, ticks);

    if (of_cause.waiting > 0) {
      costs_.link_waits(of_cause.main_wait, call.path, kind, rate * of_cause.waiting);
      if (const auto classes = classification_of(kind))
        costs_.row(classes->indirect, thread.location).add(call.path, rate, of_cause.waiting);
    }
    // The record of a wait lies at the start of a send, or else at the end of its call.
    const Ticks time = call.kind == RegionKind::blocking_send ? call.enter : call.leave;
    return {ratio, time, cause, ratio == 0 ? PointRange() : of_cause.upstream, 0, kind, false, 0};
  }

  /// It is valid until the next.
  [[gnu::always_inline]] std::span<TimeInPath> unpack(const std::byte*& packed) {
    TimeInPath* end = unpacked_.data();
    packed = codec_.for_each(packed, [&](PathId path, Ticks ticks) { *end++ = {path, ticks}; });
    return {unpacked_.data(), end};
  }

  /// Packs what the long-term costs of a wait will need.
  void keep_delay(std::uint32_t number, const Edge& edge, PathId path, Ticks wait) {
    std::byte* out = delay_column_.room(6 * varint::longest + delay_.size() * TimeVectorCodec::longest);
    varint::put(out, edge.cause);
    *out++ = static_cast<std::byte>(edge.kind);
    if (classification_of(edge.kind)) {
      varint::put(out, number);
      varint::put(out, path);
      varint::put(out, static_cast<std::uint64_t>(wait));
    }
    for (const auto& [delayed, ticks] : delay_) codec_.put(out, delayed, ticks);
    varint::put(out, 0);
    delay_column_.truncate_at(out);
  }

  /// While a master works alone, its whole team is idle.
  void charge_idleness(const Thread& master, const Slice<SyncPoint>& points, std::span<const Stretch> serial,
                       std::uint32_t idle_workers) {
    const Fixed factor(static_cast<double>(idle_workers));
    std::uint32_t next = 0;
    const auto place_at = [&](std::uint32_t row) {
      while (next < points.size() && master.row_at(points[next].position) < row) ++next;
      return Place{row, next};
    };
    for (const Stretch& stretch : serial) {
      const Place begin = place_at(stretch.begin_row);
      activity_.measure({begin}, place_at(stretch.end_row));
      const Costs::Row row = costs_.row(Metric::delay_ompidle, master.location);
      activity_.time.for_each([&](PathId path, Ticks ticks) { row.add(path, factor, ticks); });
    }
  }

  void charge_long_term(LocationId location, const LongTermFactors& later) {
    const Slice<std::byte> delays = std::move(delays_[location]);
    const double* factors = later.factors[location].end();
    for (const std::byte* in = delays.begin(); in != delays.end();) {
      const LocationId cause{varint::get(in)};
      if (const auto classes = classification_of(static_cast<WaitKind>(*in++))) {
        const double share = later.share_passed_on(location, varint::get<std::uint32_t>(in));
        const PathId path{varint::get(in)};
        const auto wait = varint::get<Ticks>(in);
        if (share > 0) costs_.row(classes->propagating, location).add(path, Fixed(share), wait);
      }
      const std::span<TimeInPath> delay = unpack(in);
      factors -= later.kinds.size();
      for (std::size_t i = 0; i < later.kinds.size() && !delay.empty(); ++i) {
        if (factors[i] == 0) continue;
        const Fixed factor(factors[i]);
        const Costs::Row row = costs_.row(describe(later.kinds[i]).delays.long_term(), cause);
        for (const auto& [path, ticks] : delay) row.add(path, factor, ticks);
      }
    }
  }

  const Context& context_;
  LocalTrace trace_;
  Waits waits_;
  TimeVectorCodec codec_{trace_.path_count()};
  Activity activity_{trace_.path_count()};
  Column<TimeInPath> unpacked_{trace_.path_count()};
  std::span<const TimeInPath> delay_;
  Costs costs_{trace_.path_count()};
  Column<std::byte> delay_column_;
  Column<Edge> edge_column_;
  Graph<Edge> edges_ = context_.by_location<Slice<Edge>>();
  ByLocation<Slice<std::byte>> delays_ = context_.by_location<Slice<std::byte>>();  ///< of the edges that want factors
  std::uint64_t active_edges_ = 0;
};

}  // namespace

std::vector<CauseLink> trace_back(const Context& context, LocalTrace trace, Waits waits, LocalReport& report) {
  return DelayAnalysis(context, std::move(trace), std::move(waits)).run(report);
}

}  // namespace scout
