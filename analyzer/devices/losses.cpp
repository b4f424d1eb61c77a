// Measures how the devices of a process are used, and what the rest of their time goes to.
#include "analyzer/devices/detection.hpp"
#include "insight/devices.hpp"

namespace scout {

void DeviceDetection::keep_sums(DeviceAmount::Kind kind, SparseSums<Ticks>& sums, Ticks among) {
  sums.drain([&](std::uint32_t path, Ticks ticks) {
    if (ticks > 0) amounts_.push_back({kind, PathId{path}, {}, ticks / among});
  });
}

void DeviceDetection::measure_use() {
  for (std::size_t device = 0; device < offload_.devices.size(); ++device) {
    offload_.devices[device].computing = computing(device).between(begin_, end_);
    offload_.devices[device].busy = busy_[device].between(begin_, end_);
  }
  boost::unordered_flat_map<std::uint64_t, std::size_t> rows;  // by stream and kernel
  for (const DeviceOperation& operation : offload_.operations) {
    if (operation.is_transfer) continue;
    const auto [row, is_new] = rows.try_emplace(Ref{operation.stream, operation.path}.key(), amounts_.size());
    if (is_new) amounts_.push_back({DeviceAmount::Kind::kernel, operation.path, operation.stream, 0});
    amounts_[row->second].ticks += in_window(operation.end()) - in_window(operation.begin);
  }
}

/// Between two call rows, the timeline has one term for each path, in the order in which they were first entered.
/// Taking them one after the other is exact unless a function both overlaps a kernel and runs again after it.
void DeviceDetection::charge_idleness() {
  const Thread& master = process_->master();
  const auto idle_until = [&](Ticks time) {
    Ticks idle = used_devices_ * time;
    for (Occupancy& busy : std::span(busy_).first(offload_.devices.size())) idle -= busy.until(time);
    return idle;
  };
  std::vector<std::pair<Ticks, Ticks>> sums(master.paths.size());  // in the window: the time, and the idle time
  Ticks now = master.calls[0].enter;
  Ticks idle = idle_until(in_window(now));
  master.for_each_term(master.whole(), [&](LocalPath path, Ticks ticks) {
    const Ticks from = in_window(now);
    const Ticks to = in_window(now += ticks);
    const Ticks before = std::exchange(idle, idle_until(to));
    sums[path].first += to - from;
    sums[path].second += idle - before;
  });

  for (LocalPath path = 0; const PathInfo& info : master.paths) {
    const auto [time, idle_time] = sums[path++];
    if (!info.is_mpi && !info.is_file_access && !info.is_of_accelerator) offload_.on_host += time;
    if (!info.path.valid() || idle_time <= 0) continue;
    detection_.report.add(Metric::delay_device_idle, info.path, master.location, idle_time);
    by_path_.add(info.path, idle_time);
  }
  keep_sums(DeviceAmount::Kind::idle, by_path_, used_devices_);
}

void DeviceDetection::charge_copies() {
  std::vector<Ticks> copying_until(offload_.devices.size(), std::numeric_limits<Ticks>::min());
  if (bytes_.empty()) return;
  auto next_bytes = bytes_.begin();
  for (const DeviceOperation& operation : offload_.operations) {
    if (!operation.is_transfer) continue;
    const std::int64_t bytes = *next_bytes++;
    if (!operation.path.valid()) continue;
    // Of transfers that run at once, the first has the time.
    const std::uint32_t device = device_of(operation);
    const Ticks begin = std::max<Ticks>(operation.begin, copying_until[device]);
    const Ticks end = copying_until[device] = std::max(begin, operation.end());
    const Ticks exposed = end - begin - computing(device).between(begin, end);
    const LocationId thread = offload_.calls[operation.launch].thread;
    detection_.report.add(Metric::device_copy_time, operation.path, thread, exposed);
    if (is_in_window(begin)) by_path_.add(operation.path, exposed);
    if (bytes < 0) continue;
    detection_.report.add(Metric::device_copies, operation.path, thread, 1);
    detection_.report.add(Metric::device_copy_bytes, operation.path, thread, bytes);
  }
  keep_sums(DeviceAmount::Kind::copying, by_path_, used_devices_);
}

/// Small kernels that a thread launches one after the other could be one. Only the first launch of such a run would
/// remain, and no call between them.
void DeviceDetection::find_small_kernels() {
  constexpr Ticks long_pause = 10;  // in durations of the launch
  const auto kernel_of = [&](const DeviceCall& call) -> const DeviceOperation* {
    const bool is_launch = call.kind == RegionKind::device_launch && call.operation != absent;
    return is_launch && !offload_.operations[call.operation].is_transfer ? &offload_.operations[call.operation]
                                                                         : nullptr;
  };
  SparseSums<Ticks>& by_kernel = by_path_;
  for (const DeviceCall& call : offload_.calls) {
    if (const DeviceOperation* kernel = kernel_of(call))
      by_kernel.add(kernel->path, small_kernel * call.duration - kernel->duration);
  }
  bool has_small = false;
  by_kernel.for_each([&](std::uint32_t, Ticks ticks) { has_small |= ticks > 0; });
  DeviceCall* last = nullptr;  // the last launch of the run
  Ticks pause = 0;
  for (DeviceCall& call : has_small ? offload_.calls.rows() : std::span<DeviceCall>()) {
    if (!follows_directly(call)) last = nullptr;
    if (last != nullptr) pause += call.enter - (&call)[-1].leave();
    if (call.operation == absent) continue;
    const DeviceOperation* kernel = kernel_of(call);
    const bool is_small = kernel != nullptr && by_kernel[kernel->path] > 0 && is_in_window(call.enter);
    if (is_small && last != nullptr && pause <= long_pause * call.duration &&
        device_of(*kernel) == device_of(*kernel_of(*last))) {
      for (DeviceCall& between : std::span(last + 1, &call + 1)) between.can_be_fused = true;
    }
    last = is_small ? &call : nullptr;
    pause = 0;
  }
  by_kernel.clear();

  Ticks saved = 0;
  for (const DeviceCall& call : has_small ? offload_.calls.rows() : std::span<DeviceCall>()) {
    if (!call.can_be_fused) continue;
    saved += call.duration;
    by_other_path_.add(path_of(call), call.duration);
    if (const DeviceOperation* kernel = kernel_of(call)) by_kernel.add(kernel->path, std::exchange(saved, 0));
  }
  keep_sums(DeviceAmount::Kind::launching, by_kernel);
  keep_sums(DeviceAmount::Kind::fusable, by_other_path_);
}

void DeviceDetection::find_turns() {
  if (used_devices_ < 2) return;
  std::uint32_t next_device = absent;  // that gets a kernel, with no call of MPI before
  std::span<const Awaited> awaited = offload_.awaited.rows();
  for (std::size_t i = offload_.calls.size(); i-- > 0;) {
    DeviceCall& call = offload_.calls[i];
    for (; !awaited.empty() && awaited.back().call == i; awaited = awaited.first(awaited.size() - 1)) {
      const bool is_other = device_of(offload_.operations[awaited.back().operation]) != next_device;
      call.takes_turns |= next_device != absent && is_other && is_in_window(call.enter);
    }
    if (call.operation != absent && !offload_.operations[call.operation].is_transfer)
      next_device = device_of(offload_.operations[call.operation]);
    if (!follows_directly(call)) next_device = absent;
  }
  for (const DeviceWait& wait : offload_.waits) {
    const DeviceCall& call = offload_.calls[wait.call];
    if (call.takes_turns) by_path_.add(path_of(call), call.duration);
  }
  keep_sums(DeviceAmount::Kind::in_turn, by_path_);
}

}  // namespace scout
