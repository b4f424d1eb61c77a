// Waiting for a lock on a window: until the last conflicting epoch before one's own is released.
#include <tuple>

#include "analyzer/detect/epochs.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

/// Goes to the worker of the target.
struct LockEpoch {
  [[nodiscard]] auto lock() const { return std::pair(target.index(), window); }

  Rank target;
  std::uint32_t window;
  Ticks released;
  LocationId location;
  Rank origin;
  std::uint32_t epoch;
  bool is_exclusive;
};

/// Comes back.
struct PriorRelease {
  [[nodiscard]] auto address() const { return std::tuple(origin.index(), epoch, target.index()); }

  Rank origin;
  std::uint32_t epoch;
  Rank target;
  Ticks time;
};

/// The latest claim, and the latest of another origin.
class LatestEpochs {
 public:
  void add(const LockEpoch& lock_epoch) {
    if (latest_ != nullptr && latest_->origin != lock_epoch.origin) other_ = latest_;
    latest_ = &lock_epoch;
  }
  [[nodiscard]] const LockEpoch* not_of(Rank origin) const {
    return latest_ != nullptr && latest_->origin != origin ? latest_ : other_;
  }

 private:
  const LockEpoch* latest_ = nullptr;
  const LockEpoch* other_ = nullptr;
};

/// Only where somebody locks exclusively can anybody wait. So MPI_Win_lock_all need not claim every member.
std::vector<std::uint64_t> contested_locks(Exchange& exchange, std::span<const Epochs> all) {
  const auto unite = [](std::vector<std::uint64_t>& locks, const std::vector<std::uint64_t>& more) {
    locks.insert(locks.end(), more.begin(), more.end());
    std::ranges::sort(locks);
    locks.erase(std::unique(locks.begin(), locks.end()), locks.end());
  };
  std::vector<std::uint64_t> own;
  for (const Epochs& epochs : all) {
    for (const Epoch& epoch : epochs.epochs) {
      if (epoch.is_exclusive && epoch.scope != absent) own.push_back(std::uint64_t{epoch.window} << 32 | epoch.scope);
    }
  }
  unite(own, {});
  return exchange.all_reduce(own, unite);
}

Column<PriorRelease> find_prior_releases(const Context& context, Share& share, std::span<const Epochs> all) {
  const std::vector<std::uint64_t> contested = contested_locks(context.exchange, all);
  Column<LockEpoch> lock_epochs;
  Column<PriorRelease> releases;
  Mailbox<LockEpoch, PriorRelease> mail(
      context.exchange, Overloaded{[&](const LockEpoch& lock_epoch) { lock_epochs.push_back(lock_epoch); },
                                   [&](const PriorRelease& release) { releases.push_back(release); }});
  for (const TracedProcess& process : share.processes) {
    const Slice<Epoch>& epochs = all[process.rank - share.first_rank].epochs;
    for (std::uint32_t i = 0; i < epochs.size(); ++i) {
      const Epoch& epoch = epochs[i];
      if (epoch.kind != Epoch::Kind::lock || epoch.closing == absent) continue;
      const std::uint64_t window = std::uint64_t{epoch.window} << 32;
      auto lock = std::ranges::lower_bound(contested, epoch.scope == absent ? window : window | epoch.scope);
      for (; lock != contested.end() && *lock <= (window | epoch.scope); ++lock) {
        const Rank target{*lock};
        mail.post(context.owner(target),
                  LockEpoch{target, epoch.window, epoch.closed_at, process.thread_at(epoch.closing).location,
                            process.rank, i, epoch.is_exclusive});
      }
    }
  }
  mail.finish();

  sort_by(lock_epochs, [](const LockEpoch& lock_epoch) {
    return std::tuple(lock_epoch.lock(), lock_epoch.released, lock_epoch.location.index(), lock_epoch.epoch);
  });
  for (std::span<LockEpoch> rest = lock_epochs.rows(); !rest.empty();) {
    LatestEpochs any;
    LatestEpochs exclusive;
    for (const LockEpoch& lock_epoch :
         take_while(rest, [lock = rest.front().lock()](const LockEpoch& c) { return c.lock() == lock; })) {
      if (const LockEpoch* before = (lock_epoch.is_exclusive ? any : exclusive).not_of(lock_epoch.origin)) {
        mail.post(context.owner(lock_epoch.origin),
                  PriorRelease{lock_epoch.origin, lock_epoch.epoch, lock_epoch.target, before->released});
      }
      any.add(lock_epoch);
      if (lock_epoch.is_exclusive) exclusive.add(lock_epoch);
    }
  }
  mail.finish();
  sort_by(releases, std::mem_fn(&PriorRelease::address));
  return releases;
}

struct LockWait {
  [[nodiscard]] auto call() const { return std::tuple(metric, location.index(), enter, path.index()); }

  Metric metric;
  LocationId location;
  PathId path;
  Ticks enter;
  Ticks wait;
};

}  // namespace

// MPI may block in any call of an epoch. A call that belongs to several waits only once.
void detect_passive_target(const Context& context, Share& share, std::span<const Epochs> epochs) {
  const Column<PriorRelease> releases = find_prior_releases(context, share, epochs);
  Column<LockWait> waits;
  for (std::span<PriorRelease> rest = releases.rows(); !rest.empty();) {
    const PriorRelease first = rest.front();
    const auto own =
        take_while(rest, [&](const PriorRelease& g) { return g.origin == first.origin && g.epoch == first.epoch; });
    const TracedProcess& process = share.process(first.origin);
    const Epochs& of_process = epochs[first.origin - share.first_rank];
    const Epoch& epoch = of_process.epochs[first.epoch];
    const auto add = [&](Position position, Metric metric, Ticks released) {
      const Call call = process.call_at(position);
      const Ticks wait = std::min(released, call.leave) - call.enter;
      if (wait > 0) waits.push_back({metric, process.thread_at(position).location, call.path, call.enter, wait});
    };
    for (const Position position : {epoch.opening, epoch.closing}) {
      add(position, Metric::mpi_rma_sync_lock_competition, std::ranges::max(own, {}, &PriorRelease::time).time);
    }
    for (const Transfer& transfer : of_process.transfers_of(epoch)) {
      const auto release =
          std::ranges::partition_point(own, [&](const PriorRelease& g) { return g.target < transfer.target; });
      if (release != own.end() && release->target == transfer.target)
        add(transfer.position, Metric::mpi_rma_comm_lock_competition, release->time);
    }
  }
  sort_by(waits, [](const LockWait& wait) { return std::pair(wait.call(), -wait.wait); });
  for (const LockWait* wait = waits.begin(); wait != waits.end(); ++wait) {
    if (wait == waits.begin() || wait[-1].call() != wait->call())
      share.note_wait({wait->metric, wait->path, wait->location, wait->enter, wait->wait});
  }
}

}  // namespace scout
