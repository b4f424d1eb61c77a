// What a replay can change. A remedy is the fix of one fault.
#pragma once

#include "analyzer/detect/detect.hpp"
#include "scout/fault.hpp"

namespace scout {

/// The tables that a replay reads.
struct RecordedRun {
  [[nodiscard]] Ticks begin() const { return overview().window_begin(); }
  [[nodiscard]] Ticks end() const { return overview().window_end(); }
  /// The run time that gains are shares of.
  [[nodiscard]] double window() const { return static_cast<double>(end() - begin()); }
  [[nodiscard]] const Overview& overview() const { return matches.overview; }
  [[nodiscard]] double team_size(Rank rank) const { return waits.serial_code[rank].idle_workers + 1; }
  [[nodiscard]] std::span<const TeamLosses::InPath> team_losses(LocationId location) const {
    const std::span all(waits.team_losses[context.rank_of(location)].in_paths);
    return rows_with(all, location, &TeamLosses::InPath::location);
  }

  const Context& context;
  const LocalTrace& trace;
  const Matches& matches;
  const Waits& waits;
};

/// Cuts the time between MPI_Init and MPI_Finalize into parts that correspond on all ranks, such as iterations.
struct Phases {
  /// Where a rank's phase is in a table that has all phases of this worker's ranks.
  [[nodiscard]] std::size_t index(Rank rank, std::size_t phase) const { return (rank - bounds.first) * count + phase; }

  std::size_t count = 1;
  ByRank<Slice<std::uint32_t>> bounds;  ///< the master's call row before each phase, and the one after the last
};

/// When the work that follows a call row can begin.
inline Ticks resumes_after(const Thread& thread, std::uint32_t row) {
  const CallRow& call = thread.calls[row];
  return call.enter + (thread.paths[call.path].is_mpi ? Ticks{call.duration} : 0);
}

constexpr bool is_team_barrier(RegionKind kind) {
  return kind == RegionKind::explicit_barrier || kind == RegionKind::implicit_barrier;
}

/// The work that a rank gives away in one phase, or takes on if it is negative.
struct Relief {
  float of_work = 0;  ///< as a share of its own work in the changed call paths
  float of_time = 0;  ///< or, if it has next to none, of the phase's time
};

/// What the fix of a fault of devices does, beyond what its kind says.
struct DeviceRemedy {
  /// What ends the idleness of devices.
  enum class Cure : std::uint8_t { less_work, no_turns, no_waiting };

  Cure cure = Cure::less_work;
  float share = 1;  ///< of that work, which goes
  /// By rank and device: what goes of the time of its transfers or its changed kernels; or else, of that of all
  /// kernels.
  ByRank<std::vector<Relief>> reliefs = {};
};

/// The kind of a fault says what its fix does to its call paths, unless that is to move work between ranks.
struct Remedy {
  Fault fault;
  std::vector<Relief> reliefs = {};  ///< by `Phases::index`
  bool moves_work = false;
  DeviceRemedy of_devices = {};
};

/// A bit for each remedy. The ideal network is the first.
using RemedySet = std::uint8_t;
inline constexpr RemedySet ideal_network = 1;
inline constexpr std::size_t most_remedies = 7;  ///< besides that one

constexpr RemedySet set_of(std::size_t remedy) { return static_cast<RemedySet>(2U << remedy); }

/// Calls `use` with the number of each bit of a set, but for that of the ideal network.
[[gnu::always_inline]] inline void for_each_remedy(unsigned set, auto use) {
  for (set &= ~unsigned{ideal_network}; set != 0; set &= set - 1) use(static_cast<std::size_t>(std::countr_zero(set)));
}

}  // namespace scout
