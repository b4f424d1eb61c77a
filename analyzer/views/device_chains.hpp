// The point of a wait for a device names the launch behind it, so the critical path jumps over the kernels in between.
// The timeline shows them: as the cause of the wait, and as steps of the path.
#pragma once

#include "analyzer/views/views.hpp"

namespace scout::views {

class DeviceChains {
 public:
  DeviceChains(const Context& context, const Waits& waits) : context_(context), waits_(waits) {}

  /// For a device, the stream that ended the wait, with the number of its operation.
  [[nodiscard]] Ref cause_of(LocationId waiter, const SyncPoint& point) const {
    return is_for_device(point) ? stream_behind(waiter, point) : point.cause;
  }
  /// How long after the start of its call the critical path comes back to a point.
  [[nodiscard]] Ticks time_away(LocationId waiter, const SyncPoint& point) const {
    return is_for_device(point) ? time_on_device(waiter, point) : Ticks{point.wait};
  }
  /// The steps of the path on each stream, by time.
  [[nodiscard]] ByLocation<std::vector<Track::Critical>> steps(const CriticalPath& critical_path) const;

 private:
  static bool is_for_device(const SyncPoint& point) { return point.sync.kind() == WaitKind::device; }

  [[nodiscard]] const Offload& offload_of(LocationId location) const {
    return waits_.offloads[context_.rank_of(location)];
  }
  [[nodiscard]] const DeviceWait& wait_at(LocationId waiter, const SyncPoint& point) const;
  [[nodiscard]] Ref stream_behind(LocationId waiter, const SyncPoint& point) const;
  [[nodiscard]] Ticks time_on_device(LocationId waiter, const SyncPoint& point) const;

  const Context& context_;
  const Waits& waits_;
};

}  // namespace scout::views
