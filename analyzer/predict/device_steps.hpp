// Writes the program for the devices of one thread (device_lanes.hpp), with what each remedy does to them.
#pragma once

#include "analyzer/predict/savings.hpp"

namespace scout {

/// A thread's replay knows only the operations that it launches itself. To wait for others is part of a call's
/// residual.
class DeviceSteps {
 public:
  DeviceSteps(const RecordedRun& run, const RemedyTables& tables, const Thread& thread, Savings& savings,
              DependencyGraph& graph);

  /// Of the next call; `absent` after the last.
  [[nodiscard]] Position position() const { return calls_.empty() ? absent : calls_.front().position; }
  /// Adds the commands of the calls at that position to the graph. The first takes the way there along.
  void add_calls(const Advance& advance);

 private:
  /// Where the replay keeps a time, for as long as some command is still to read it.
  struct Kept {
    std::uint32_t slot = absent;
    std::uint32_t readers = 0;
  };

  [[nodiscard]] bool is_own(const DeviceOperation& operation) const {
    return operation.launch != absent && offload_->calls[operation.launch].thread == thread_;
  }
  /// `describe(std::byte*& out)` appends what follows the slot.
  void add(DeviceCommand command, std::uint32_t slot, auto describe);
  void add_call(const DeviceCall& call);
  void add_run(std::uint32_t index, std::uint32_t call);
  void add_savings(const DeviceOperation& operation, Ticks ready);
  void add_awaits(const DeviceCall& call, std::uint32_t index);
  std::uint32_t allocate(Kept& kept);
  /// Returns the slot, or `absent` if it has none yet.
  std::uint32_t read(Kept& kept);

  const RecordedRun& run_;
  const RemedyTables& tables_;
  Savings& savings_;
  DependencyGraph& graph_;
  LocationId thread_;
  Ticks begin_ = run_.begin();
  Ticks end_ = run_.end();
  const Offload* offload_ = nullptr;
  std::span<const DeviceCall> calls_;  ///< that are left
  std::span<const Awaited> awaited_;   ///< likewise
  std::uint32_t next_operation_ = 0;
  std::vector<Kept> ends_;              ///< by operation
  std::vector<Kept> launches_;          ///< by call
  std::vector<std::uint32_t> put_off_;  ///< operations that a remedy awaits only later
  std::vector<std::uint32_t> free_slots_;
  std::uint32_t slots_ = own_slot + 1;
  const Advance* advance_ = nullptr;  ///< until a command has taken it along
  Advance run_to_end_;                ///< of the operation at hand
};

}  // namespace scout
