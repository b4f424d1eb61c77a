#include <ranges>

#include "analyzer/detect/detect.hpp"

namespace scout {
namespace {

/// Takes a thread's candidates by position, and keeps one for each call of MPI_Wait or its like.
class InstanceFilter {
 public:
  explicit InstanceFilter(Column<Candidate>& instances) : instances_(instances) { instances.clear(); }

  void add(const Call& call, const Candidate& candidate) {
    if (!is_wait(call.kind) || call != call_) settle();
    call_ = call;
    instances_.push_back(candidate);
  }
  void settle() {
    if (instances_.size() > settled_ + 1) {
      instances_[settled_] = strongest(instances_.rows().subspan(settled_));
      instances_.truncate_at(instances_.begin() + settled_ + 1);
    }
    settled_ = instances_.size();
  }

 private:
  Column<Candidate>& instances_;
  std::size_t settled_ = 0;
  Call call_;
};

void find_instances(const Thread& thread, std::span<const Receive> receives, std::span<const Candidate> others,
                    Column<Candidate>& instances) {
  InstanceFilter filter(instances);
  const auto add_others_before = [&](Position position) {
    for (; !others.empty() && others.front().waiter.position < position; others = others.subspan(1)) {
      filter.add(thread.call_at(others.front().waiter.position), others.front());
    }
  };
  for (const Receive& receive : receives) {
    const Origin& origin = receive.origin;
    if (origin.wait == 0) continue;
    const Position position = receive.completion - thread.first_position;
    add_others_before(position);
    filter.add(thread.call_at(position),
               {{thread.location, position}, origin.send, std::abs(origin.wait), origin.lag,
                receive.offset - origin.flight, receive.offset, WaitKind::late_sender, origin.wait > 0});
  }
  add_others_before(absent);
  filter.settle();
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

void detect_pairwise(const Context& context, Share& share, const TracedProcess& process, const Thread& thread,
                     std::span<const Candidate> candidates, Column<Candidate>& instances) {
  std::span<Receive> receives = TracedProcess::rows_on(thread, process.mpi.receives, &Receive::completion);
  find_instances(thread, receives, candidates, instances);
  const std::span<const WaitKindRow> kinds = wait_kind_table();
  LaterReceives later;
  for (const Candidate& instance : instances | std::views::reverse) {
    const Call call = thread.call_at(instance.waiter.position);
    const auto charge = [&](Metric metric, Ticks value) { share.tally.add(metric, call.path, thread.location, value); };
    const Metric metric = *kinds[index(instance.kind)].wait;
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
  }

}  // namespace scout
