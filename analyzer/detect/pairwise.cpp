#include <ranges>

#include "analyzer/detect/detect.hpp"

namespace scout {
namespace {

std::span<Candidate> keep_instances(const Thread& thread, std::span<Candidate> candidates) {
  std::size_t kept = 0;
  for (std::size_t begin = 0, end = 0; begin < candidates.size(); begin = end) {
    const Call call = thread.call_at(candidates[end++].waiter.position);
    while (is_wait(call.kind) && end < candidates.size() && thread.call_at(candidates[end].waiter.position) == call)
      ++end;
    candidates[kept++] = end - begin == 1 ? candidates[begin] : strongest(candidates.subspan(begin, end - begin));
  }
  return candidates.first(kept);
}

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

std::span<Candidate> detect_pairwise(const Context& context, Share& share, const TracedProcess& process,
                                     const Thread& thread, std::span<Candidate> candidates) {
  const std::span<Candidate> instances = keep_instances(thread, candidates);
  std::span<Receive> receives = TracedProcess::rows_on(thread, process.mpi.receives, &Receive::completion);
  LaterReceives later;
  for (const Candidate& instance : instances | std::views::reverse) {
    const Call call = thread.call_at(instance.waiter.position);
    const auto charge = [&](Metric metric, Ticks value) { share.tally.add(metric, call.path, thread.location, value); };
    const Metric metric = *describe(instance.kind).wait;
    charge(metric, instance.wait);
    share.statistics.add(metric, {call.path, process.rank, call.enter, call.enter + instance.received, instance.wait});
    if (instance.kind == WaitKind::late_receiver)
      charge(instance.has_data ? Metric::mpi_clr_count : Metric::mpi_slr_count, 1);
    if (instance.kind != WaitKind::late_sender) continue;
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
    if (overtaken == nullptr) continue;
    const bool is_same = context.rank_of(overtaken->sender) == context.rank_of(instance.cause.location);
    charge(Metric::mpi_latesender_wo, instance.wait);
    charge(is_same ? Metric::mpi_lswo_same : Metric::mpi_lswo_different, instance.wait);
    charge(instance.has_data ? Metric::mpi_clswo_count : Metric::mpi_slswo_count, 1);
    share.statistics.add(Metric::mpi_latesender_wo,
                         {call.path, process.rank, overtaken->sent, overtaken->received, instance.wait});
  }
  return instances;
}

}  // namespace scout
