#include "analyzer/devices/chains.hpp"

#include <map>

#include "model/limits.hpp"
#include "model/sort.hpp"
#include "model/sparse_sums.hpp"

namespace scout {
namespace {

/// Calls `add(PathId, LocationId, Ticks)` for the time from `since` to the end of a wait.
void for_each_part(const LocalTrace& trace, const Offload& offload, const DeviceWait& wait, Ticks since, auto add) {
  for_each_link(offload, wait, since, [&](const DeviceOperation& operation, Ticks work, Ticks gap) {
    if (!operation.is_transfer) add(operation.path, operation.stream, std::exchange(work, 0));
    if (work + gap == 0) return;
    const DeviceCall& launch = offload.calls[operation.launch == absent ? wait.call : operation.launch];
    add(trace.threads[launch.thread].paths[launch.path].path, launch.thread, work + gap);
  });
}

std::span<DeviceWait> waits_on(const Offload& offload, LocationId thread) {
  return rows_with(offload.waits.rows(), thread,
                   [&](const DeviceWait& wait) { return offload.calls[wait.call].thread; });
}

/// Takes one thread after the other.
class TimelineRewriter {
 public:
  explicit TimelineRewriter(const LocalTrace& trace) : trace_(trace), local_paths_(trace.path_count(), absent) {}

  void rewrite(Thread& thread, const Offload& offload, std::span<const DeviceWait> waits) {
    paths_.append(thread.paths.rows());
    for (LocalPath path = 0; path < paths_.size(); ++path) {
      if (paths_[path].path.valid()) local_paths_[paths_[path].path] = path;
    }
    if (const std::size_t most = paths_.size() + local_paths_.size(); sums_.size() < most)
      sums_ = SparseSums<Ticks>(2 * most);
    row_ = 0;
    for (std::uint32_t after_last = 0; const DeviceWait& wait : waits)
      replace(thread, offload, wait, std::exchange(after_last, wait.call + 1));
    keep_until(thread, thread.last_row());
    limits::timeline_words.check(timeline_.size());
    thread.calls.back().anchor = words();

    for (const PathInfo& info : paths_) {
      if (info.path.valid()) local_paths_[info.path] = absent;
    }
    thread.paths = paths_.cut();
    thread.timeline = timeline_.cut();
    thread.totals = {};
  }

 private:
  [[nodiscard]] std::uint32_t words() const { return static_cast<std::uint32_t>(timeline_.size()); }

  void keep_until(const Thread& thread, std::uint32_t row) {
    const std::uint32_t from = thread.calls[row_].anchor;
    const std::uint32_t shift = words() - from;
    timeline_.append(thread.timeline.rows().subspan(from, thread.calls[row].anchor - from));
    for (; row_ < row; ++row_) thread.calls[row_].anchor += shift;
  }

  /// An interval of the delay analysis can start at any call of MPI or OpenMP, so no time moves across those.
  void replace(const Thread& thread, const Offload& offload, const DeviceWait& wait, std::uint32_t earliest) {
    if (wait.operation == absent) return;
    const DeviceCall& call = offload.calls[wait.call];
    const DeviceCall* first = &call;
    while (first > &offload.calls[earliest] && first->follows(first[-1]) &&
           (first[-1].enter >= offload.calls[wait.origin].enter || first[-1].position == first->position))
      --first;
    keep_until(thread, thread.row_at(first->position));

    const std::uint32_t row = thread.row_at(call.position);
    thread.for_each_term({row, row + 1}, [&](LocalPath path, Ticks ticks) { sums_.add(path, ticks); });
    sums_.add(call.path, call.enter - offload.operations[wait.operation].end());
    for_each_part(trace_, offload, wait, first->enter,
                  [&](PathId path, LocationId, Ticks ticks) { sums_.add(local_path_of(path), ticks); });
    for (; row_ <= row; ++row_) thread.calls[row_].anchor = words();
    timeline::Word* out = timeline_.room(timeline::longest_term * sums_.most_in_use());
    sums_.drain([&](LocalPath path, Ticks ticks) { timeline::put(out, path, ticks); });
    timeline_.truncate_at(out);
  }

  LocalPath local_path_of(PathId path) {
    if (local_paths_[path] == absent) {
      local_paths_[path] = static_cast<LocalPath>(paths_.size());
      paths_.push_back({.path = path, .is_computation = true});
    }
    return local_paths_[path];
  }

  const LocalTrace& trace_;
  std::vector<LocalPath> local_paths_;  ///< by path
  SparseSums<Ticks> sums_{0};           ///< by local path
  std::uint32_t row_ = 0;               ///< the first that is still as it was
  Column<PathInfo> paths_;
  Column<timeline::Word> timeline_;
};

}  // namespace

void add_chains(const LocalTrace& trace, const Waits& waits, const CriticalPath& critical_path,
                Column<TimeOnPath>& times) {
  if (waits.offloads.items.empty()) return;
  boost::unordered_flat_map<CellKey, Ticks> sums;
  const auto add = [&](PathId path, LocationId location, Ticks ticks) { sums[{0, path, location}] += ticks; };
  for (const auto& [path, location, ticks] : times) add(path, location, ticks);
  for (const TracedProcess& process : trace.processes) {
    const Offload& offload = waits.offloads[process.rank];
    for (const Thread& thread : process.threads) {
      std::span<DeviceWait> rest = waits_on(offload, thread.location);
      for (const CriticalStretch& stretch : critical_path[thread.location]) {
        if (stretch.point == absent) continue;
        const SyncPoint& point = waits.points[thread.location][stretch.point];
        if (point.sync.kind() != WaitKind::device) continue;
        take_while(rest, [&](const DeviceWait& wait) { return offload.calls[wait.call].position < point.position; });
        const DeviceWait& wait = rest.front();
        // The path leaves the call for all the time until its operation ends, and not only for its waiting.
        const Ticks enter = offload.calls[wait.call].enter;
        const Ticks end = wait.operation == absent ? enter : offload.operations[wait.operation].end();
        add(thread.paths[point.path].path, thread.location, point.wait - (end - enter));
        for_each_part(trace, offload, wait, offload.calls[wait.origin].enter, add);
      }
    }
  }
  times.clear();
  for (const auto& [cell, ticks] : sums) {
    if (ticks > 0) times.push_back({cell.path(), cell.location(), ticks});
  }
  sort_by(times, [](const TimeOnPath& time) { return Ref{time.location, time.path}.key(); });
}

KernelBlame::KernelBlame(LocalTrace& trace, Waits& waits) {
  if (waits.offloads.items.empty()) return;
  TimelineRewriter rewriter(trace);
  for (const TracedProcess& process : trace.processes) {
    const Offload offload = std::move(waits.offloads[process.rank]);
    for (const DeviceAmount& amount : offload.amounts) {
      if (amount.kind != DeviceAmount::Kind::kernel) continue;
      DeviceAmount& most = kernels_.try_emplace({process.rank, amount.path}, amount).first->second;
      if (amount.ticks > most.ticks) most = amount;
    }
    for (Thread& thread : process.threads) {
      const std::span<DeviceWait> own = waits_on(offload, thread.location);
      if (own.empty()) continue;
      rewriter.rewrite(thread, offload, own);
      for (SyncPoint& point : waits.points[thread.location]) {
        if (point.sync.kind() == WaitKind::device) point.wait = 0;
      }
    }
  }
}

void KernelBlame::move_to_streams(const Context& context, Values& values) const {
  const auto move = [&](Cells& cells) {
    // Several threads can have costs of one kernel. In this order, their sum is the same on any worker.
    sort_by(cells, [](const Cell& cell) { return Ref{cell.location, cell.path}.key(); });
    std::map<std::uint64_t, Cell> moved;
    cells.truncate_at(std::remove_if(cells.begin(), cells.end(), [&](const Cell& cell) {
      const auto kernel = kernels_.find({context.rank_of(cell.location), cell.path});
      if (kernel == kernels_.end()) return false;
      const LocationId stream = kernel->second.stream;
      moved.try_emplace(Ref{stream, cell.path}.key(), Cell{cell.path, stream}).first->second.value += cell.value;
      return true;
    }));
    for (const auto& [key, cell] : moved) cells.push_back(cell);
  };
  for (const Pattern& pattern : kernels_.empty() ? std::span<const Pattern>() : traced_patterns()) {
    move(values[index(pattern.delays.short_term)]);
    move(values[index(pattern.delays.long_term())]);
  }
}

}  // namespace scout
