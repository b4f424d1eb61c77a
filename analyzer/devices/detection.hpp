// The part of the detection that follows accelerators. It takes one process after the other, each in the steps below.
#pragma once

#include "analyzer/detect/parts.hpp"
#include "analyzer/devices/occupancy.hpp"
#include "model/sparse_sums.hpp"

namespace scout {

class DeviceDetection {
 public:
  explicit DeviceDetection(const Detection& detection);

  /// Adds the waits for a process's devices to the report, with their causes, and what its devices lose.
  Offload run(const TracedProcess& process, std::vector<DeviceRecords> records);
  /// Merges the points of a thread of that process into its others.
  std::span<const SyncPoint> with_points(const Thread& thread, std::span<const SyncPoint> others);

 private:
  // Step 1 (detection.cpp).
  void collect_calls(std::span<DeviceRecords> records);
  void collect_operations(std::span<DeviceRecords> records);
  void order_operations();
  // Step 2 (launches.cpp).
  void match_launches();
  void follow_events();
  // Step 3 (waits.cpp).
  void find_waits();
  void find_waits_of(std::span<DeviceCall> calls);
  void add_wait(const DeviceCall& call, Ticks wait, std::span<const Awaited> awaited);
  // Step 4 (losses.cpp).
  void measure_use();
  void charge_idleness();
  void charge_copies();
  void find_small_kernels();
  void find_turns();

  [[nodiscard]] std::size_t index_of(LocationId location) const { return location - process_->master().location; }
  [[nodiscard]] std::uint32_t index_of(const DeviceCall& call) const {
    return static_cast<std::uint32_t>(&call - offload_.calls.data());
  }
  [[nodiscard]] std::uint32_t device_of(const DeviceOperation& operation) const {
    return locations_[operation.stream].device;
  }
  [[nodiscard]] PathId path_of(const DeviceCall& call) const { return threads_[call.thread].paths[call.path].path; }
  [[nodiscard]] bool follows_directly(const DeviceCall& call) const {
    return index_of(call) > 0 && call.follows((&call)[-1]);
  }
  Occupancy& computing(std::size_t device) { return (bytes_.empty() ? busy_ : computing_)[device]; }
  [[nodiscard]] Ticks in_window(Ticks time) const { return std::clamp(time, begin_, end_); }
  [[nodiscard]] bool is_in_window(Ticks time) const { return time == in_window(time); }
  /// Moves the sums by path to the amounts, each divided by `among`.
  void keep_sums(DeviceAmount::Kind kind, SparseSums<Ticks>& sums, Ticks among = 1);

  const Detection& detection_;
  const ByLocation<Thread>& threads_;
  const std::vector<Location>& locations_;
  Ticks begin_;  ///< of the window
  Ticks end_;
  Ticks skew_;  ///< by how much the clock of a device may be off

  // Of the process at hand.
  const TracedProcess* process_ = nullptr;
  Offload offload_;
  std::vector<std::uint32_t> calls_by_time_;
  std::vector<std::int64_t> bytes_;                    ///< of the transfers, in order
  std::vector<std::uint32_t> origins_;                 ///< by operation
  std::vector<std::pair<Ticks, std::uint32_t>> ends_;  ///< of the operations, in order
  std::vector<Occupancy> computing_;                   ///< by device; empty without transfers
  std::vector<Occupancy> busy_;                        ///< likewise; and last, if there are several, of any
  Ticks used_devices_ = 0;
  std::vector<std::vector<SyncPoint>> points_;  ///< by thread
  std::vector<SyncPoint> merged_points_;
  SparseSums<Ticks> by_path_;
  SparseSums<Ticks> by_other_path_;

  Column<DeviceCall> calls_;
  Column<DeviceOperation> operations_;
  Column<Awaited> awaited_;
  Column<DeviceWait> waits_;
  Column<DeviceAmount> amounts_;
};

}  // namespace scout
