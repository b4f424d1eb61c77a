// The members' side of matching collectives.
#include <map>

#include "analyzer/match/collective_mail.hpp"
#include "model/limits.hpp"
#include "patterns/hidden.hpp"

namespace scout {
namespace {

class CollectiveMatcher {
 public:
  explicit CollectiveMatcher(Matching& matching)
      : matching_(matching),
        mail_(context_.exchange, Overloaded{[this](const CollectiveEntry& entry) { owner_.add(entry); },
                                            [this](const auto&... record) { receive(record...); }}),
        owner_(matching, mail_) {}

  void run() {
    matches_.processes = context_.by_rank<ProcessMatches>();
    sizes_ = context_.by_rank<Slice<DependencySizes>>();
    Column<CollectiveWait> waits;
    Column<DependencySizes> sizes;
    std::vector<Rank> unfinished;
    for (const TracedProcess& process : matching_.trace.processes) {
      const Slice<Collective>& rows = rows_of(process.rank);
      std::fill_n(waits.extend(rows.size()), rows.size(), CollectiveWait{});
      matches_.processes[process.rank].collective_waits = waits.cut();
      // Until its result comes, the count of senders of a row stands in for its number in its sequence.
      for (const Collective& row : rows) sizes.push_back({counts_[{row.operands.scope, 0, row.sequence}]++, 0});
      sizes_[process.rank] = sizes.cut();
      reset(counts_);
      unfinished.push_back(process.rank);
    }
    post_in_turns(std::move(unfinished));
    mail_.finish();
    owner_.close();
  }

 private:
  [[nodiscard]] const Slice<Collective>& rows_of(Rank rank) const { return matching_.mpi[rank].collectives; }

  /// Taking the ranks in turn lets instances complete, and leave their owners' memory, while others are posted. With
  /// many workers, each starts at another turn of a lap, so that all owners have work at once.
  void post_in_turns(std::vector<Rank> unfinished) {
    const Exchange& exchange = context_.exchange;
    const std::size_t ranks_each = context_.definitions.system.processes.size() / exchange.size();
    const std::size_t turn = std::max<std::size_t>(2, 4096 / (ranks_each + 1));
    const std::size_t turns = (exchange.size() + turn - 1) / turn;
    for (std::size_t lap = 0; !unfinished.empty(); lap += turns * turn) {
      for (std::size_t i = 0; i < turns; ++i) {
        const std::size_t begin = lap + (i + exchange.self()) % turns * turn;
        for (const Rank rank : unfinished) {
          for (std::size_t row = begin; row < std::min(begin + turn, sizes_[rank].size()); ++row) post(rank, row);
        }
      }
      std::erase_if(unfinished, [&](Rank rank) { return sizes_[rank].size() <= lap + turns * turn; });
    }
  }

  /// The workers from that of the first member to that of the last take turns, so a small group often needs no other.
  [[nodiscard]] WorkerId owner_of(InstanceKey instance, const Group& group) const {
    const WorkerId first = context_.owner(group.by_rank.front().rank);
    const std::uint32_t turn = instance.scope * 0x9e3779b1 + instance.number + static_cast<unsigned>(instance.sequence);
    return WorkerId{first + turn % (context_.owner(group.by_rank.back().rank) - first + 1)};
  }

  void post(Rank rank, std::size_t index) {
    const Collective& row = rows_of(rank)[index];
    if (row.sequence == Sequence::none) return;
    const Scope scope = Scope::of(context_.definitions, row.sequence, row.operands.scope);
    const Group* group = scope.group ? &context_.definitions.groups[*scope.group] : nullptr;
    if ((group == nullptr || group->ranks.size() == 1) && scope.comm.valid() && row.sequence != Sequence::window)
      return;

    const TracedProcess& process = matching_.trace.processes[rank];
    const Call posting = process.call_at(row.posting);
    const Call completion = process.call_at(row.completion);
    const Ref record = process.ref_at(is_blocking(row.sequence) ? row.completion : row.posting);
    const std::optional<std::uint32_t> place = group != nullptr ? group->place_of(rank) : 0;
    if (!place) {
      if (scope.comm.valid())
        matching_.report.defects.note(DefectKind::undefined_reference, record.location, posting.enter);
      return;
    }
    const Participant participant{posting.enter + row.begin_offset,
                                  completion.enter + row.end_offset,
                                  rank,
                                  row.operands.root,
                                  row.operation,
                                  row.sends,
                                  row.receives,
                                  posting.kind == RegionKind::neighbourhood_collective,
                                  !process.is_in_focus(row.completion)};
    const InstanceKey instance{row.operands.scope, sizes_[rank][index].senders, row.sequence};
    mail_.post(group != nullptr ? owner_of(instance, *group) : context_.exchange.self(),
               CollectiveEntry{participant, instance, *place, static_cast<std::uint32_t>(index), completion.path,
                               record, posting.leave, process.ref_at(row.completion), completion.enter});
  }

  void receive(const Subset& subset, const std::byte* blocks) {
    RankSet set{std::vector<RankSet::Block>(subset.size / sizeof(RankSet::Block))};
    std::memcpy(set.blocks.data(), blocks, subset.size);
    std::vector<RankSet>& subsets = matches_.rank_sets.subsets;
    const auto [entry, is_new] = subset_ids_.try_emplace(set, context_.definitions.groups.size() + subsets.size());
    if (is_new) subsets.push_back(std::move(set));
    limits::groups.check(last_subset_ = entry->second);
  }

  void receive(const CollectiveResult& result) {
    Collective& row = rows_of(result.rank)[result.row];
    row.dependency = result.dependency;
    row.role = result.role;
    sizes_[result.rank][result.row] = result.dependency_sizes;
    CollectiveWait& own = matches_.processes[result.rank].collective_waits[result.row];
    own = {result.sync, result.cause, result.wait, result.completion};
    if (!own.cause.location.valid()) return;
    // The owner cannot know our number for a subset. It names one past the groups, and has just sent the subset.
    if (own.sync.partners() == Partners::set && own.sync.id() == context_.definitions.groups.size()) {
      own.sync = {own.sync.kind(), Partners::set, last_subset_};
    }

    if (is_blocking(row.sequence)) return;
    const TracedProcess& process = matching_.trace.processes[result.rank];
    const Ref cause = std::exchange(own.cause, {});
    const Call waiting = process.call_at(row.completion);
    if (context_.rank_of(cause.location) == process.rank) return;
    const Ref waiter = process.ref_at(row.completion);
    const Ticks lag = waiting.leave - result.cause_leave;
    if (const Ticks wait = waiting_for(waiting, result.cause_begin); wait > 0) {
      matching_.candidates.push_back(
          {waiter, cause, wait, lag, 0, row.end_offset, WaitKind::nonblocking_collective, false});
    }
    if (const Ticks wait = polling_for(waiting, result.cause_begin);
        wait > 0 && context_.mask().finds(WaitKind::polling)) {
      matches_.settled.push_back({waiter, cause, wait, lag, 0, WaitKind::polling});
    }
  }

  void receive(const LateMember& late) {
    const TracedProcess& process = matching_.trace.processes[late.rank];
    const Collective& row = rows_of(late.rank)[late.row];
    const Call call = process.call_at(row.completion);
    const WaitKind of_blocking = row.sequence == Sequence::file ? WaitKind::file_collective : WaitKind::late_member;
    const WaitKind of_request = is_poll(call.kind) ? WaitKind::polling : WaitKind::progress;
    matches_.settled.push_back({process.ref_at(row.completion), late.cause, late.cause_begin - call.enter,
                                call.leave - late.cause_leave, late.explained,
                                is_blocking(row.sequence) ? of_blocking : of_request});
  }

  Matching& matching_;
  const Context& context_ = matching_.context;
  Matches& matches_ = matching_.matches;
  ByRank<Slice<DependencySizes>>& sizes_ = matches_.dependencies.collectives;
  CollectiveMail mail_;
  InstanceOwner owner_;
  boost::unordered_flat_map<InstanceKey, std::uint32_t> counts_;
  std::map<RankSet, std::uint32_t> subset_ids_;
  std::uint32_t last_subset_ = 0;
};

}  // namespace

void match_collectives(Matching& matching) { CollectiveMatcher(matching).run(); }

}  // namespace scout
