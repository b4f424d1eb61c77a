// The members' side of matching collectives.
#include <map>

#include "analyzer/match/collective_mail.hpp"
#include "model/limits.hpp"
#include "model/sort.hpp"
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
    std::size_t all_rows = 0;
    for (const TracedProcess& process : matching_.trace.processes) {
      const Slice<Collective>& rows = rows_of(process.rank);
      all_rows += rows.size();
      std::fill_n(waits.extend(rows.size()), rows.size(), CollectiveWait{});
      matches_.processes[process.rank].collective_waits = waits.cut();
      // Until its result comes, the sizes of a row stand in for its series, and for its number there.
      for (const Collective& row : rows) {
        const auto [known, is_new] =
            own_series_.try_emplace(InstanceKey{row.operands.scope, 0, row.sequence}.bits(), series_.size());
        if (is_new) series_.push_back(series_of(process.rank, row));
        sizes.emplace_back(known->second, series_[known->second].count++);
      }
      sizes_[process.rank] = sizes.cut();
      reset(own_series_);
    }
    post_in_turns(all_rows);
    mail_.finish();
    owner_.close();
  }

 private:
  /// The collectives of one rank in one sequence of one scope.
  struct Series {
    std::uint32_t count = 0;
    std::uint32_t size = 0;  ///< of its instances; 0 if they are not analysed
    std::uint32_t place = absent;
    /// The workers from that of the first member to that of the last take turns, so a small group often needs no other.
    WorkerId first_owner = {};
    std::uint32_t owners = 1;
  };

  [[nodiscard]] const Slice<Collective>& rows_of(Rank rank) const { return matching_.mpi[rank].collectives; }

  [[nodiscard]] Series series_of(Rank rank, const Collective& row) const {
    if (row.sequence == Sequence::none) return {};
    const Scope scope(context_.definitions, row.sequence, row.operands.scope);
    const Group* group = scope.group != absent ? &context_.definitions.groups[scope.group] : nullptr;
    const auto size = static_cast<std::uint32_t>(group != nullptr ? group->ranks.size() : 1);
    if (size == 1 && scope.comm.valid() && row.sequence != Sequence::window) return {};
    if (group == nullptr) return {0, 1, 0, context_.exchange.self()};
    const std::optional<std::uint32_t> place = group->place_of(rank);
    if (!place) return {.size = scope.comm.valid() ? absent : 0};
    const WorkerId first = context_.owner(group->by_rank.front().rank);
    return {0, size, *place, first, context_.owner(group->by_rank.back().rank) - first + 1};
  }

  /// Taking the ranks in turn lets instances complete, and leave their owners' memory, while others are posted. With
  /// many workers, each starts at another turn of a lap, so that all owners have work at once.
  void post_in_turns(std::size_t all_rows) {
    const Exchange& exchange = context_.exchange;
    const std::size_t ranks_each = context_.definitions.system.processes.size() / exchange.size();
    const std::size_t rows_in_turn = std::max<std::size_t>(2, 2048 / (ranks_each + 1));
    const std::size_t lap = (exchange.size() + rows_in_turn - 1) / rows_in_turn;
    const std::size_t turns = (all_rows / std::max<std::size_t>(1, sizes_.items.size()) / rows_in_turn / lap + 1) * lap;
    for (std::size_t i = 0; i < turns; ++i) {
      const std::size_t turn = i / lap * lap + (i + exchange.self()) % lap;
      const auto for_each_row = [&](std::span<const TracedProcess> processes, auto use) {
        for (const TracedProcess& process : processes) {
          const std::size_t rows = sizes_[process.rank].size();
          for (std::size_t row = rows * turn / turns, end = rows * (turn + 1) / turns; row < end; ++row)
            use(process, row);
        }
      };
      // The calls lie far apart, so those of some ranks are loaded side by side.
      for (std::span<const TracedProcess> rest = matching_.trace.processes.items; !rest.empty();) {
        const auto some = take_first(rest, 64 / rows_in_turn + 1);
        for_each_row(some, [&](const TracedProcess& process, std::size_t row) {
          process.prefetch_call_at(rows_of(process.rank)[row].posting);
        });
        for_each_row(some, [&](const TracedProcess& process, std::size_t row) { post(process, row); });
      }
    }
  }

  [[gnu::flatten]] void post(const TracedProcess& process, std::size_t index) {
    const Collective& row = rows_of(process.rank)[index];
    const auto [of, number] = std::exchange(sizes_[process.rank][index], {});
    const Series& series = series_[of];
    if (series.size == 0) return;
    const Call posting = process.call_at(row.posting);
    const Call completion = process.call_at(row.completion);
    const Ref record = process.ref_at(is_blocking(row.sequence) ? row.completion : row.posting);
    if (series.place == absent)
      return matching_.report.defects.note(DefectKind::undefined_reference, record.location, posting.enter);
    const std::uint32_t turn = row.operands.scope * 0x9e3779b1 + number + static_cast<unsigned>(row.sequence);
    mail_.post(
        WorkerId{series.first_owner + turn % series.owners},
        CollectiveEntry{{posting.enter + row.begin_offset, completion.enter + row.end_offset, process.rank,
                         row.operands.root, row.operation, row.sends, row.receives,
                         posting.kind == RegionKind::neighbourhood_collective, !process.is_in_focus(row.completion)},
                        {row.operands.scope, number, row.sequence},
                        series.size,
                        series.place,
                        static_cast<std::uint32_t>(index),
                        completion.path,
                        record,
                        posting.leave,
                        process.ref_at(row.completion),
                        completion.enter});
  }

  void receive(const Subset& subset, const std::byte* blocks) {
    RankSet set{std::vector<RankSet::Block>(subset.size / sizeof(RankSet::Block))};
    std::memcpy(set.blocks.data(), blocks, subset.size);
    std::vector<RankSet>& subsets = matches_.rank_sets.subsets;
    const auto [entry, is_new] = subset_ids_.try_emplace(set, context_.definitions.groups.size() + subsets.size());
    if (is_new) subsets.push_back(std::move(set));
    limits::groups.check(last_subset_ = entry->second);
  }

  // The results of one instance land in as many tables as it has members.
  void receive(std::span<const CollectiveResult> results) {
    for (const CollectiveResult& result : results) {
      __builtin_prefetch(&rows_of(result.rank)[result.row].role, 1);
      __builtin_prefetch(&matches_.processes[result.rank].collective_waits[result.row], 1);
    }
    for (const CollectiveResult& result : results) keep(result);
  }

  void keep(const CollectiveResult& result) {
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
  Column<Series> series_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> own_series_;  ///< of the rank at hand
  std::map<RankSet, std::uint32_t> subset_ids_;
  std::uint32_t last_subset_ = 0;
};

}  // namespace

void match_collectives(Matching& matching) { CollectiveMatcher(matching).run(); }

}  // namespace scout
