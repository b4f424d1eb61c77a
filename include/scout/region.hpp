// Regions of code, and what the analysis makes of their names.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace scout {

enum class RegionClass : std::uint8_t { user, internal, mpi, openmp, pthread };

/// The calls that some rule of the analysis singles out.
enum class RegionKind : std::uint8_t {
  other,
  init,
  finalize,
  blocking_send,
  send_receive,
  single_wait,
  multi_wait,
  test,
  probe,
  nonblocking_probe,
  idle,  ///< a sleep, or the time between polls that a recorder saw no work in
  matched_receive,
  file_collective,
  neighbourhood_collective,
  window_start,
  window_complete,
  window_post,
  window_wait,
  window_test,
  parallel_region,
  explicit_barrier,
  implicit_barrier,
  critical_section,
  mutex_acquisition,
  condition_wait,
  // Of an accelerator's API. Those from `device_copy` on may block.
  device_launch,
  device_event,        ///< records an event on a stream
  device_stream_wait,  ///< tells a stream to wait for one
  device_copy,         ///< returns when its transfer is done
  device_async_copy,
  device_sync,     ///< returns when all that it names is done
  device_memory,   ///< sets or frees memory, and need not wait
  device_runtime,  ///< stands for a part of another call, and counts only within one that may block
};

constexpr bool is_device_call(RegionKind kind) {
  return kind >= RegionKind::device_launch && kind <= RegionKind::device_runtime;
}
constexpr bool may_block(RegionKind kind) { return is_device_call(kind) && kind >= RegionKind::device_copy; }

struct Region {
  std::string name;
  std::string canonical_name;  ///< the mangled name
  std::string description;
  std::string file;
  std::uint32_t first_line = 0;  ///< 0 if unknown
  std::uint32_t last_line = 0;
  std::string paradigm;  ///< as CUBE spells it, such as "mpi" or "compiler"
  std::string role;      ///< as CUBE spells it, such as "function" or "point2point"

  // Set by `classify`.
  RegionClass region_class = RegionClass::user;
  RegionKind kind = RegionKind::other;
  bool is_synchronous_send = false;
  std::string key;  ///< the name without its decorations: "waitall" for "MPI_WAITALL_"
};

/// Gives all regions of one measurement their class, kind and key, and repairs the roles that old versions of Score-P
/// got wrong.
void classify(std::span<Region> regions);

}  // namespace scout
