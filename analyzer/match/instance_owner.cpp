#include <array>

#include "analyzer/match/collective_mail.hpp"

namespace scout {

namespace {

/// An instance has one gate; an inter-communicator's has one for each side, and a scan one for each member.
class GatePlan {
 public:
  GatePlan(std::span<const Role> roles, const Verdict& verdict, const Communicator& communicator, GateName first)
      : roles_(roles),
        first_(first),
        first_side_(communicator.is_inter ? communicator.first_side : size()),
        is_inferred_(verdict.is_inferred),
        is_inter_(communicator.is_inter),
        is_scan_(verdict.kind == point_kind(WaitKind::scan)) {
    for (std::uint32_t i = 0; i < size(); ++i) {
      arrivals_[own_side(i)] += roles[i].is_awaited ? 1U : 0U;
      passers_[awaited_side(i)] += roles[i].awaits ? 1U : 0U;
    }
  }

  /// Always even.
  [[nodiscard]] std::uint32_t gates() const { return is_scan_ ? size() + size() % 2 : 2; }

  void describe(std::uint32_t i, Ruling& ruling) const {
    ruling.ruled = {.is_complete = true,
                    .is_inferred = is_inferred_,
                    .is_awaited = roles_[i].is_awaited && passers_[own_side(i)] > 0,
                    .awaits = roles_[i].awaits && arrivals_[awaited_side(i)] > 0,
                    .is_inter = is_inter_,
                    .is_scan = is_scan_,
                    .relays = is_scan_ && i + 2 < size()};
    ruling.gate = {first_.owner, first_.number + (is_scan_ ? i : own_side(i))};
    // In a scan, each member's gate waits for that member and for the gate before it. The last member needs none.
    ruling.gate_sizes = is_scan_ ? GateSizes{i + 1 == size() ? 0 : std::min(i + 1, 2U), std::min(i, 1U)}
                                 : GateSizes{arrivals_[own_side(i)], passers_[awaited_side(i)]};
  }

 private:
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(roles_.size()); }
  [[nodiscard]] std::uint32_t own_side(std::uint32_t i) const { return i < first_side_ ? 0 : 1; }
  [[nodiscard]] std::uint32_t awaited_side(std::uint32_t i) const { return is_inter_ ? 1 - own_side(i) : 0; }

  std::span<const Role> roles_;
  GateName first_;
  std::uint32_t first_side_;
  bool is_inferred_;
  bool is_inter_;
  bool is_scan_;
  std::array<std::uint32_t, 2> arrivals_{};  ///< by the side that arrives
  std::array<std::uint32_t, 2> passers_{};
};

}  // namespace

Scope Scope::of(const Definitions& definitions, Sequence sequence, std::uint32_t scope) {
  if (sequence == Sequence::init || sequence == Sequence::finalize) return {{}, 0};
  const CommId comm = sequence == Sequence::window ? definitions.windows.at(scope) : CommId{scope};
  return {comm, definitions.communicators[comm].group};
}

void InstanceOwner::admit(const Attendance& attendance) {
  const Scope scope = Scope::of(context_.definitions, attendance.instance.sequence, attendance.instance.scope);
  if (!scope.group) return rule(scope, {&attendance, 1});
  const auto [entry, is_new] = open_.try_emplace(attendance.instance);
  std::vector<Attendance>& attendances = entry->second;
  if (is_new && !spare_.empty()) {
    attendances = std::move(spare_.back());
    spare_.pop_back();
  }
  attendances.push_back(attendance);
  if (attendances.size() < context_.definitions.groups[*scope.group].ranks.size()) return;
  rule(scope, attendances);
  attendances.clear();
  spare_.push_back(std::move(attendances));
  open_.erase(entry);
}

void InstanceOwner::close() {
  for (const auto& [key, attendances] : open_) {
    if (key.sequence == Sequence::init || key.sequence == Sequence::finalize) continue;
    const auto order = [](const Attendance& a) { return std::pair(a.participant.begin, a.record.key()); };
    const Attendance& first = *std::ranges::min_element(attendances, {}, order);
    share_.defects.note(DefectKind::incomplete_collective, first.record.location, first.participant.begin);
  }
}

void InstanceOwner::rule(const Scope& scope, std::span<const Attendance> attendances) {
  members_.resize(attendances.size());
  participants_.resize(attendances.size());
  for (const Attendance& attendance : attendances) {
    members_[attendance.place] = &attendance;
    participants_[attendance.place] = attendance.participant;
  }
  roles_.assign(attendances.size(), {});
  const Sequence sequence = attendances.front().instance.sequence;
  const Verdict verdict = judge(sequence, participants_, context_.definitions, scope.comm, roles_);
  if (!verdict.is_consistent) {
    return share_.defects.note(DefectKind::inconsistent_collective, members_[0]->record.location,
                               participants_[0].begin);
  }
  if (!verdict.kind && sequence != Sequence::window) return;

  send_rulings(scope, verdict, sequence);
  if (verdict.kind && is_blocking(sequence)) take_statistics(*verdict.kind);
}

void InstanceOwner::send_subset(WorkerId to, std::uint32_t cause) {
  const auto blocks = std::as_bytes(std::span(sets_[cause].blocks));
  mail_.reply(to, Subset{blocks.size()}, blocks);
}

void InstanceOwner::send_rulings(const Scope& scope, const Verdict& verdict, Sequence sequence) {
  const std::array<Group::Member, 1> alone{{{participants_[0].rank, 0}}};
  const std::span<const Group::Member> by_rank =
      scope.group ? std::span(context_.definitions.groups[*scope.group].by_rank) : alone;
  const std::uint32_t first_cause = roles_[0].cause;
  const bool is_everyone = std::ranges::all_of(roles_, [&](const Role& role) { return role.cause == first_cause; });
  const bool is_pair = verdict.kind == point_kind(WaitKind::n_to_one);
  const bool needs_sets = !is_everyone && !is_pair && is_blocking(sequence);
  if (needs_sets) {
    sets_.resize(roles_.size());
    for (RankSet& set : sets_) set.blocks.clear();
    for (const auto [rank, i] : by_rank) {
      if (roles_[i].cause != absent) sets_[roles_[i].cause].append(rank);
    }
  }

  const GatePlan gates(roles_, verdict,
                       scope.comm.valid() ? context_.definitions.communicators[scope.comm] : Communicator(),
                       {context_.exchange.self(), gates_});
  gates_ += gates.gates();
  WorkerId has_subset;
  for (const auto [rank, i] : by_rank) {
    const Role& role = roles_[i];
    const WorkerId worker = context_.owner(rank);
    Ruling ruling{};
    gates.describe(i, ruling);
    ruling.rank = rank;
    ruling.row = members_[i]->row;
    ruling.wait = role.wait;
    ruling.completion = role.completion;
    if (sequence == Sequence::window && verdict.synchronises) ruling.wait = verdict.last_begin - participants_[i].begin;
    if (role.cause != absent && verdict.kind) {
      const Attendance& cause = *members_[role.cause];
      const auto among = [&](Partners partners, std::uint32_t id) {
        return Synchronisation(*verdict.kind, partners, id);
      };
      ruling.cause_begin = cause.participant.begin;
      ruling.cause_leave = cause.posting_leave;
      ruling.cause = cause.record;
      if (verdict.is_one_way() && i != role.cause) {
        ruling.sync = among(Partners::rank, cause.participant.rank);
      } else if (is_pair) {
        const auto other =
            std::ranges::find_if(roles_, [&](const Role& r) { return r.cause != absent && &r != &role; });
        ruling.sync =
            among(Partners::rank_and_own, participants_[static_cast<std::size_t>(other - roles_.begin())].rank);
      } else if (needs_sets) {
        if (std::exchange(has_subset, worker) != worker || verdict.is_one_way()) send_subset(worker, role.cause);
        ruling.sync = among(Partners::subset, 0);
      } else {
        ruling.sync = among(Partners::group, scope.group.value_or(0));
      }
    }
    mail_.reply(worker, ruling);
  }
}

void InstanceOwner::take_statistics(PointKind kind) {
  Statistics::Instance whole{{}, {}, participants_[0].begin, participants_[0].end, 0};
  for (std::size_t i = 0; i < roles_.size(); ++i) {
    const Participant& member = participants_[i];
    if (kind == point_kind(WaitKind::n_to_one) && roles_[i].wait > 0) {
      whole = {{}, {}, member.begin, member.end, 0};
    } else if (kind != point_kind(WaitKind::n_to_one)) {
      whole = {{}, {}, std::min(whole.enter, member.begin), std::max(whole.exit, member.end), 0};
    }
    if (roles_[i].cause == absent) continue;
    if (const Ticks early = participants_[roles_[i].cause].begin - member.end; early > 0) {
      share_.note_violation(DefectKind::collective_violation, members_[i]->record.location, member.end, early);
    }
  }

  const auto take = [&](std::optional<Metric> metric, Ticks Role::*value) {
    if (!metric) return;
    std::size_t largest = 0;
    Ticks sum = 0;
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      share_.statistics.sample(*metric, roles_[i].*value);
      sum += std::min(roles_[i].*value, std::numeric_limits<Ticks>::max() - sum);
      const Ticks lead = roles_[i].*value - roles_[largest].*value;
      if (lead > 0 || (lead == 0 && participants_[i].rank < participants_[largest].rank)) largest = i;
    }
    share_.statistics.nominate(*metric,
                               {members_[largest]->path, participants_[largest].rank, whole.enter, whole.exit, sum});
  };
  take(wait_metric(kind), &Role::wait);
  take(completion_metric(kind), &Role::completion);
}

}  // namespace scout
