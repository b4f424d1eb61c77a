// Charges the pairwise waits, counts them, and finds the late senders in wrong order.
#include "analyzer/detect/parts.hpp"
#include "analyzer/match/pairwise_waits.hpp"
#include "patterns/wrong_order.hpp"

namespace scout {

[[gnu::flatten]] void detect_pairwise(const Detection& detection, Rank rank, const Thread& thread) {
  const Context& context = detection.context;
  LocalReport& report = detection.report;
  std::span<Receive> receives = rows_on(thread, detection.matches.processes[rank].receives, &Receive::completion);
  LaterReceives later;
  PairwiseWaits(detection.matches, rank, thread).for_each_backwards([&](const Candidate& instance) {
    const Call call = thread.call_at(instance.waiter.position);
    const auto charge = [&](Metric metric, Ticks value) { report.add(metric, call.path, thread.location, value); };
    const Metric metric = describe(instance.kind).metric.id;
    charge(metric, instance.wait);
    report.statistics.add(metric, {call.path, rank, call.enter, call.enter + instance.received, instance.wait});
    if (instance.kind == WaitKind::late_receiver)
      charge(instance.has_data ? Metric::mpi_clr_count : Metric::mpi_slr_count, 1);
    if (instance.kind != WaitKind::late_sender) return;
    charge(instance.has_data ? Metric::mpi_cls_count : Metric::mpi_sls_count, 1);

    for (; !receives.empty() && receives.back().completion > thread.first_position + instance.waiter.position;
         receives = receives.first(receives.size() - 1)) {
      const Receive& receive = receives.back();
      const Call receiving = thread.call_at(receive.completion - thread.first_position);
      if (call.kind == RegionKind::multi_wait && receiving == call) break;
      const Ticks received = receiving.enter + receive.offset;
      later.prepend({received - receive.matched.flight, received, receive.matched.send.location});
    }
    const LaterReceives::Entry* overtaken = later.first_sent_before(call.enter + instance.sent);
    if (overtaken == nullptr) return;
    const bool is_same = context.rank_of(overtaken->sender) == context.rank_of(instance.cause.location);
    charge(Metric::mpi_latesender_wo, instance.wait);
    charge(is_same ? Metric::mpi_lswo_same : Metric::mpi_lswo_different, instance.wait);
    charge(instance.has_data ? Metric::mpi_clswo_count : Metric::mpi_slswo_count, 1);
    report.statistics.add(Metric::mpi_latesender_wo,
                          {call.path, rank, overtaken->sent, overtaken->received, instance.wait});
  });
}

}  // namespace scout
