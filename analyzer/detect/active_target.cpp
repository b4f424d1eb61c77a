// Waiting at fences and other collectives on windows, and in post, start, complete and wait.
#include <limits>
#include <map>
#include <tuple>

#include "analyzer/detect/epochs.hpp"
#include "model/sort.hpp"
#include "patterns/collectives.hpp"

namespace scout {
namespace {

using Kind = Epoch::Kind;

constexpr Ticks never = std::numeric_limits<Ticks>::min();

/// What an epoch tells its counterpart on another process.
struct Word {
  [[nodiscard]] auto address() const { return std::tuple(to.index(), kind, window, from, number); }

  Rank to;
  Kind kind;  ///< of the counterpart
  std::uint32_t window;
  std::uint32_t from;    ///< a rank; for a collective, which hears all origins alike, `absent`
  std::uint32_t number;  ///< of the collective, or among the epochs that the two have with each other
  Ticks enter;           ///< of MPI_Win_post or MPI_Win_complete
  Ticks last_transfer;   ///< the Leave of the last to the counterpart
};

/// All that one epoch was told.
struct PartnerTimes {
  Ticks enter = never;
  Ticks last_transfer = never;
  std::int64_t origins = 0;  ///< that had transfers for it
};

class ActiveTarget {
 public:
  ActiveTarget(const Context& context, Share& share)
      : context_(context),
        share_(share),
        mail_(context.exchange, [this](const Word& word) { words_.push_back(word); }) {}

  void run(std::span<const Epochs> all) {
    for (const TracedProcess& process : share_.processes) {
      const Epochs& epochs = all[process.rank - share_.first_rank];
      numbers_.clear();
      for (const Epoch& epoch : epochs.epochs) tell(process, epoch, epochs.transfers_of(epoch));
    }
    mail_.finish();
    sort_by(words_, std::mem_fn(&Word::address));

    for (const TracedProcess& process : share_.processes) {
      const Epochs& epochs = all[process.rank - share_.first_rank];
      std::unordered_map<Position, std::size_t> collective_at;
      for (std::size_t row = 0; row < process.collective_waits.size(); ++row) {
        if (process.mpi.collectives[row].sequence == Sequence::window)
          collective_at[process.mpi.collectives[row].completion] = row;
      }
      numbers_.clear();
      for (const Epoch& epoch : epochs.epochs) {
        const PartnerTimes partners = listen(process, epoch);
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

  void tell(const TracedProcess& process, const Epoch& epoch, std::span<const Transfer> transfers) {
    if (epoch.kind == Kind::lock) return;
    std::map<std::uint32_t, Ticks> last_transfers;  // by target
    for (const Transfer& transfer : transfers) {
      Ticks& last = last_transfers.try_emplace(transfer.target, never).first->second;
      last = std::max(last, process.call_at(transfer.position).leave);
    }
    if (epoch.kind == Kind::collective) {
      for (const auto& [target, last] : last_transfers) {
        mail_.post(context_.owner(Rank{target}),
                   Word{Rank{target}, Kind::collective, epoch.window, absent, epoch.scope, never, last});
      }
    }
    const Position told = epoch.kind == Kind::access ? epoch.closing : epoch.opening;
    for (const Group::Member& partner : partners_of(epoch)) {
      const auto last = last_transfers.find(partner.rank);
      mail_.post(context_.owner(partner.rank),
                 Word{partner.rank, epoch.kind == Kind::access ? Kind::exposure : Kind::access, epoch.window,
                      process.rank, numbers_[{epoch.kind, epoch.window, partner.rank}]++,
                      told == absent ? never : process.call_at(told).enter,
                      last == last_transfers.end() ? never : last->second});
    }
  }

  PartnerTimes listen(const TracedProcess& process, const Epoch& epoch) {
    PartnerTimes partners;
    const auto hear = [&](std::uint32_t from, std::uint32_t number) {
      const Word wanted{process.rank, epoch.kind, epoch.window, from, number, 0, 0};
      for (const Word& word : rows_with(words_.rows(), wanted.address(), &Word::address)) {
        partners.enter = std::max(partners.enter, word.enter);
        partners.last_transfer = std::max(partners.last_transfer, word.last_transfer);
        partners.origins += word.last_transfer != never ? 1 : 0;
      }
    };
    if (epoch.kind == Kind::collective) hear(absent, epoch.scope);
    for (const Group::Member& partner : partners_of(epoch))
      hear(partner.rank, numbers_[{epoch.kind, epoch.window, partner.rank}]++);
    return partners;
  }

  void charge(const TracedProcess& process, Position position, Metric metric, std::int64_t value) {
    if (value <= 0) return;
    const Call call = process.call_at(position);
    const LocationId location = process.thread_at(position).location;
    const bool is_whole_wait = describe(metric).unit == Unit::seconds && !describe(metric).parent;
    if (is_whole_wait) return share_.note_wait({metric, call.path, location, call.enter, value});
    share_.tally.add(metric, call.path, location, value);
  }

  void count_pairs(const TracedProcess& process, const Epoch& epoch, std::size_t partners, std::int64_t needed) {
    charge(process, epoch.closing, Metric::mpi_rma_pairsync_count, static_cast<std::int64_t>(partners));
    charge(process, epoch.closing, Metric::mpi_rma_pairsync_unneeded_count,
           static_cast<std::int64_t>(partners) - needed);
  }

  void end_collective(const TracedProcess& process, const Epoch& epoch, std::size_t index,
                      const PartnerTimes& partners) {
    const Collective& row = process.mpi.collectives[index];
    const CollectiveWait& result = process.collective_waits[index];
    const std::optional<Metric> metric = window_metric(row.operation);
    if (!row.role.is_complete || !metric) return;
    charge(process, epoch.closing, *metric, result.wait);
    if (metric != Metric::mpi_rma_wait_at_fence) return;
    const Definitions& definitions = context_.definitions;
    const std::optional<std::uint32_t> group = definitions.communicators[definitions.windows.at(epoch.window)].group;
    count_pairs(process, epoch, group ? definitions.groups[*group].ranks.size() : 1, partners.origins);
    if (partners.origins == 0) return;
    const Ticks begin = process.call_at(row.posting).enter + row.begin_offset;
    charge(process, epoch.closing, Metric::mpi_rma_early_fence,
           std::min<Ticks>(partners.last_transfer - begin, result.wait));
  }

  /// MPI may wait for the last post in any call of the epoch.
  void end_access(const TracedProcess& process, const Epoch& epoch, std::span<const Transfer> transfers,
                  const PartnerTimes& partners) {
    std::vector<std::uint32_t> targets;
    for (const Transfer& transfer : transfers) targets.push_back(transfer.target);
    std::ranges::sort(targets);
    const auto is_used = [&](const Group::Member& partner) {
      return std::ranges::binary_search(targets, partner.rank.index());
    };
    count_pairs(process, epoch, partners_of(epoch).size(), std::ranges::count_if(partners_of(epoch), is_used));

    const auto waited = [&](Position position, Metric metric) {
      const Call call = process.call_at(position);
      const bool holds_post = call.enter < partners.enter && partners.enter < call.leave;
      if (holds_post) charge(process, position, metric, partners.enter - call.enter);
      return holds_post;
    };
    if (waited(epoch.opening, Metric::mpi_rma_sync_late_post) || waited(epoch.closing, Metric::mpi_rma_sync_late_post))
      return;
    for (const Transfer& transfer : transfers) {
      if (waited(transfer.position, Metric::mpi_rma_comm_late_post)) return;
    }
  }

  void end_exposure(const TracedProcess& process, const Epoch& epoch, const PartnerTimes& partners) {
    count_pairs(process, epoch, partners_of(epoch).size(), partners.origins);
    if (!epoch.ends_in_wait || partners.enter == never) return;
    const Call call = process.call_at(epoch.closing);
    const Ticks released = std::min(partners.enter, call.leave);
    charge(process, epoch.closing, Metric::mpi_rma_early_wait, released - call.enter);
    charge(process, epoch.closing, Metric::mpi_rma_late_complete,
           released - std::max(call.enter, partners.last_transfer));
  }

  const Context& context_;
  Share& share_;
  Column<Word> words_;
  /// How many epochs the process at hand has had, by kind, window and partner.
  std::map<std::tuple<Kind, std::uint32_t, std::uint32_t>, std::uint32_t> numbers_;
  Mailbox<Word> mail_;
};

}  // namespace

void detect_active_target(const Context& context, Share& share, std::span<const Epochs> epochs) {
  ActiveTarget(context, share).run(epochs);
}

}  // namespace scout
