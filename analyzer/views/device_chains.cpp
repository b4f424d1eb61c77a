#include "analyzer/views/device_chains.hpp"

namespace scout::views {

const DeviceWait& DeviceChains::wait_at(LocationId waiter, const SyncPoint& point) const {
  const Offload& offload = offload_of(waiter);
  return *std::ranges::lower_bound(offload.waits, Ref{waiter, point.position}.key(), {}, [&](const DeviceWait& wait) {
    return Ref{offload.calls[wait.call].thread, offload.calls[wait.call].position}.key();
  });
}

Ref DeviceChains::stream_behind(LocationId waiter, const SyncPoint& point) const {
  const std::uint32_t operation = wait_at(waiter, point).operation;
  return operation == absent ? point.cause : Ref{offload_of(waiter).operations[operation].stream, operation};
}

Ticks DeviceChains::time_on_device(LocationId waiter, const SyncPoint& point) const {
  const Offload& offload = offload_of(waiter);
  const DeviceWait& wait = wait_at(waiter, point);
  return wait.operation == absent ? 0 : offload.operations[wait.operation].end() - offload.calls[wait.call].enter;
}

ByLocation<std::vector<Track::Critical>> DeviceChains::steps(const CriticalPath& critical_path) const {
  auto steps = context_.by_location<std::vector<Track::Critical>>();
  if (waits_.offloads.items.empty()) return steps;
  for (LocationId host = steps.first; steps.holds(host); ++host) {
    const Offload& offload = offload_of(host);
    for (const CriticalStretch& stretch : critical_path[host]) {
      if (stretch.point == absent || !is_for_device(waits_.points[host][stretch.point])) continue;
      const DeviceWait& wait = wait_at(host, waits_.points[host][stretch.point]);
      Ticks end = wait.operation == absent ? 0 : offload.operations[wait.operation].end();
      for_each_link(offload, wait, offload.calls[wait.origin].enter, [&](const auto& operation, Ticks work, Ticks gap) {
        std::vector<Track::Critical>& own = steps[operation.stream];
        if (own.empty() || own.back().begin != end) own.push_back({end, end});
        own.back().begin = end -= work + gap;
      });
    }
  }
  for (std::vector<Track::Critical>& own : steps) std::ranges::sort(own, {}, &Track::Critical::begin);
  return steps;
}

}  // namespace scout::views
