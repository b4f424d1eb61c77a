// Matches kernels and transfers with the calls that launched them. No record ties the two together, so it goes by
// their order: in the stream that a launch names, or else among all that name none.
#include <boost/unordered/unordered_flat_map.hpp>

#include "analyzer/devices/detection.hpp"

namespace scout {
namespace {

/// Launches that have no operation yet, oldest first.
struct LaunchQueue {
  [[nodiscard]] std::size_t size() const { return calls.size() - next; }

  std::vector<std::uint32_t> calls;
  std::size_t next = 0;
};

}  // namespace

void DeviceDetection::match_launches() {
  const Slice<DeviceCall>& calls = offload_.calls;
  // Two for each stream, and for none in the place of the master: of kernels, and of transfers.
  std::vector<LaunchQueue> queues(2 * process_->threads.size());
  const auto queue_of = [&](LocationId stream, bool is_transfer) -> LaunchQueue& {
    return queues[2 * (stream.valid() ? index_of(stream) : 0) + (is_transfer ? 1 : 0)];
  };
  auto admitted = calls_by_time_.begin();
  auto entered = admitted;
  auto returned = admitted;
  // Recorders lose operations. A launch has lost its own if, since then, the devices have had nothing to do and the
  // host has waited for them. Neither would prove it alone: a device may be shared, and a call may wait for one stream.
  Ticks drained = std::numeric_limits<Ticks>::min();
  Ticks idled = drained;
  Ticks busy_until = drained;

  for (std::uint32_t i = 0; i < offload_.operations.size(); ++i) {
    DeviceOperation& operation = offload_.operations[i];
    const auto end = calls_by_time_.end();
    for (; admitted != end && calls[*admitted].enter <= operation.begin + skew_; ++admitted) {
      const DeviceCall& call = calls[*admitted];
      if (call.launches) queue_of(call.stream, call.kind != RegionKind::device_launch).calls.push_back(*admitted);
    }
    for (; returned != end && calls[*returned].leave() + skew_ < operation.begin; ++returned) {
      if (calls[*returned].drains) drained = calls[*returned].enter;
    }
    if (busy_until < operation.begin - skew_) idled = operation.begin - skew_;
    busy_until = std::max(busy_until, operation.end());
    while (entered != end && calls[*entered].enter <= operation.begin) ++entered;

    LaunchQueue* queue = &queue_of(operation.stream, operation.is_transfer);
    if (queue->size() == 0) queue = &queue_of({}, operation.is_transfer);
    while (queue->size() > 1 && calls[queue->calls[queue->next]].enter <= std::min(drained, idled)) ++queue->next;
    // A graph starts many with one call, which is no launch. So do the constructs of OpenMP.
    const std::uint32_t before = operation.after[DeviceOperation::in_stream];
    if (queue->size() > 0) {
      operation.launch = queue->calls[queue->next++];
    } else if (before != absent && offload_.operations[before].end() + skew_ > operation.begin &&
               (entered == calls_by_time_.begin() || calls[entered[-1]].enter < offload_.operations[before].end())) {
      operation.launch = offload_.operations[before].launch;
    } else if (entered != calls_by_time_.begin()) {
      operation.launch = entered[-1];
    }
    if (operation.launch == absent) continue;
    calls[operation.launch].operation = i;
    if (operation.is_transfer) operation.path = path_of(calls[operation.launch]);
  }

  for (const DeviceCall& call : calls) {
    if (call.kind == RegionKind::device_launch && call.launches && call.operation == absent)
      detection_.report.defects.note(DefectKind::unmatched_launch, call.thread, Ticks{call.enter});
  }
}

/// An event happens when all that was launched into its stream before is done.
void DeviceDetection::follow_events() {
  if (std::ranges::all_of(offload_.calls, [](const DeviceCall& call) { return call.event == absent; })) return;
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> events;
  std::vector<std::uint32_t> last_launched(process_->threads.size(), absent);  // by stream
  std::vector<std::uint32_t> awaited = last_launched;
  for (const std::uint32_t index : calls_by_time_) {
    DeviceCall& call = offload_.calls[index];
    if (call.operation != absent) {
      DeviceOperation& operation = offload_.operations[call.operation];
      last_launched[index_of(operation.stream)] = call.operation;
      const std::uint32_t other = std::exchange(awaited[index_of(operation.stream)], absent);
      if (other < call.operation && offload_.operations[other].end() <= operation.begin)
        operation.after[DeviceOperation::for_event] = other;
    }
    const std::uint32_t event = std::exchange(call.event, absent);
    if (event == absent) continue;
    if (call.kind == RegionKind::device_event) {
      events[event] = call.stream.valid() ? last_launched[index_of(call.stream)] : absent;
    } else if (const auto known = events.find(event); known != events.end()) {
      call.event = known->second;
    }
    if (call.kind != RegionKind::device_stream_wait || !call.stream.valid() || call.event == absent) continue;
    std::uint32_t& latest = awaited[index_of(call.stream)];
    if (latest == absent || offload_.operations[latest].end() < offload_.operations[call.event].end())
      latest = call.event;
  }
}

}  // namespace scout
