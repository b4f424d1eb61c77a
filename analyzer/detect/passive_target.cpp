// Waiting for a lock on a window: until the last conflicting epoch before one's own is released.
#include <boost/unordered/unordered_flat_set.hpp>

#include <tuple>

#include "analyzer/detect/epochs.hpp"
#include "model/sort.hpp"
#include "patterns/one_sided.hpp"

namespace scout {
namespace {

/// An epoch on its way to the worker of its target.
struct LockEpoch {
  [[nodiscard]] auto lock() const { return std::pair(target.index(), window); }

  Rank target;
  std::uint32_t window;
  Ticks released;
  Ref release;
  Rank origin;
  std::uint32_t epoch;
  bool is_exclusive;
};

/// The answer: when the conflicting epoch before it was released.
struct PriorRelease {
  [[nodiscard]] auto address() const { return std::tuple(origin.index(), epoch, target.index()); }

  Rank origin;
  std::uint32_t epoch;
  Rank target;
  Ticks time;
  Ref record;
};

/// The latest epoch, and the latest of another origin.
class LatestEpochs {
 public:
  void add(const LockEpoch& held) {
    if (latest_ != nullptr && latest_->origin != held.origin) other_ = latest_;
    latest_ = &held;
  }
  [[nodiscard]] const LockEpoch* not_of(Rank origin) const {
    return latest_ != nullptr && latest_->origin != origin ? latest_ : other_;
  }

 private:
  const LockEpoch* latest_ = nullptr;
  const LockEpoch* other_ = nullptr;
};

/// Only where somebody locks exclusively can anybody wait. So MPI_Win_lock_all need not be sent to every member.
std::vector<std::uint64_t> contested_locks(Exchange& exchange, const ByRank<Epochs>& all) {
  const auto unite = [](std::vector<std::uint64_t>& locks, const std::vector<std::uint64_t>& more) {
    concatenate(locks, more);
    std::ranges::sort(locks);
    locks.erase(std::unique(locks.begin(), locks.end()), locks.end());
  };
  boost::unordered_flat_set<std::uint64_t> own;
  for (const Epochs& epochs : all) {
    for (const Epoch& epoch : epochs.epochs) {
      if (epoch.is_exclusive && epoch.scope != absent) own.insert(std::uint64_t{epoch.window} << 32 | epoch.scope);
    }
  }
  std::vector locks(own.begin(), own.end());
  unite(locks, {});
  return exchange.all_reduce(locks, unite);
}

Column<PriorRelease> find_prior_releases(const Detection& detection, const ByRank<Epochs>& all) {
  const Context& context = detection.context;
  const std::vector<std::uint64_t> contested = contested_locks(context.exchange, all);
  Column<LockEpoch> lock_epochs;
  Column<PriorRelease> releases;
  Mailbox<LockEpoch, PriorRelease> mail(context.exchange,
                                        Overloaded{[&](const LockEpoch& held) { lock_epochs.push_back(held); },
                                                   [&](const PriorRelease& release) { releases.push_back(release); }});
  for (const TracedProcess& process : detection.trace.processes) {
    const Slice<Epoch>& epochs = all[process.rank].epochs;
    for (std::uint32_t i = 0; i < epochs.size(); ++i) {
      const Epoch& epoch = epochs[i];
      if (epoch.kind != Epoch::Kind::lock || epoch.closing == absent) continue;
      const std::uint64_t window = std::uint64_t{epoch.window} << 32;
      auto lock = std::ranges::lower_bound(contested, epoch.scope == absent ? window : window | epoch.scope);
      for (; lock != contested.end() && *lock <= (window | epoch.scope); ++lock) {
        const Rank target{*lock};
        mail.post(context.owner(target), LockEpoch{target, epoch.window, epoch.closed_at, process.ref_at(epoch.closing),
                                                   process.rank, i, epoch.is_exclusive});
      }
    }
  }
  mail.finish();

  sort_by(lock_epochs, [](const LockEpoch& held) {
    return std::tuple(held.lock(), held.released, held.release.location.index(), held.epoch);
  });
  for (std::span<LockEpoch> rest = lock_epochs.rows(); !rest.empty();) {
    LatestEpochs any;
    LatestEpochs exclusive;
    for (const LockEpoch& held :
         take_while(rest, [lock = rest.front().lock()](const LockEpoch& c) { return c.lock() == lock; })) {
      if (const LockEpoch* before = (held.is_exclusive ? any : exclusive).not_of(held.origin)) {
        mail.post(context.owner(held.origin),
                  PriorRelease{held.origin, held.epoch, held.target, before->released, before->release});
      }
      any.add(held);
      if (held.is_exclusive) exclusive.add(held);
    }
  }
  mail.finish();
  sort_by(releases, [](const PriorRelease& release) { return release.address(); });
  return releases;
}

}  // namespace

// A call that belongs to several epochs waits only once.
void detect_passive_target(const Detection& detection, const ByRank<Epochs>& epochs) {
  const Column<PriorRelease> releases = find_prior_releases(detection, epochs);
  Column<SettledWait> waits;
  for (std::span<PriorRelease> rest = releases.rows(); !rest.empty();) {
    const PriorRelease first = rest.front();
    const auto own =
        take_while(rest, [&](const PriorRelease& g) { return g.origin == first.origin && g.epoch == first.epoch; });
    const TracedProcess& process = detection.trace.processes[first.origin];
    const Epochs& of_process = epochs[first.origin];
    const Epoch& epoch = of_process.epochs[first.epoch];
    const auto add = [&](Position position, WaitKind kind, const PriorRelease& before) {
      const Call call = process.call_at(position);
      const Ticks wait = window_lock_contention(call, before.time);
      if (wait > 0) waits.push_back({process.ref_at(position), before.record, wait, 0, 0, kind});
    };
    for (const Position position : {epoch.opening, epoch.closing}) {
      add(position, WaitKind::window_lock, std::ranges::max(own, {}, &PriorRelease::time));
    }
    for (const Transfer& transfer : of_process.transfers_of(epoch)) {
      const auto release =
          std::ranges::partition_point(own, [&](const PriorRelease& g) { return g.target < transfer.target; });
      if (release != own.end() && release->target == transfer.target)
        add(transfer.position, WaitKind::window_lock_in_transfer, *release);
    }
  }
  const auto call_of = [&](const SettledWait& wait) {
    return detection.trace.threads[wait.waiter.location].call_at(wait.waiter.position);
  };
  const auto place_of = [&](const SettledWait& wait) {
    return std::tuple(wait.kind, wait.waiter.location.index(), call_of(wait).enter, call_of(wait).path.index());
  };
  sort_by(waits, [&](const SettledWait& wait) {
    return std::tuple(place_of(wait), -wait.wait, wait.waiter.position, wait.cause.key());
  });
  for (const SettledWait* wait = waits.begin(); wait != waits.end(); ++wait) {
    if (wait == waits.begin() || place_of(wait[-1]) != place_of(*wait)) detection.add(*wait, call_of(*wait));
  }
}

}  // namespace scout
