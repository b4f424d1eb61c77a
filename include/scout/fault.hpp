// What holds a run back, and how much shorter it would be without that.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "scout/text.hpp"

namespace scout {

enum class FindingKind : std::uint8_t {
  late_ranks,            ///< some functions take longer on the same ranks throughout
  uneven_decomposition,  ///< most functions do, by about one factor
  moving_load,           ///< the late rank changes as the run goes
  slow_ranks,            ///< all work takes longer on some nodes, or for want of a core
  needless_sync,         ///< the imbalances on both sides of a barrier cancel
  serial_chain,          ///< ranks work one after the other
  no_progress,           ///< messages wait for a partner to return into MPI
  small_messages,        ///< the latency of many calls
  communication,         ///< other time in MPI that is not known to be waiting
  file_io,               ///< time in file calls, and in the work that feeds them
  late_threads,          ///< work on some threads makes their team wait
  serial_code,           ///< work on the master leaves the other threads idle
  thread_overhead,       ///< starting, synchronising and ending OpenMP teams
  waiting,               ///< waiting for a lock, or any that is not traced back to a cause
  imbalance,             ///< uneven work, in a report that has no root causes
  stuck,                 ///< calls that never returned
  idle_devices,          ///< devices have nothing to do while their host is elsewhere
  device_transfers,      ///< copies that no kernel overlaps
  uneven_devices,        ///< some kernels take longer on some devices
  small_kernels,         ///< launching takes about as long as computing
  slow_polling,          ///< ranks sleep between their polls for longer than they have to wait
};

constexpr bool is_of_devices(FindingKind kind) {
  return kind >= FindingKind::idle_devices && kind <= FindingKind::small_kernels;
}

/// For scripts and for reports, such as "late_ranks".
std::string_view name_of(FindingKind kind);
std::optional<FindingKind> finding_kind(std::string_view name);

/// The analysis finds a fault by replaying the run without it. Times are in seconds.
struct Fault {
  FindingKind kind{};
  PathId place = {};                  ///< the call path to look at
  std::vector<PathId> paths = {};     ///< all that the replay changed
  std::vector<RankRange> ranks = {};  ///< the late ones; empty if no rank stands out
  double late_time = 0;               ///< the mean time of those ranks in the paths
  double others_time = 0;             ///< and that of the other ranks
  double gain = 0;                    ///< of run time, with this change alone
  double cumulative_gain = 0;         ///< with the changes of the faults before it too
  bool is_minor = false;              ///< too small to act on, or no more than a healthy run may lose
  LocationId stream = {};             ///< of the device that is latest, if one stands out
};

}  // namespace scout
