// The members' side of matching collectives.
#include <map>

#include "analyzer/match/collective_mail.hpp"
#include "model/limits.hpp"

namespace scout {
namespace {

class CollectiveMatcher {
 public:
  CollectiveMatcher(const Context& context, Share& share, Column<Candidate>& candidates)
      : context_(context),
        share_(share),
        candidates_(candidates),
        mail_(context.exchange, Overloaded{[this](const CollectiveEntry& entry) { owner_.admit(entry); },
                                           [this](const auto&... record) { receive(record...); }}),
        owner_(context, share, mail_) {}

  void run() {
    Column<CollectiveWait> collective_waits;
    Column<DependencySizes> dependency_sizes;
    std::vector<const TracedProcess*> unfinished;
    for (TracedProcess& process : share_.processes) {
      const std::size_t rows = process.mpi.collectives.size();
      std::fill_n(collective_waits.extend(rows), rows, CollectiveWait{});
      process.collective_waits = collective_waits.cut();
      number_rows(process, dependency_sizes);
      unfinished.push_back(&process);
    }
    // Taking the ranks in turn lets instances complete, and leave their owners' memory, while others are posted.
    const std::size_t turn = std::max<std::size_t>(2, 16384 / (unfinished.size() + 1));
    for (std::size_t begin = 0; !unfinished.empty(); begin += turn) {
      for (const TracedProcess* process : unfinished) {
        for (std::size_t row = begin; row < std::min(begin + turn, process->collective_waits.size()); ++row)
          attend(*process, row);
      }
      std::erase_if(unfinished,
                    [&](const TracedProcess* process) { return process->collective_waits.size() <= begin + turn; });
    }
    mail_.finish();
    owner_.close();
  }

 private:
  /// Until its ruling comes, the arrivals of a row stand in for its number in its sequence.
  void number_rows(TracedProcess& process, Column<DependencySizes>& dependency_sizes) {
    for (const Collective& row : process.mpi.collectives)
      dependency_sizes.push_back({counts_[{row.operands.scope, 0, row.sequence}]++, 0});
    process.dependency_sizes = dependency_sizes.cut();
    reset(counts_);
  }

  void attend(const TracedProcess& process, std::size_t index) {
    const Collective& row = process.mpi.collectives[index];
    if (row.sequence == Sequence::none) return;
    const Scope scope = Scope::of(context_.definitions, row.sequence, row.operands.scope);
    const Group* group = scope.group ? &context_.definitions.groups[*scope.group] : nullptr;
    if ((group == nullptr || group->ranks.size() == 1) && scope.comm.valid() && row.sequence != Sequence::window)
      return;

    const Call posting = process.call_at(row.posting);
    const Call completion = process.call_at(row.completion);
    const Ref record = process.ref_at(is_blocking(row.sequence) ? row.completion : row.posting);
    const std::optional<std::uint32_t> place = group != nullptr ? group->place_of(process.rank) : 0;
    if (!place) {
      if (scope.comm.valid()) share_.defects.note(DefectKind::undefined_reference, record.location, posting.enter);
      return;
    }
    const Participant participant{posting.enter + row.begin_offset,
                                  completion.enter + row.end_offset,
                                  process.rank,
                                  row.operands.root,
                                  row.operation,
                                  row.sends,
                                  row.receives,
                                  posting.kind == RegionKind::neighbourhood_collective};
    const InstanceKey instance{row.operands.scope, process.dependency_sizes[index].arrivals, row.sequence};
    const std::uint64_t turn =
        std::uint64_t{row.operands.scope} * 0x9e3779b1 + instance.number + static_cast<unsigned>(row.sequence);
    mail_.post(group != nullptr ? WorkerId{turn % context_.exchange.size()} : context_.exchange.self(),
               CollectiveEntry{participant, instance, *place, static_cast<std::uint32_t>(index), completion.path,
                               record, posting.leave});
  }

  void receive(const Subset& subset, const std::byte* blocks) {
    RankSet set{std::vector<RankSet::Block>(subset.size / sizeof(RankSet::Block))};
    std::memcpy(set.blocks.data(), blocks, subset.size);
    const auto [entry, is_new] = subset_ids_.try_emplace(set, share_.subsets.size());
    if (is_new) share_.subsets.push_back(std::move(set));
    limits::groups.check(share_.subsets.size());
    last_subset_ = entry->second;
  }

  void receive(const CollectiveResult& result) {
    const TracedProcess& process = share_.process(result.rank);
    Collective& row = process.mpi.collectives[result.row];
    row.dependency = result.dependency;
    row.role = result.role;
    process.dependency_sizes[result.row] = result.dependency_sizes;
    CollectiveWait& result =
        process.collective_waits[result.row] = {result.sync, result.cause, result.wait, result.completion};
    if (!result.cause.location.valid()) return;
    if (result.sync.partners() == Partners::subset) result.sync = {result.sync.kind(), Partners::subset, last_subset_};

    if (is_blocking(row.sequence)) return;
    const Ref cause = std::exchange(result.cause, {});
    const Call waiting = process.call_at(row.completion);
    const Ticks wait = waiting_for(waiting, result.cause_begin);
    if (wait == 0 || context_.rank_of(cause.location) == process.rank) return;
    candidates_.push_back({process.ref_at(row.completion), cause, wait, waiting.leave - result.cause_leave, 0,
                           row.end_offset, WaitKind::nonblocking_collective, false});
  }

  const Context& context_;
  Share& share_;
  Column<Candidate>& candidates_;
  CollectiveMail mail_;
  InstanceOwner owner_;
  boost::unordered_flat_map<InstanceKey, std::uint32_t> counts_;
  std::map<RankSet, std::uint32_t> subset_ids_;
  std::uint32_t last_subset_ = 0;
};

}  // namespace

void match_collectives(const Context& context, Share& share, Column<Candidate>& candidates) {
  CollectiveMatcher(context, share, candidates).run();
}

}  // namespace scout
