// Waiting at fences and other collectives on windows, and in post, start, complete and wait.
#include <limits>
#include <tuple>

#include "analyzer/detect/epochs.hpp"
#include "model/sort.hpp"
#include "patterns/collectives.hpp"
#include "patterns/one_sided.hpp"

namespace scout {
namespace {

using Kind = Epoch::Kind;

constexpr Ticks never = std::numeric_limits<Ticks>::min();

/// What the counterparts of one epoch did.
struct PartnerTimes {
  void merge(const PartnerTimes& other) {
    if (other.enter > enter) std::tie(enter, leave, record) = std::tie(other.enter, other.leave, other.record);
    last_transfer = std::max(last_transfer, other.last_transfer);
    origins += other.origins;
  }

  Ticks enter = never;  ///< of MPI_Win_post or MPI_Win_complete, on the last to come
  Ticks leave = never;
  Ref record = {};              ///< in that call
  Ticks last_transfer = never;  ///< its Leave
  std::int64_t origins = 0;     ///< that had transfers for it
};

/// The epochs of one kind that a process has with one partner on one window.
struct EpochSeries {
  bool operator==(const EpochSeries&) const = default;
  friend std::size_t hash_value(const EpochSeries& series) {
    return boost::hash_value(std::tuple(series.rank.index(), series.kind, series.window, series.partner));
  }

  Rank rank;
  Kind kind;
  std::uint32_t window;
  std::uint32_t partner;  ///< for collectives, which hear all origins alike, `absent`
};

/// What an epoch tells its counterpart on another process.
struct EpochEntry {
  EpochSeries series;
  std::uint32_t number;
  PartnerTimes times;
};

class ActiveTarget {
 public:
  explicit ActiveTarget(const Detection& detection)
      : detection_(detection), mail_(context_.exchange, [this](const EpochEntry& entry) {
          std::vector<PartnerTimes>& series = told_[entry.series];
          if (entry.number >= series.size()) series.resize(std::size_t{entry.number} + 1);
          series[entry.number].merge(entry.times);
        }) {}

  void run(const ByRank<Epochs>& all) {
    for (const TracedProcess& process : detection_.trace.processes) {
      const Epochs& epochs = all[process.rank];
      reset(numbers_);
      for (const Epoch& epoch : epochs.epochs) post(process, epoch, epochs.transfers_of(epoch));
    }
    mail_.finish();

    for (const TracedProcess& process : detection_.trace.processes) {
      const Epochs& epochs = all[process.rank];
      const Slice<Collective>& collectives = detection_.matches.processes[process.rank].collectives;
      std::vector<std::pair<Position, std::uint32_t>> rows;  // of the collectives on windows, by completion
      for (std::uint32_t row = 0; row < collectives.size(); ++row) {
        if (collectives[row].sequence == Sequence::window) rows.emplace_back(collectives[row].completion, row);
      }
      sort_by(rows, std::identity());
      auto row_at = [&rows, last = std::size_t{0}](Position position) mutable {
        last = partition_near(std::span(rows), last, [&](const auto& row) { return row.first <= position; });
        return rows.at(last - 1).second;
      };
      reset(numbers_);
      for (const Epoch& epoch : epochs.epochs) {
        const PartnerTimes partners = partner_times(process, epoch);
        if (epoch.closing == absent) continue;
        if (epoch.kind == Kind::collective) end_collective(process, epoch, row_at(epoch.closing), partners);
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
    reset(last_transfers_);
    for (const Transfer& transfer : transfers) {
      Ticks& last = last_transfers_.try_emplace(transfer.target, never).first->second;
      last = std::max(last, process.call_at(transfer.position).leave);
    }
    if (epoch.kind == Kind::collective) {
      for (const auto& [target, last] : last_transfers_) {
        const EpochSeries series{Rank{target}, Kind::collective, epoch.window, absent};
        mail_.post(context_.owner(series.rank), EpochEntry{series, epoch.scope, {.last_transfer = last, .origins = 1}});
      }
    }
    const Position told = epoch.kind == Kind::access ? epoch.closing : epoch.opening;
    const Call call = told == absent ? Call{never, never, {}} : process.call_at(told);
    const Ref record = told == absent ? Ref() : process.ref_at(told);
    for (const Group::Member& partner : partners_of(epoch)) {
      const EpochSeries series{partner.rank, epoch.kind == Kind::access ? Kind::exposure : Kind::access, epoch.window,
                               process.rank};
      const auto last = last_transfers_.find(partner.rank);
      const bool is_used = last != last_transfers_.end();
      const PartnerTimes times{call.enter, call.leave, record, is_used ? last->second : never, is_used ? 1 : 0};
      mail_.post(context_.owner(partner.rank), EpochEntry{series, numbers_[series]++, times});
    }
  }

  PartnerTimes partner_times(const TracedProcess& process, const Epoch& epoch) {
    PartnerTimes partners;
    const auto gather = [&](const EpochSeries& series, std::uint32_t number) {
      const auto found = told_.find(series);
      if (found != told_.end() && number < found->second.size()) partners.merge(found->second[number]);
    };
    if (epoch.kind == Kind::collective) gather({process.rank, epoch.kind, epoch.window, absent}, epoch.scope);
    for (const Group::Member& partner : partners_of(epoch)) {
      const EpochSeries series{process.rank, epoch.kind, epoch.window, partner.rank};
      gather(series, numbers_[series]++);
    }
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
  boost::unordered_flat_map<EpochSeries, std::vector<PartnerTimes>> told_;
  boost::unordered_flat_map<EpochSeries, std::uint32_t> numbers_;   ///< of the epochs so far, of the process at hand
  boost::unordered_flat_map<std::uint32_t, Ticks> last_transfers_;  ///< by target, of the epoch at hand
  Mailbox<EpochEntry> mail_;
};

}  // namespace

void detect_active_target(const Detection& detection, const ByRank<Epochs>& epochs) {
  ActiveTarget(detection).run(epochs);
}

}  // namespace scout
