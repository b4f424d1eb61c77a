// What a process and its accelerators do for each other. All of it lies within the process, so it needs no exchange.
#pragma once

#include <array>

#include "model/devices.hpp"

namespace scout {

/// A kernel or a transfer. It is ready once its launch has begun, and what it comes after has ended.
struct DeviceOperation {
  enum After : std::uint8_t {
    in_stream,
    for_event,  ///< that its stream was told to wait for
    on_engine,  ///< the kernel or the transfer that its device ran before: it never runs more at once than it did
  };

  [[nodiscard]] Ticks end() const { return begin + duration; }

  Unaligned begin;
  Compact duration;
  PathId path;  ///< of a transfer, that of its launch, if it has one
  LocationId stream;
  std::uint32_t launch = absent;                                  ///< a call
  std::array<std::uint32_t, 3> after = {absent, absent, absent};  ///< earlier operations
  bool is_transfer = false;
};

/// A call cannot return before an operation has ended, whether it had to wait or not.
struct Awaited {
  std::uint32_t call;
  std::uint32_t operation;
};

/// A call that did wait. Each has a synchronisation point.
struct DeviceWait {
  std::uint32_t call;
  std::uint32_t operation;  ///< that ended the wait; `absent` if that was none of those that the call needs
  std::uint32_t origin;     ///< the call that launched the chain which leads to it; of a burst, the first
};

/// The times of one device, within the window.
struct DeviceUse {
  LocationId stream;  ///< the first that does anything
  Ticks computing = 0;
  Ticks busy = 0;
};

/// Time within the window that belongs to a call path.
struct DeviceAmount {
  enum class Kind : std::uint8_t {
    kernel,     ///< of one stream
    idle,       ///< of the devices on average, while the master is there
    copying,    ///< transfers of that call that no kernel overlaps, likewise
    launching,  ///< by small kernel: the calls that would go if it were fused with those before it
    fusable,    ///< the same, by those calls
    in_turn,    ///< waiting for one device before another gets its work
  };
  static constexpr std::size_t kinds = 6;

  Kind kind;
  PathId path;
  LocationId stream;  ///< only for a kernel
  Ticks ticks;
};

struct Offload {
  /// The operation that kept one from starting. `absent` if that was its launch.
  [[nodiscard]] std::uint32_t gate_of(const DeviceOperation& operation) const {
    std::uint32_t gate = absent;
    Ticks ready = operation.launch == absent ? std::numeric_limits<Ticks>::min() : Ticks{calls[operation.launch].enter};
    for (const std::uint32_t earlier : operation.after) {
      if (earlier != absent && operations[earlier].end() > ready) ready = operations[gate = earlier].end();
    }
    return gate;
  }

  Slice<DeviceCall> calls;            ///< by thread, then by position
  Slice<DeviceOperation> operations;  ///< by their begin
  Slice<Awaited> awaited;             ///< by call
  Slice<DeviceWait> waits;            ///< likewise
  Slice<DeviceAmount> amounts;
  std::vector<DeviceUse> devices;  ///< by number; one that does nothing has no stream
  Ticks on_host = 0;               ///< the master's time in the window outside MPI and the accelerators' calls
};

/// Calls `visit(operation, work, gap)` along the chain that ends a wait, backwards until `since`. The gap lies before
/// the work, and all of them add up to the time from `since` to the end of the wait.
void for_each_link(const Offload& offload, const DeviceWait& wait, Ticks since, auto visit) {
  if (wait.operation == absent) return;
  const DeviceOperation* operation = &offload.operations[wait.operation];
  for (Ticks now = operation->end(); now > since;) {
    const Ticks begin = std::clamp<Ticks>(operation->begin, since, now);
    const std::uint32_t gate = offload.gate_of(*operation);
    const Ticks ready = gate == absent ? since : std::clamp(offload.operations[gate].end(), since, begin);
    visit(*operation, now - begin, begin - ready);
    now = ready;
    if (gate != absent) operation = &offload.operations[gate];
  }
}

}  // namespace scout
