#include "analyzer/detect/epochs.hpp"

#include <map>

namespace scout {
namespace {

/// Follows one process's use of one window.
class WindowUse {
 public:
  /// Returns the epoch of a transfer.
  std::uint32_t add(const WindowRecord& record, Ticks time, Column<Epoch>& epochs) {
    using Kind = WindowRecord::Kind;
    const auto open = [&](Epoch::Kind kind, std::uint32_t scope) {
      epochs.push_back({kind, record.window, scope, record.position});
      epochs.back().is_exclusive = record.is_exclusive;
      return static_cast<std::uint32_t>(epochs.size() - 1);
    };
    const auto close = [&](std::uint32_t& epoch) {
      if (epoch == absent) return;
      Epoch& closed = epochs[std::exchange(epoch, absent)];
      closed.closing = record.position;
      closed.closed_at = time;
      closed.ends_in_wait = record.kind == Kind::wait;
    };
    const auto next_collective = [&]() -> std::uint32_t& {
      return collective_ = collective_ != absent ? collective_ : open(Epoch::Kind::collective, collectives_++);
    };

    switch (record.kind) {
      case Kind::collective: close(next_collective()); break;
      case Kind::start: access_ = open(Epoch::Kind::access, record.target); break;
      case Kind::complete: close(access_); break;
      case Kind::post: exposure_ = open(Epoch::Kind::exposure, record.target); break;
      case Kind::wait:
      case Kind::test: close(exposure_); break;
      case Kind::lock:
        if (!locks_.contains(record.target) && !locks_.contains(absent))
          locks_[record.target] = open(Epoch::Kind::lock, record.target);
        break;
      case Kind::unlock:
        for (auto lock = record.target == absent ? locks_.begin() : locks_.find(record.target); lock != locks_.end();) {
          close(lock->second);
          lock = locks_.erase(lock);
          if (record.target != absent) break;
        }
        break;
      case Kind::transfer:
        for (const std::uint32_t target : {record.target, absent}) {
          if (const auto lock = locks_.find(target); lock != locks_.end()) return lock->second;
        }
        return access_ != absent ? access_ : next_collective();
    }
    return absent;
  }

 private:
  std::uint32_t collective_ = absent;
  std::uint32_t collectives_ = 0;
  std::uint32_t access_ = absent;
  std::uint32_t exposure_ = absent;
  std::map<std::uint32_t, std::uint32_t> locks_;  ///< by target
};

}  // namespace

void detect_in_windows(const Detection& detection) {
  Column<Epoch> epochs;
  Column<Transfer> transfers;
  ByRank<Epochs> all = detection.context.by_rank<Epochs>();
  for (const TracedProcess& process : detection.trace.processes) {
    std::map<std::uint32_t, WindowUse> uses;
    for (const WindowRecord& record : detection.matches.processes[process.rank].window_records) {
      const Ticks time = process.call_at(record.position).enter + record.offset;
      const std::uint32_t epoch = uses[record.window].add(record, time, epochs);
      if (epoch != absent) transfers.push_back({epoch, record.position, Rank{record.target}});
    }
    std::ranges::stable_sort(transfers, {}, &Transfer::epoch);
    for (std::uint32_t epoch = 0, next = 0; epoch < epochs.size(); ++epoch) {
      epochs[epoch].first_transfer = next;
      while (next < transfers.size() && transfers[next].epoch == epoch) ++next;
    }
    all[process.rank] = {epochs.cut(), transfers.cut()};
  }
  detect_active_target(detection, all);
  detect_passive_target(detection, all);
  if (detection.context.mask().finds(WaitKind::window_progress)) detect_target_progress(detection, all);
  detection.report.flush();
}

}  // namespace scout
