// The owner's side of matching collectives.
#include <array>
#include <numeric>

#include "analyzer/match/collective_mail.hpp"
#include "model/sort.hpp"
#include "patterns/hidden.hpp"

namespace scout {
namespace {

/// An instance has one dependency; an inter-communicator's has one for each side, and a scan one for each member.
class InstanceDependencies {
 public:
  InstanceDependencies(std::span<const MemberResult> results, const InstanceResult& instance,
                       const Communicator& communicator, DependencyId first)
      : results_(results),
        first_(first),
        first_side_(communicator.is_inter ? communicator.first_side : size()),
        is_inferred_(instance.is_inferred),
        is_inter_(communicator.is_inter),
        is_scan_(instance.kind == WaitKind::scan) {
    for (std::uint32_t i = 0; i < size(); ++i) {
      senders_[own_side(i)] += results[i].is_awaited ? 1U : 0U;
      receivers_[awaited_side(i)] += results[i].awaits ? 1U : 0U;
    }
  }

  /// Always even.
  [[nodiscard]] std::uint32_t dependencies() const { return is_scan_ ? size() + size() % 2 : 2; }

  void describe(std::uint32_t i, CollectiveResult& result) const {
    result.role = {.is_complete = true,
                   .is_inferred = is_inferred_,
                   .is_awaited = results_[i].is_awaited && receivers_[own_side(i)] > 0,
                   .awaits = results_[i].awaits && senders_[awaited_side(i)] > 0,
                   .is_inter = is_inter_,
                   .is_scan = is_scan_,
                   .relays = is_scan_ && i + 2 < size()};
    result.dependency = {first_.owner, first_.number + (is_scan_ ? i : own_side(i))};
    // In a scan, each member's dependency is on that member and on the one before. The last member needs none.
    result.dependency_sizes = is_scan_ ? DependencySizes{i + 1 == size() ? 0 : std::min(i + 1, 2U), std::min(i, 1U)}
                                       : DependencySizes{senders_[own_side(i)], receivers_[awaited_side(i)]};
  }

 private:
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(results_.size()); }
  [[nodiscard]] std::uint32_t own_side(std::uint32_t i) const { return i < first_side_ ? 0 : 1; }
  [[nodiscard]] std::uint32_t awaited_side(std::uint32_t i) const { return is_inter_ ? 1 - own_side(i) : 0; }

  std::span<const MemberResult> results_;
  DependencyId first_;
  std::uint32_t first_side_;
  bool is_inferred_;
  bool is_inter_;
  bool is_scan_;
  std::array<std::uint32_t, 2> senders_{};  ///< by the side that is awaited
  std::array<std::uint32_t, 2> receivers_{};
};

}  // namespace

void InstanceOwner::add(const CollectiveEntry& entry) {
  const auto [list, is_new] = open_.find_or_add(entry.instance.bits());
  if (is_new) {
    if (spare_lists_.empty()) {
      spare_lists_.push_back(static_cast<std::uint32_t>(lists_.size()));
      lists_.emplace_back();
    }
    *list = spare_lists_.back();
    spare_lists_.pop_back();
  }
  std::vector<CollectiveEntry>& entries = lists_[*list];
  entries.push_back(entry);
  if (entries.size() < entry.size) return;
  analyse(entries);
  entries.clear();
  spare_lists_.push_back(*list);
  open_.take(entry.instance.bits());
}

void InstanceOwner::close() {
  for (const std::vector<CollectiveEntry>& entries : lists_) {
    if (entries.empty()) continue;
    const Sequence sequence = entries.front().instance.sequence;
    if (sequence == Sequence::init || sequence == Sequence::finalize) continue;
    const auto order = [](const CollectiveEntry& a) { return std::pair(a.participant.begin, a.record.key()); };
    const CollectiveEntry& first = *std::ranges::min_element(entries, {}, order);
    report_.defects.note(DefectKind::incomplete_collective, first.record.location, first.participant.begin);
  }
}

void InstanceOwner::analyse(std::span<const CollectiveEntry> entries) {
  members_.resize(entries.size());
  participants_.resize(entries.size());
  by_rank_.clear();
  for (const CollectiveEntry& entry : entries) {
    by_rank_.emplace_back() = {entry.participant.rank, entry.place};
    members_[entry.place] = &entry;
    participants_[entry.place] = entry.participant;
  }
  sort_by(by_rank_, [](Group::Member member) { return member.rank.index(); });
  results_.assign(entries.size(), {});
  const Sequence sequence = entries.front().instance.sequence;
  const Scope scope(context_.definitions, sequence, entries.front().instance.scope);
  const InstanceResult instance = analyse_instance(sequence, participants_, context_.definitions, scope.comm, results_);
  if (!instance.is_consistent) {
    return report_.defects.note(DefectKind::inconsistent_collective, members_[0]->record.location,
                                participants_[0].begin);
  }
  const bool has_late_members =
      sequence == Sequence::blocking || sequence == Sequence::blocking_handle || sequence == Sequence::file;
  if (has_late_members && context_.mask().finds(WaitKind::late_member)) send_late_members();
  if (sequence == Sequence::nonblocking && context_.mask().finds(WaitKind::progress)) send_late_returns();
  if (!instance.kind) return;
  send_results(scope, instance, sequence);
  if (is_blocking(sequence) && sequence != Sequence::window) take_statistics(*instance.kind);
}

void InstanceOwner::send_late_members() {
  find_late_members(participants_, results_, longest_transfer(0, context_.definitions.ticks_per_second), by_arrival_);
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (results_[i].late_member == absent) continue;
    const CollectiveEntry& cause = *members_[results_[i].late_member];
    const Rank rank = participants_[i].rank;
    mail_.reply(context_.owner(rank), LateMember{rank, members_[i]->row, cause.record, cause.participant.begin,
                                                 cause.posting_leave, results_[i].wait});
  }
}

// A non-blocking collective moves on only while its members are in MPI. One whose call outlasts the last return of
// another has waited for that.
void InstanceOwner::send_late_returns() {
  const Ticks last_posting = std::ranges::max(members_, {}, &CollectiveEntry::posting_leave)->posting_leave;
  const Ticks transfer = longest_transfer(0, context_.definitions.ticks_per_second);
  by_arrival_.resize(members_.size());
  std::iota(by_arrival_.begin(), by_arrival_.end(), 0);
  std::ranges::sort(by_arrival_, {}, [&](std::uint32_t i) { return std::pair(members_[i]->completion_enter, i); });
  for (const CollectiveEntry* member : members_) {
    const ProgressWait waiting{member->completion_enter, member->participant.end, transfer};
    const auto after = std::ranges::partition_point(
        by_arrival_, [&](std::uint32_t i) { return members_[i]->completion_enter < waiting.leave; });
    if (after == by_arrival_.begin()) continue;
    const CollectiveEntry& cause = *members_[after[-1]];
    if (!waiting.is_held_up(last_posting, cause.completion_enter)) continue;
    const Rank rank = member->participant.rank;
    mail_.reply(context_.owner(rank),
                LateMember{rank, member->row, cause.completion, cause.completion_enter, cause.participant.end, 0});
  }
}

void InstanceOwner::send_subset(WorkerId to, std::uint32_t cause) {
  const auto blocks = std::as_bytes(std::span(sets_[cause].blocks));
  mail_.reply(to, Subset{blocks.size()}, blocks);
}

void InstanceOwner::send_results(const Scope& scope, const InstanceResult& instance, Sequence sequence) {
  const std::uint32_t first_cause = results_[0].cause;
  const bool is_everyone =
      std::ranges::all_of(results_, [&](const MemberResult& own) { return own.cause == first_cause; });
  const bool is_pair = instance.kind == WaitKind::n_to_one;
  const bool needs_sets = !is_everyone && !is_pair && is_blocking(sequence);
  if (needs_sets) {
    sets_.resize(results_.size());
    for (RankSet& set : sets_) set.blocks.clear();
    for (const auto [rank, i] : by_rank_) {
      if (results_[i].cause != absent) sets_[results_[i].cause].append(rank);
    }
  }

  const InstanceDependencies dependencies(
      results_, instance, scope.comm.valid() ? context_.definitions.communicators[scope.comm] : Communicator(),
      {context_.exchange.self(), dependencies_});
  dependencies_ += dependencies.dependencies();
  WorkerId has_subset;
  for (const auto [rank, i] : by_rank_) {
    const MemberResult& own = results_[i];
    const WorkerId worker = context_.owner(rank);
    CollectiveResult result{};
    dependencies.describe(i, result);
    result.rank = rank;
    result.row = members_[i]->row;
    result.wait = own.wait;
    result.completion = own.completion;
    if (own.cause != absent && instance.kind) {
      const CollectiveEntry& cause = *members_[own.cause];
      const auto among = [&](Partners partners, std::uint32_t id) {
        return Synchronisation(*instance.kind, partners, id);
      };
      result.cause_begin = cause.participant.begin;
      result.cause_leave = cause.posting_leave;
      result.cause = cause.record;
      if (instance.is_one_way() && i != own.cause) {
        result.sync = among(Partners::rank, cause.participant.rank);
      } else if (is_pair) {
        const auto other =
            std::ranges::find_if(results_, [&](const MemberResult& r) { return r.cause != absent && &r != &own; });
        result.sync =
            among(Partners::rank_and_own, participants_[static_cast<std::size_t>(other - results_.begin())].rank);
      } else if (needs_sets) {
        if (std::exchange(has_subset, worker) != worker || instance.is_one_way()) send_subset(worker, own.cause);
        result.sync = among(Partners::set, static_cast<std::uint32_t>(context_.definitions.groups.size()));
      } else {
        result.sync = among(Partners::set, scope.group != absent ? scope.group : 0);
      }
    }
    mail_.reply(worker, result);
  }
}

void InstanceOwner::take_statistics(WaitKind kind) {
  Statistics::Instance whole{{}, {}, participants_[0].begin, participants_[0].end, 0};
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Participant& member = participants_[i];
    if (kind == WaitKind::n_to_one && results_[i].wait > 0) {
      whole = {{}, {}, member.begin, member.end, 0};
    } else if (kind != WaitKind::n_to_one) {
      whole = {{}, {}, std::min(whole.enter, member.begin), std::max(whole.exit, member.end), 0};
    }
    if (results_[i].cause == absent) continue;
    if (const Ticks early = participants_[results_[i].cause].begin - member.end; early > 0) {
      report_.defects.note(DefectKind::collective_violation, members_[i]->record.location, member.end);
      matching_.matches.overview.add_violation(early);
    }
  }

  const auto take = [&](std::optional<Metric> metric, Ticks MemberResult::*value) {
    if (!metric) return;
    std::size_t largest = 0;
    Ticks sum = 0;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      report_.statistics.sample(*metric, results_[i].*value);
      sum += std::min(results_[i].*value, std::numeric_limits<Ticks>::max() - sum);
      const Ticks lead = results_[i].*value - results_[largest].*value;
      if (lead > 0 || (lead == 0 && participants_[i].rank < participants_[largest].rank)) largest = i;
    }
    report_.statistics.add_instance(
        *metric, {members_[largest]->path, participants_[largest].rank, whole.enter, whole.exit, sum});
  };
  if (kind != init_point) take(describe(kind).metric.id, &MemberResult::wait);
  take(completion_metric(kind), &MemberResult::completion);
}

}  // namespace scout
