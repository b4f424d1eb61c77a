

#include "analyzer/detect/detect.hpp"
#include "analyzer/match/pairwise_waits.hpp"

namespace scout {
namespace {

/// The receives that complete after some point, as far as each was sent earlier than all before it.
class LaterReceives {
 public:
  struct Entry {
    Ticks sent;
    Ticks received;
    LocationId sender;
  };

  /// Takes them from the last to the first.
  void prepend(const Entry& receive) {
    while (!stack_.empty() && stack_.back().sent >= receive.sent) stack_.pop_back();
    stack_.push_back(receive);
  }
  [[nodiscard]] const Entry* first_sent_before(Ticks time) const {
    const auto after = std::ranges::partition_point(stack_, [&](const Entry& entry) { return entry.sent < time; });
    return after == stack_.begin() ? nullptr : &after[-1];
  }

 private:
  std::vector<Entry> stack_;  ///< the first on top
};

}  // namespace

[[gnu::flatten]] void detect_pairwise(const Context& context, Share& share, const TracedProcess& process,
                                      const Thread& thread) {
  std::span<Receive> receives = TracedProcess::rows_on(thread, process.mpi.receives, &Receive::completion);

  const std::span<const WaitKindRow> kinds = wait_kind_table();
  LaterReceives later;
  PairwiseWaits(share, process, thread).for_each_backwards([&](const Candidate& instance) {
    const Call call = thread.call_at(instance.waiter.position);
    const auto charge = [&](Metric metric, Ticks value) { share.tally.add(metric, call.path, thread.location, value); };
    const Metric metric = *kinds[index(instance.kind)].wait;
    charge(metric, instance.wait);
    share.statistics.add(metric, {call.path, process.rank, call.enter, call.enter + instance.received, instance.wait});
    if (instance.kind == WaitKind::late_receiver)
      charge(instance.has_data ? Metric::mpi_clr_count : Metric::mpi_slr_count, 1);
    if (instance.kind != WaitKind::late_sender) return;
    charge(instance.has_data ? Metric::mpi_cls_count : Metric::mpi_sls_count, 1);

    // It waited in wrong order if a message that was sent before its own is received after its call.
    for (; !receives.empty() && receives.back().completion > thread.first_position + instance.waiter.position;
         receives = receives.first(receives.size() - 1)) {
      const Receive& receive = receives.back();
      const Call receiving = thread.call_at(receive.completion - thread.first_position);
      if (call.kind == RegionKind::multi_wait && receiving == call) break;
      const Ticks received = receiving.enter + receive.offset;
      later.prepend({received - receive.origin.flight, received, receive.origin.send.location});
    }
    const LaterReceives::Entry* overtaken = later.first_sent_before(call.enter + instance.sent);
    if (overtaken == nullptr) return;
    const bool is_same = context.rank_of(overtaken->sender) == context.rank_of(instance.cause.location);
    charge(Metric::mpi_latesender_wo, instance.wait);
    charge(is_same ? Metric::mpi_lswo_same : Metric::mpi_lswo_different, instance.wait);
    charge(instance.has_data ? Metric::mpi_clswo_count : Metric::mpi_slswo_count, 1);
    share.statistics.add(Metric::mpi_latesender_wo,
                         {call.path, process.rank, overtaken->sent, overtaken->received, instance.wait});
  });
}

}  // namespace scout
