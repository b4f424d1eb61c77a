// Finds the release before each acquisition of a lock.
#include <tuple>

#include "analyzer/detect/parts.hpp"
#include "model/sort.hpp"

namespace scout {

void detect_lock_contention(const Detection& detection, const TracedProcess& process, const Threading& threading) {
  const auto turn_of = [](const LockRecord& record) {
    return std::tuple(record.is_pthread, record.lock, record.order);
  };
  Column<LockRecord> releases;
  for (const ThreadRecords& records : threading.records) {
    std::ranges::copy_if(records.locks, std::back_inserter(releases), &LockRecord::is_release);
  }
  sort_by(releases, [&](const LockRecord& release) { return std::pair(turn_of(release), release.time); });

  for (std::size_t i = 0; i < threading.records.size(); ++i) {
    for (const LockRecord& acquisition : threading.records[i].locks) {
      if (acquisition.is_release) continue;
      const LockRecord* before = std::ranges::lower_bound(releases, turn_of(acquisition), {}, turn_of);
      if (before == releases.begin() || (--before)->lock != acquisition.lock ||
          before->is_pthread != acquisition.is_pthread)
        continue;
      const Ticks wait = lock_contention(acquisition, *before);
      const PathId path = process.threads[i].paths[acquisition.path].path;
      const auto kind = contention_kind(detection.trace.paths->region_of(detection.context.definitions, path));
      if (wait == 0 || !kind) continue;
      detection.add({*kind, path, process.threads[i].location, acquisition.time, wait});
      detection.report.statistics.add(describe(*kind).metric.id, {path, process.rank, acquisition.time,
                                                                  acquisition.time + acquisition.offset, wait});
    }
  }
}

}  // namespace scout
