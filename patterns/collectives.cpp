#include "patterns/collectives.hpp"

#include <otf2/OTF2_Events.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace scout {
namespace {

std::optional<WaitKind> class_of(std::uint8_t operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER: return WaitKind::barrier;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV: return WaitKind::one_to_n;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV: return WaitKind::n_to_one;
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return WaitKind::n_to_n;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: return WaitKind::scan;
    default: return is_handle_operation(operation) ? std::optional(WaitKind::handle) : std::nullopt;
  }
}

/// One function for each class of collective. It picks the cause and the participants, and returns whether the
/// instance is analysed.
class Instance {
 public:
  Instance(std::span<const Participant> members, std::span<MemberResult> results)
      : members_(members), results_(results) {}

  /// All wait for the last.
  bool barrier() {
    const std::uint32_t cause = last([](const Participant&) { return true; });
    for (MemberResult& result : results_) {
      result.cause = cause;
      result.is_awaited = result.awaits = true;
    }
    return true;
  }

  /// Unless all were there at once, only those that need data wait, for the last that has some.
  bool n_to_n(bool synchronises) {
    if (!has_data()) return false;
    if (synchronises) {
      barrier();
    } else if (const std::uint32_t cause = last(&Participant::sends); cause != absent) {
      results_[cause].cause = cause;
      add_early_receivers(cause);
    }
    depend_on_data();
    return true;
  }

  /// Receivers wait for the root.
  bool one_to_n(std::uint32_t root) {
    if (root == absent || !members_[root].sends) return false;
    add_early_receivers(root);
    depend_on_data();
    for (std::uint32_t i = 0; i < size(); ++i) results_[i].is_awaited = i == root;
    return true;
  }

  /// The root waits for the last sender.
  bool n_to_one(std::uint32_t root) {
    if (root == absent || !members_[root].receives) return false;
    wait_if_early(root, last(&Participant::sends));
    depend_on_data();
    for (std::uint32_t i = 0; i < size(); ++i) results_[i].awaits = i == root;
    results_[root].is_awaited = false;
    return true;
  }

  /// Each waits for the last sender among those up to itself.
  bool scan() {
    if (!has_data()) return false;
    for (std::uint32_t i = 0, cause = absent; i < size(); ++i) {
      if (members_[i].sends && is_later(i, cause)) cause = i;
      wait_if_early(i, cause);
    }
    depend_on_data();
    return true;
  }

  /// The completion time starts when the first participant leaves. A cause that needs nobody does not count for that.
  void measure(bool is_one_way, bool can_wait) {
    // The participants of one cause follow each other, even in a scan.
    for (std::uint32_t begin = 0, end = 0; begin < size(); begin = end) {
      std::uint32_t cause = absent;
      Ticks first_exit = std::numeric_limits<Ticks>::max();
      for (; end < size() && (results_[end].cause == absent || cause == absent || results_[end].cause == cause);
           ++end) {
        if (results_[end].cause == absent) continue;
        cause = results_[end].cause;
        if (!is_one_way || end != cause) first_exit = std::min(first_exit, members_[end].end);
      }
      for (std::uint32_t i = begin; i < end; ++i) {
        if (results_[i].cause == absent) continue;
        const Ticks released = std::min(members_[cause].begin, members_[i].end);
        results_[i].wait = can_wait ? std::max<Ticks>(0, released - members_[i].begin) : 0;
        results_[i].completion = std::max<Ticks>(0, members_[i].end - std::max(first_exit, released));
      }
    }
  }

 private:
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(members_.size()); }
  /// In an inter-communicator, the others on the root's side only look on.
  static bool takes_part(const Participant& member) { return member.root != OTF2_COLLECTIVE_ROOT_THIS_GROUP; }
  [[nodiscard]] bool has_data() const {
    return std::ranges::any_of(members_, [](const Participant& member) { return member.sends || member.receives; });
  }
  [[nodiscard]] bool is_later(std::uint32_t one, std::uint32_t other) const {
    return other == absent || members_[one].begin > members_[other].begin ||
           (members_[one].begin == members_[other].begin && members_[one].rank < members_[other].rank);
  }
  [[nodiscard]] std::uint32_t last(auto qualifies) const {
    std::uint32_t found = absent;
    for (std::uint32_t i = 0; i < size(); ++i) {
      if (std::invoke(qualifies, members_[i]) && takes_part(members_[i]) && is_later(i, found)) found = i;
    }
    return found;
  }

  void wait_if_early(std::uint32_t member, std::uint32_t cause) {
    if (cause != absent && members_[member].begin < members_[cause].begin)
      results_[member].cause = results_[cause].cause = cause;
  }
  void add_early_receivers(std::uint32_t cause) {
    for (std::uint32_t i = 0; i < size(); ++i) {
      if (members_[i].receives && takes_part(members_[i])) wait_if_early(i, cause);
    }
  }
  void depend_on_data() {
    for (std::uint32_t i = 0; i < size(); ++i) {
      results_[i].is_awaited = members_[i].sends && takes_part(members_[i]);
      results_[i].awaits = members_[i].receives && takes_part(members_[i]);
    }
  }

  std::span<const Participant> members_;
  std::span<MemberResult> results_;
};

/// The member that the first participant names.
std::uint32_t root_of(std::span<const Participant> members, const Definitions& definitions, CommId comm) {
  const auto first = std::ranges::find_if(members, [](auto& m) { return m.root != OTF2_COLLECTIVE_ROOT_THIS_GROUP; });
  if (first == members.end()) return absent;
  const Rank named =
      first->root == OTF2_COLLECTIVE_ROOT_SELF ? first->rank : definitions.resolve_peer(comm, first->rank, first->root);
  const auto root = std::ranges::find(members, named.index(), [](const Participant& m) { return m.rank.index(); });
  return root == members.end() ? absent : static_cast<std::uint32_t>(root - members.begin());
}

}  // namespace

InstanceResult analyse_instance(Sequence sequence, std::span<const Participant> members, const Definitions& definitions,
                                CommId comm, std::span<MemberResult> results) {
  const Ticks last_begin = std::ranges::max(members, {}, &Participant::begin).begin;
  const bool synchronises = std::ranges::min(members, {}, &Participant::outlasts_until).outlasts_until() > last_begin;
  const std::uint8_t operation = members.front().operation;
  const auto all = [&](auto holds) { return std::ranges::all_of(members, holds); };
  // Where time stands still, it shows no dependency.
  const bool is_seen_together = synchronises && !all([](const Participant& m) { return m.is_cut && m.begin == m.end; });
  Instance instance(members, results);
  if (sequence == Sequence::file) return {};  // it has only late members
  if (sequence == Sequence::window) {
    const std::optional<WaitKind> kind = window_wait_kind(operation);
    for (std::size_t i = 0; i < members.size() && synchronises; ++i) results[i].wait = last_begin - members[i].begin;
    if (is_seen_together && members.size() > 1) instance.barrier();
    return {kind, kind && all([&](const Participant& m) { return window_wait_kind(m.operation) == kind; }), true};
  }

  if (sequence == Sequence::init || sequence == Sequence::finalize) {
    instance.barrier();
    instance.measure(false, sequence == Sequence::finalize);
    return {sequence == Sequence::init ? init_point : WaitKind::finalize};
  }

  InstanceResult whole;
  const std::optional<WaitKind> kind = class_of(operation);
  whole.is_consistent = kind && all([&](const Participant& m) { return m.operation == operation; });
  whole.is_inferred = kind == WaitKind::handle || operation == OTF2_COLLECTIVE_OP_ALLTOALLV ||
                      operation == OTF2_COLLECTIVE_OP_ALLTOALLW;
  if (!kind || !whole.is_consistent || (whole.is_inferred && !is_seen_together) ||
      std::ranges::any_of(members, &Participant::is_neighbourhood)) {
    return whole;
  }
  const bool is_analysed = [&] {
    switch (*kind) {
      case WaitKind::n_to_n: return instance.n_to_n(synchronises);
      case WaitKind::one_to_n: return instance.one_to_n(root_of(members, definitions, comm));
      case WaitKind::n_to_one: return instance.n_to_one(root_of(members, definitions, comm));
      case WaitKind::scan: return !definitions.communicators[comm].is_inter && instance.scan();
      default: return instance.barrier();
    }
  }();
  if (!is_analysed) return whole;
  whole.kind = kind;
  instance.measure(whole.is_one_way(), true);
  return whole;
}

void find_late_members(std::span<const Participant> members, std::span<MemberResult> results, Ticks shortest,
                       std::vector<std::uint32_t>& by_arrival) {
  const Ticks last_begin = std::ranges::max(members, {}, &Participant::begin).begin;
  by_arrival.clear();
  for (std::uint32_t i = 0; i < members.size(); ++i) {
    const Ticks released = members[i].begin + results[i].wait + shortest;
    if (std::min(last_begin, members[i].end) <= released) continue;
    if (by_arrival.empty()) {
      by_arrival.resize(members.size());
      std::iota(by_arrival.begin(), by_arrival.end(), 0);
      std::ranges::sort(by_arrival, {},
                        [&](std::uint32_t j) { return std::pair(members[j].begin, ~members[j].rank.index()); });
    }
    const auto after = std::ranges::partition_point(
        by_arrival, [&](std::uint32_t j) { return members[j].begin < members[i].outlasts_until(); });
    if (members[after[-1]].begin > released) results[i].late_member = after[-1];
  }
}

std::optional<Metric> completion_metric(WaitKind kind) {
  if (kind == init_point) return Metric::mpi_init_completion;
  if (kind == WaitKind::barrier) return Metric::mpi_barrier_completion;
  if (kind == WaitKind::n_to_n) return Metric::mpi_nxn_completion;
  return std::nullopt;
}

std::optional<WaitKind> window_wait_kind(std::uint8_t operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER: return WaitKind::fence;
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE:
    case OTF2_COLLECTIVE_OP_ALLOCATE:
    case OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE: return WaitKind::window_create;
    default: return is_handle_operation(operation) ? std::optional(WaitKind::window_free) : std::nullopt;
  }
}

bool is_handle_operation(std::uint8_t operation) {
  return operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE && operation <= OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE;
}

}  // namespace scout
