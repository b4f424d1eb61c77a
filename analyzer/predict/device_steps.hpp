// Writes the program for the devices of one thread (device_lanes.hpp), with what each remedy does to them.
#pragma once

#include "analyzer/predict/savings.hpp"

namespace scout {

/// A thread's replay knows only the operations that it launches itself. To wait for others is part of a call's
/// residual.
class DeviceSteps {
 public:
  /// One step of the program.
  struct Command {
    void write(std::byte*& out) const;

    DeviceCommand command;
    std::uint32_t slot;
    std::uint8_t count = 0;  ///< of the slots that an operation starts after
    std::array<std::uint32_t, 4> after = {};
    Advance advance = {};
    Awaiting awaiting = {};
  };

  DeviceSteps(const RecordedRun& run, const RemedyTables& tables, const Thread& thread);

  /// Of the next call; `absent` after the last.
  [[nodiscard]] Position position() const { return calls_.empty() ? absent : calls_.front().position; }
  /// Returns the commands for that call, at whose row `savings` must be.
  std::span<const Command> take_call(Savings& savings);

 private:
  /// Where the replay keeps a time, for as long as some command is still to read it.
  struct Kept {
    std::uint32_t slot = absent;
    std::uint32_t readers = 0;
  };

  [[nodiscard]] bool is_own(const DeviceOperation& operation) const {
    return operation.launch != absent && offload_->calls[operation.launch].thread == thread_;
  }
  void add_run(std::uint32_t index, std::uint32_t call, Ticks now);
  void add_savings(const DeviceOperation& operation, Ticks ready, Advance& advance) const;
  void add_awaits(const DeviceCall& call, std::uint32_t index, Savings& savings);
  std::uint32_t allocate(Kept& kept);
  /// Returns the slot, or `absent` if it has none yet.
  std::uint32_t read(Kept& kept);

  const RecordedRun& run_;
  const RemedyTables& tables_;
  LocationId thread_;
  const Offload* offload_ = nullptr;
  std::span<const DeviceCall> calls_;  ///< that are left
  std::span<const Awaited> awaited_;   ///< likewise
  std::uint32_t next_operation_ = 0;
  std::vector<Kept> ends_;              ///< by operation
  std::vector<Kept> launches_;          ///< by call
  std::vector<std::uint32_t> put_off_;  ///< operations that a remedy awaits only later
  std::vector<std::uint32_t> free_slots_;
  std::uint32_t slots_ = own_slot + 1;
  std::vector<Command> commands_;
};

}  // namespace scout
