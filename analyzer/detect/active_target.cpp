// Waiting at fences and other collectives on windows, and in post, start, complete and wait.
#include <limits>
#include <map>
#include <tuple>

#include "analyzer/detect/epochs.hpp"
#include "model/sort.hpp"
#include "patterns/collectives.hpp"
#include "patterns/one_sided.hpp"

namespace scout {
namespace {

using Kind = Epoch::Kind;

constexpr Ticks never = std::numeric_limits<Ticks>::min();

/// What an epoch tells its counterpart on another process.
struct EpochEntry {
  [[nodiscard]] auto address() const { return std::tuple(to.index(), kind, window, from, number); }

  Rank to;
  Kind kind;  ///< of the counterpart
  std::uint32_t window;
  std::uint32_t from;    ///< a rank; for a collective, which hears all origins alike, `absent`
  std::uint32_t number;  ///< of the collective, or among the epochs that the two have with each other
  Ticks enter;           ///< of MPI_Win_post or MPI_Win_complete
  Ticks last_transfer;   ///< the Leave of the last to the counterpart
  Ref record = {};       ///< in that call
  Ticks leave = 0;
};

/// What the counterparts of one epoch did.
struct PartnerTimes {
  Ticks enter = never;
  Ticks leave = never;
  Ref record;  ///< of the last to come
  Ticks last_transfer = never;
  std::int64_t origins = 0;  ///< that had transfers for it
};

class ActiveTarget {
 public:
  explicit ActiveTarget(const Detection& detection)
      : detection_(detection),
        mail_(context_.exchange, [this](const EpochEntry& entry) { entries_.push_back(entry); }) {}

  void run(const ByRank<Epochs>& all) {
    for (const TracedProcess& process : detection_.trace.processes) {
      const Epochs& epochs = all[process.rank];
      numbers_.clear();
      for (const Epoch& epoch : epochs.epochs) post(process, epoch, epochs.transfers_of(epoch));
    }
    mail_.finish();
    sort_by(entries_, std::mem_fn(&EpochEntry::address));

    for (const TracedProcess& process : detection_.trace.processes) {
      const Epochs& epochs = all[process.rank];
      const Slice<Collective>& collectives = detection_.matches.processes[process.rank].collectives;
      std::unordered_map<Position, std::size_t> collective_at;
      for (std::size_t row = 0; row < collectives.size(); ++row) {
        if (collectives[row].sequence == Sequence::window) collective_at[collectives[row].completion] = row;
      }
      numbers_.clear();
      for (const Epoch& epoch : epochs.epochs) {
        const PartnerTimes partners = partner_times(process, epoch);
        if (epoch.closing == absent) continue;
        if (epoch.kind == Kind::collective) end_collective(process, epoch, collective_at.at(epoch.closing), partners);
        if (epoch.kind == Kind::access) end_access(process, epoch, epochs.transfers_of(epoch), partners);
        if (epoch.kind == Kind::exposure) end_exposure(process, epoch, partners);
      }
    }
  }

 private:
  [[nodiscard]] std::span<const Group::Member> partners_of(const Epoch& epoch) const {
    const bool has_group = (epoch.kind == Kind::access || epoch.kind == Kind::exposure) && epoch.scope != absent;
    return has_group ? context_.definitions.groups[epoch.scope].by_rank : std::span<const Group::Member>();
  }

  void post(const TracedProcess& process, const Epoch& epoch, std::span<const Transfer> transfers) {
    if (epoch.kind == Kind::lock) return;
    std::map<std::uint32_t, Ticks> last_transfers;  // by target
    for (const Transfer& transfer : transfers) {
      Ticks& last = last_transfers.try_emplace(transfer.target, never).first->second;
      last = std::max(last, process.call_at(transfer.position).leave);
    }
    if (epoch.kind == Kind::collective) {
      for (const auto& [target, last] : last_transfers) {
        mail_.post(context_.owner(Rank{target}),
                   EpochEntry{Rank{target}, Kind::collective, epoch.window, absent, epoch.scope, never, last});
      }
    }
    const Position told = epoch.kind == Kind::access ? epoch.closing : epoch.opening;
    const Call call = told == absent ? Call{never, never, {}} : process.call_at(told);
    const Ref record = told == absent ? Ref() : process.ref_at(told);
    for (const Group::Member& partner : partners_of(epoch)) {
      const auto last = last_transfers.find(partner.rank);
      mail_.post(context_.owner(partner.rank),
                 EpochEntry{partner.rank, epoch.kind == Kind::access ? Kind::exposure : Kind::access, epoch.window,
                            process.rank, numbers_[{epoch.kind, epoch.window, partner.rank}]++, call.enter,
                            last == last_transfers.end() ? never : last->second, record, call.leave});
    }
  }

  PartnerTimes partner_times(const TracedProcess& process, const Epoch& epoch) {
    PartnerTimes partners;
    const auto gather = [&](std::uint32_t from, std::uint32_t number) {
      const EpochEntry wanted{process.rank, epoch.kind, epoch.window, from, number, 0, 0};
      for (const EpochEntry& entry : rows_with(entries_.rows(), wanted.address(), &EpochEntry::address)) {
        if (entry.enter > partners.enter)
          std::tie(partners.enter, partners.leave, partners.record) = std::tie(entry.enter, entry.leave, entry.record);
        partners.last_transfer = std::max(partners.last_transfer, entry.last_transfer);
        partners.origins += entry.last_transfer != never ? 1 : 0;
      }
    };
    if (epoch.kind == Kind::collective) gather(absent, epoch.scope);
    for (const Group::Member& partner : partners_of(epoch))
      gather(partner.rank, numbers_[{epoch.kind, epoch.window, partner.rank}]++);
    return partners;
  }

  void add_wait(const TracedProcess& process, Position position, WaitKind kind, Ticks wait,
                const PartnerTimes& partners) {
    const Call call = process.call_at(position);
    if (wait > 0)
      detection_.add({process.ref_at(position), partners.record, wait, call.leave - partners.leave, 0, kind}, call);
  }

  void charge(const TracedProcess& process, Position position, Metric metric, std::int64_t value) {
    const LocationId location = process.thread_at(position).location;
    if (value > 0) detection_.report.add(metric, process.call_at(position).path, location, value);
  }

  void count_pairs(const TracedProcess& process, const Epoch& epoch, std::size_t partners, std::int64_t needed) {
    if (!process.is_in_focus(epoch.closing)) return;
    charge(process, epoch.closing, Metric::mpi_rma_pairsync_count, static_cast<std::int64_t>(partners));
    charge(process, epoch.closing, Metric::mpi_rma_pairsync_unneeded_count,
           static_cast<std::int64_t>(partners) - needed);
  }

  void end_collective(const TracedProcess& process, const Epoch& epoch, std::size_t index,
                      const PartnerTimes& partners) {
    const ProcessMatches& matches = detection_.matches.processes[process.rank];
    const Collective& row = matches.collectives[index];
    const Ticks wait = matches.collective_waits[index].wait;
    if (!row.role.is_complete || window_wait_kind(row.operation) != WaitKind::fence) return;
    const Definitions& definitions = context_.definitions;
    const std::optional<std::uint32_t> group = definitions.communicators[definitions.windows.at(epoch.window)].group;
    count_pairs(process, epoch, group ? definitions.groups[*group].ranks.size() : 1, partners.origins);
    if (partners.origins == 0) return;
    const Ticks begin = process.call_at(row.posting).enter + row.begin_offset;
    charge(process, epoch.closing, Metric::mpi_rma_early_fence, early_fence(begin, wait, partners.last_transfer));
  }

  void end_access(const TracedProcess& process, const Epoch& epoch, std::span<const Transfer> transfers,
                  const PartnerTimes& partners) {
    std::vector<std::uint32_t> targets;
    for (const Transfer& transfer : transfers) targets.push_back(transfer.target);
    std::ranges::sort(targets);
    const auto is_used = [&](const Group::Member& partner) {
      return std::ranges::binary_search(targets, partner.rank.index());
    };
    count_pairs(process, epoch, partners_of(epoch).size(), std::ranges::count_if(partners_of(epoch), is_used));

    const auto waited = [&](Position position, WaitKind kind) {
      const Ticks wait = late_post(process.call_at(position), partners.enter);
      add_wait(process, position, kind, wait, partners);
      return wait > 0;
    };
    if (waited(epoch.opening, WaitKind::late_post) || waited(epoch.closing, WaitKind::late_post)) return;
    for (const Transfer& transfer : transfers) {
      if (waited(transfer.position, WaitKind::late_post_in_transfer)) return;
    }
  }

  void end_exposure(const TracedProcess& process, const Epoch& epoch, const PartnerTimes& partners) {
    count_pairs(process, epoch, partners_of(epoch).size(), partners.origins);
    if (!epoch.ends_in_wait || partners.enter == never) return;
    const Call call = process.call_at(epoch.closing);
    add_wait(process, epoch.closing, WaitKind::early_wait, early_wait(call, partners.enter), partners);
    charge(process, epoch.closing, Metric::mpi_rma_late_complete,
           late_complete(call, partners.enter, partners.last_transfer));
  }

  const Detection& detection_;
  const Context& context_ = detection_.context;
  Column<EpochEntry> entries_;
  /// How many epochs the process at hand has had, by kind, window and partner.
  std::map<std::tuple<Kind, std::uint32_t, std::uint32_t>, std::uint32_t> numbers_;
  Mailbox<EpochEntry> mail_;
};

}  // namespace

void detect_active_target(const Detection& detection, const ByRank<Epochs>& epochs) {
  ActiveTarget(detection).run(epochs);
}

}  // namespace scout
