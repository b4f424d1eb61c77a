// The records of accelerators: what their streams did, and the calls by which their hosts drove them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/tables.hpp"

namespace scout {

/// A kernel or a transfer, as its stream recorded it.
struct StreamRecord {
  Unaligned begin;
  Compact duration;
  LocalPath path;  ///< 0 for a transfer
  Compact bytes;   ///< negative outside the focus
};

/// A call of an accelerator's API. One that holds others has a row for its time before them and, if it may block, one
/// for its time after them.
struct DeviceCall {
  [[nodiscard]] Ticks leave() const { return enter + duration; }
  /// Whether it comes next on that call's thread, with no record of MPI or OpenMP between them.
  [[nodiscard]] bool follows(const DeviceCall& call) const {
    return thread == call.thread && position <= call.position + 1;
  }

  Unaligned enter;
  Compact duration;
  LocationId thread;
  Position position;  ///< launches that follow each other closely share that of the first
  LocalPath path;
  LocationId stream = {};            ///< if it names one
  std::uint32_t event = absent;      ///< likewise; after the matching, the operation that the event follows
  std::uint32_t operation = absent;  ///< the last that it launched
  RegionKind kind;
  bool is_outermost : 1 = false;  ///< of the calls that may block
  bool is_cut : 1 = false;        ///< by a call within it
  bool launches : 1 = false;      ///< a kernel or a transfer
  bool drains : 1 = false;        ///< it does not return before all that it names is done
  bool can_be_fused : 1 = false;  ///< it is needed only because some small kernels are not one
  bool takes_turns : 1 = false;   ///< it waits for one device before another gets its work
};

/// Those of one location.
struct DeviceRecords {
  Slice<StreamRecord> operations;
  Slice<DeviceCall> calls;
};

/// Numbers the devices of one process.
class DeviceNumbers {
 public:
  /// A device is a location group. Older traces have none, and name their streams like "CUDA[device:stream]".
  std::uint32_t of(std::string_view group, std::string_view stream);

 private:
  std::vector<std::string> known_;
};

}  // namespace scout
