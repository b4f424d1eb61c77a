// Finds the release before each acquisition of a lock.
#include <map>
#include <tuple>

#include "analyzer/detect/parts.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

auto turn_of(const LockRecord& record) { return std::tuple(record.is_pthread, record.lock, record.order); }

struct Release {
  LockRecord record;
  LocationId holder;
  Position acquisition;
};

Column<Release> releases_by_turn(const TracedProcess& process, const Threading& threading) {
  Column<Release> releases;
  for (std::size_t i = 0; i < threading.records.size(); ++i) {
    std::map<std::pair<bool, std::uint32_t>, Position> acquisitions;
    for (const LockRecord& record : threading.records[i].locks) {
      Position& acquisition = acquisitions.try_emplace({record.is_pthread, record.lock}, absent).first->second;
      record.is_release ? releases.push_back({record, process.threads[i].location, acquisition})
                        : void(acquisition = record.position);
    }
  }
  sort_by(releases, [](const Release& r) {
    return std::tuple(turn_of(r.record), r.record.time, r.holder.index(), r.record.position);
  });
  return releases;
}

}  // namespace

void detect_lock_contention(const Detection& detection, const TracedProcess& process, const Threading& threading) {
  const Column<Release> releases = releases_by_turn(process, threading);
  for (std::size_t i = 0; i < threading.records.size(); ++i) {
    const LocationId location = process.threads[i].location;
    for (const LockRecord& acquisition : threading.records[i].locks) {
      if (acquisition.is_release) continue;
      const Release* before = std::ranges::lower_bound(releases, turn_of(acquisition), {},
                                                       [](const Release& r) { return turn_of(r.record); });
      if (before == releases.begin() || (--before)->record.lock != acquisition.lock ||
          before->record.is_pthread != acquisition.is_pthread)
        continue;
      const Ticks wait = lock_contention(acquisition, before->record);
      const PathId path = process.threads[i].paths[acquisition.path].path;
      const auto kind = contention_kind(detection.trace.paths->region_of(detection.context.definitions, path));
      if (wait == 0 || !kind) continue;
      detection.add({*kind, path, location, before->holder, acquisition.time, wait});
      detection.report.statistics.add(describe(*kind).metric.id, {path, process.rank, acquisition.time,
                                                                  acquisition.time + acquisition.offset, wait});
      if (before->record.position == absent || before->holder == location) continue;
      const Ref release{before->holder, before->record.position};
      detection.settled_waits.push_back({{location, acquisition.position}, release, wait, 0, 0, *kind});
      // The delay is what the holder did with the lock, so its interval starts with a point at its acquisition. A
      // condition waits for all that came before the signal.
      if (before->acquisition == absent || kind == WaitKind::pthread_condition) continue;
      detection.settled_waits.push_back({{before->holder, before->acquisition}, release, 0, 0, 0, *kind});
    }
  }
  if (!releases.empty()) detection.report.flush();
}

}  // namespace scout
