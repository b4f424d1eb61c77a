// What the members of a collective and the owner of its instance tell each other. Instances are dealt out to the
// workers in turn, so that each gets as many.
#pragma once

#include "analyzer/match/matching.hpp"
#include "model/slot_map.hpp"
#include "patterns/collectives.hpp"

namespace scout {

struct InstanceKey {
  std::uint32_t scope;
  std::uint32_t number;
  Sequence sequence;

  [[nodiscard]] std::uint64_t bits() const {
    return std::uint64_t{scope} << 36 | std::uint64_t(sequence) << 32 | number;
  }
};

/// From a member.
struct CollectiveEntry {
  Participant participant;
  InstanceKey instance;
  std::uint32_t size;   ///< of the instance
  std::uint32_t place;  ///< in the communicator
  std::uint32_t row;
  PathId path;
  Ref record;  ///< that others wait for: the end of a blocking collective, or the posting of a non-blocking one
  Ticks posting_leave;
  Ref completion;
  Ticks completion_enter;
};

/// To a member.
struct CollectiveResult {
  static constexpr std::size_t batch_size = 32;

  Rank rank;
  std::uint32_t row;
  DependencyId dependency;
  DependencySizes dependency_sizes;
  DependencyRole role;
  Synchronisation sync;
  Ref cause;
  Ticks wait;
  Ticks completion;
  Ticks cause_begin;
  Ticks cause_leave;
};

/// To a member that waits for another one beyond its result.
struct LateMember {
  Rank rank;
  std::uint32_t row;
  Ref cause;
  Ticks cause_begin;  ///< or, in a non-blocking collective, its return into MPI
  Ticks cause_leave;
  Ticks explained;
};

/// Precedes the results whose partners are a subset. Its tail is the blocks of a `RankSet`.
struct Subset {
  static constexpr bool has_tail = true;
  std::size_t size;
};

using CollectiveMail = Mailbox<CollectiveEntry, CollectiveResult, LateMember, Subset>;

/// A communicator and its group, which is absent if it holds only whoever uses it. MPI_Init and MPI_Finalize have only
/// the group.
struct Scope {
  Scope(const Definitions& definitions, Sequence sequence, std::uint32_t scope) {
    if (sequence == Sequence::init || sequence == Sequence::finalize) return;
    comm = sequence == Sequence::window ? definitions.windows.at(scope) : CommId{scope};
    group = definitions.communicators[comm].group.value_or(absent);
  }

  CommId comm;
  std::uint32_t group = 0;
};

/// Collects the members of the instances that this worker owns, and analyses each as soon as it is complete.
class InstanceOwner {
 public:
  InstanceOwner(Matching& matching, CollectiveMail& mail) : matching_(matching), mail_(mail) {}

  void add(const CollectiveEntry& entry);
  /// Counts the instances that stay incomplete.
  void close();

 private:
  void analyse(std::span<const CollectiveEntry> entries);
  void send_results(const Scope& scope, const InstanceResult& instance, Sequence sequence);
  void send_late_members();
  void send_late_returns();
  void send_subset(WorkerId to, std::uint32_t cause);
  void take_statistics(WaitKind kind);

  Matching& matching_;
  const Context& context_ = matching_.context;
  LocalReport& report_ = matching_.report;
  CollectiveMail& mail_;
  SlotMap<std::uint32_t> open_{4096};  ///< the number of each incomplete instance among the `lists_`
  std::vector<std::vector<CollectiveEntry>> lists_;
  std::vector<std::uint32_t> spare_lists_;
  std::uint32_t dependencies_ = 0;

  // Of the instance at hand, in the order of its communicator.
  std::vector<const CollectiveEntry*> members_;
  std::vector<Participant> participants_;
  std::vector<MemberResult> results_;
  std::vector<Group::Member> by_rank_;
  std::vector<std::uint32_t> by_arrival_;
  std::vector<RankSet> sets_;  ///< by cause: its participants
};

}  // namespace scout
