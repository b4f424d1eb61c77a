#include "analyzer/devices/detection.hpp"

#include <numeric>
#include <queue>

#include "model/limits.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

constexpr double device_skew = 100e-6;  // seconds; recorders align the clock of a device only now and then

/// A device starts the next operation while the last threads of one are ending.
bool precedes(const DeviceOperation& earlier, const DeviceOperation& later) {
  return earlier.end() <= later.begin + std::min<Ticks>(earlier.duration, later.duration) / 50;
}

}  // namespace

DeviceDetection::DeviceDetection(const Detection& detection)
    : detection_(detection),
      threads_(detection.trace.threads),
      locations_(detection.context.definitions.system.locations),
      begin_(detection.matches.overview.window_begin()),
      end_(detection.matches.overview.window_end()),
      skew_(static_cast<Ticks>(device_skew * detection.context.definitions.ticks_per_second)),
      by_path_(detection.trace.path_count()),
      by_other_path_(detection.trace.path_count()) {}

Offload DeviceDetection::run(const TracedProcess& process, std::vector<DeviceRecords> records) {
  process_ = &process;
  offload_ = {};
  points_.resize(process.threads.size());
  for (std::vector<SyncPoint>& own : points_) own.clear();
  collect_operations(records);
  collect_calls(records);
  order_operations();
  match_launches();
  if (offload_.operations.empty()) offload_.calls = {};
  follow_events();
  find_waits();
  measure_use();
  charge_idleness();
  charge_copies();
  find_small_kernels();
  find_turns();
  offload_.amounts = amounts_.cut();
  return std::move(offload_);
}

std::span<const SyncPoint> DeviceDetection::with_points(const Thread& thread, std::span<const SyncPoint> others) {
  const std::span<const SyncPoint> own = points_[index_of(thread.location)];
  if (own.empty() || others.empty()) return own.empty() ? others : own;
  merged_points_.clear();
  std::ranges::merge(others, own, std::back_inserter(merged_points_), {}, &SyncPoint::position, &SyncPoint::position);
  return merged_points_;
}

void DeviceDetection::collect_calls(std::span<DeviceRecords> records) {
  const auto has_calls = [](const DeviceRecords& own) { return !own.calls.empty(); };
  if (std::ranges::count_if(records, has_calls) == 1) {
    offload_.calls = std::move(std::ranges::find_if(records, has_calls)->calls);
  } else {
    for (const DeviceRecords& own : records) calls_.append(own.calls.rows());
    offload_.calls = calls_.cut();
  }
  calls_by_time_.resize(offload_.calls.size());
  std::iota(calls_by_time_.begin(), calls_by_time_.end(), 0);
  sort_by(calls_by_time_, [&](std::uint32_t call) { return std::pair(Ticks{offload_.calls[call].enter}, call); });
}

/// Merges the streams by time. Calls such as "COMPUTE IDLE" are no kernels.
void DeviceDetection::collect_operations(std::span<DeviceRecords> records) {
  struct Head {
    bool operator<(const Head& other) const { return std::pair(begin, stream) > std::pair(other.begin, other.stream); }

    Ticks begin;
    std::uint32_t stream;
    std::uint32_t row;
  };
  std::priority_queue<Head> heads;
  std::vector<std::vector<PathId>> kernels(records.size());  // by stream and local path
  for (std::uint32_t stream = 0; stream < records.size(); ++stream) {
    Slice<StreamRecord>& own = records[stream].operations;
    if (own.empty()) continue;
    sort_by(own, [](const StreamRecord& record) { return Ticks{record.begin}; });
    heads.push({own[0].begin, stream, 0});
    for (const PathInfo& info : process_->threads[stream].paths) {
      const bool is_kernel =
          info.path.valid() &&
          detection_.trace.paths->region_of(detection_.context.definitions, info.path).role != "artificial";
      kernels[stream].push_back(is_kernel ? info.path : PathId());
    }
  }
  bytes_.clear();
  while (!heads.empty()) {
    Head head = heads.top();
    heads.pop();
    Slice<StreamRecord>& own = records[head.stream].operations;
    const LocationId location = process_->threads[head.stream].location;
    do {
      const StreamRecord& record = own[head.row];
      if (const PathId kernel = kernels[head.stream][record.path]; kernel.valid() || record.path == 0) {
        DeviceOperation& operation =
            *::new (operations_.extend(1)) DeviceOperation{record.begin, record.duration, kernel, location};
        operation.is_transfer = record.path == 0;
        if (operation.is_transfer) bytes_.push_back(record.bytes);
      }
      if (++head.row < own.size()) head.begin = own[head.row].begin;
    } while (head.row < own.size() && (heads.empty() || heads.top() < head));
    head.row < own.size() ? heads.push(head) : void(own = {});
  }
  limits::synchronisations.check(operations_.size());
  offload_.operations = operations_.cut();
}

/// Finds what each comes after, and when the devices are busy.
void DeviceDetection::order_operations() {
  std::uint32_t devices = 0;
  for (const Thread& thread : process_->threads) devices = std::max(devices, locations_[thread.location].device + 1);
  offload_.devices.resize(devices);
  for (std::vector<Occupancy>* by_device : {&computing_, &busy_}) {
    by_device->resize(devices > 1 ? devices + 1 : 1);
    for (Occupancy& occupancy : *by_device) occupancy.clear();
  }
  ends_.clear();

  std::vector<std::uint32_t> last_in_stream(process_->threads.size(), absent);
  std::vector<std::uint32_t> last_on_engine(std::size_t{2} * devices, absent);
  for (std::uint32_t i = 0; i < offload_.operations.size(); ++i) {
    DeviceOperation& operation = offload_.operations[i];
    const std::uint32_t device = device_of(operation);
    // If the last one runs beside it, both come after the same.
    const auto follow = [&](DeviceOperation::After relation, std::uint32_t& latest) {
      const std::uint32_t last = std::exchange(latest, i);
      if (last == absent) return;
      const DeviceOperation& other = offload_.operations[last];
      operation.after[relation] = precedes(other, operation) ? last : other.after[relation];
    };
    follow(DeviceOperation::in_stream, last_in_stream[index_of(operation.stream)]);
    follow(DeviceOperation::on_engine, last_on_engine[2 * device + (operation.is_transfer ? 1 : 0)]);

    if (!offload_.devices[device].stream.valid()) offload_.devices[device].stream = operation.stream;
    if (!operation.is_transfer && !bytes_.empty()) computing_[device].add(operation.begin, operation.end());
    busy_[device].add(operation.begin, operation.end());
    if (devices > 1) busy_.back().add(operation.begin, operation.end());
    ends_.emplace_back(operation.end(), i);
  }
  sort_by(ends_, std::identity());
  used_devices_ = std::ranges::count_if(offload_.devices, [](const DeviceUse& use) { return use.stream.valid(); });
}

}  // namespace scout
