// An acquisition waits from the Enter of its call until the holder before it releases the lock.
#include <tuple>

#include "analyzer/detect/detect.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

std::optional<Metric> contention_metric(const Region& region) {
  if (region.region_class == RegionClass::openmp) {
    const bool is_critical = region.role.starts_with("critical") || region.key.starts_with("!$omp critical");
    return is_critical ? Metric::omp_lock_contention_critical : Metric::omp_lock_contention_api;
  }
  if (region.kind == RegionKind::mutex_acquisition) return Metric::pthread_lock_contention_mutex_lock;
  if (region.kind == RegionKind::condition_wait) return Metric::pthread_lock_contention_conditional;
  return std::nullopt;
}

auto turn_of(const LockRecord& record) { return std::tuple(record.is_pthread, record.lock, record.order); }

}  // namespace

void detect_lock_contention(const Context& context, Share& share, const TracedProcess& process) {
  Column<LockRecord> releases;
  for (const ThreadRecords& records : process.records) {
    std::ranges::copy_if(records.locks, std::back_inserter(releases), &LockRecord::is_release);
  }
  sort_by(releases, [](const LockRecord& release) { return std::pair(turn_of(release), release.time); });

  for (std::size_t i = 0; i < process.threads.size(); ++i) {
    for (const LockRecord& acquisition : process.records[i].locks) {
      if (acquisition.is_release) continue;
      const LockRecord* before = std::ranges::lower_bound(releases, turn_of(acquisition), {}, turn_of);
      if (before == releases.begin() || (--before)->lock != acquisition.lock ||
          before->is_pthread != acquisition.is_pthread)
        continue;
      const Ticks wait = before->time - acquisition.time;
      if (wait <= 0) continue;
      const PathId path = process.threads[i].paths[acquisition.path].path;
      if (const std::optional<Metric> metric = contention_metric(share.region_of(context.definitions, path))) {
        share.note_wait({*metric, path, process.threads[i].location, acquisition.time, wait});
        share.statistics.add(*metric,
                             {path, process.rank, acquisition.time, acquisition.time + acquisition.offset, wait});
      }
    }
  }
}

}  // namespace scout
