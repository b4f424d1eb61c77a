// What an analysis learns beyond the cells of its report. Its size does not depend on the length of the run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scout/defects.hpp"
#include "scout/fault.hpp"
#include "scout/focus.hpp"
#include "scout/ids.hpp"
#include "scout/metrics.hpp"
#include "scout/provenance.hpp"
#include "scout/text.hpp"

namespace scout {

/// The distribution of the instances of one metric. All times are in seconds.
struct PatternStatistics {
  struct Instance {
    PathId path;
    Rank rank;
    double enter = 0;
    double exit = 0;
    double duration = 0;
  };

  Metric metric{};
  std::uint64_t count = 0;
  double sum = 0;
  double minimum = 0;
  double maximum = 0;
  double variance = 0;
  double lower_quartile = 0;
  double median = 0;
  double upper_quartile = 0;
  std::vector<Instance> worst;  ///< the worst instance of each of five call paths, worst first
};

/// What the timestamp correction found and did.
struct Correction {
  std::uint64_t violations = 0;       ///< before it
  std::uint64_t violations_left = 0;  ///< after it
  double largest_violation = 0;       ///< in seconds
  double largest_shift = 0;           ///< in seconds
};

/// The times behind the efficiencies of accelerators, in seconds and within the same window as `EfficiencyTimes`.
struct DeviceTimes {
  std::uint64_t count = 0;    ///< of the devices that do anything
  double mean_computing = 0;  ///< in kernels, over those
  double max_computing = 0;
  double max_busy = 0;      ///< in kernels or transfers
  double mean_on_host = 0;  ///< outside MPI and the accelerators' calls, over the master threads
  double max_on_host = 0;
};

/// The times behind the efficiencies, in seconds, within the window from the first exit of MPI_Init to the last entry
/// of MPI_Finalize.
struct EfficiencyTimes {
  double window = 0;
  double ideal_window = 0;  ///< its length on an ideal network
  double mean_useful = 0;   ///< computation, over the CPU threads
  double max_useful = 0;
  double mean_outside_mpi = 0;  ///< over the master threads
  double max_outside_mpi = 0;
  DeviceTimes devices = {};
};

/// An edge of the summary graph of causes: time in `from` makes other ranks or threads wait in `to`.
struct CauseLink {
  PathId from;
  bool from_is_wait = false;  ///< whether that time is itself waiting, which is passed on, or activity
  PathId to;
  WaitKind kind{};     ///< of the waiting in `to`
  double seconds = 0;  ///< of that waiting
};

/// Why a run that was cut short had come to a halt. In its sentences, names of code stand between backticks.
struct Standstill {
  std::string title;
  std::string detail;
  std::string advice;
  PathId path;                   ///< where the first of `ranks` was
  std::vector<RankRange> ranks;  ///< those of the cycle, or those that never came
};

/// What there is to say about a run that did not reach its end.
struct CutShort {
  /// Time in calls that never returned, or in polls that never succeeded, with the idle time between them. The report
  /// has it as time without waiting, but it is no transfer.
  struct Calls {
    PathId path;
    double seconds = 0;  ///< summed over the ranks
  };

  std::vector<Calls> unfinished;  ///< by ascending path
  std::optional<Standstill> standstill;
};

struct Summary {
  /// Null if the trace does not have it.
  [[nodiscard]] const Defect* find(DefectKind kind) const;
  /// A clause, such as "traces/1.evt is damaged". Empty if the whole run is known.
  [[nodiscard]] std::string why_partial() const;
  [[nodiscard]] bool is_partial() const { return !why_partial().empty(); }
  /// Whether it is what an analysis with that focus would give.
  [[nodiscard]] bool shows(const Focus& wanted) const;
  [[nodiscard]] bool is_switched() const { return part && part->is_switched; }
  /// A sentence on the part that it shows. Empty for the whole run.
  [[nodiscard]] std::string about_part() const;

  std::uint64_t events = 0;
  double begin = 0;                        ///< the time of the first record, in seconds
  double end = 0;                          ///< and of the last
  std::vector<std::string> damaged_files;  ///< if there are any, the result is partial
  std::vector<std::string> skipped;        ///< the analyses that options turned off
  Focus focus = {};                        ///< it ignores the switch only if the trace has one
  std::optional<FocusedPart> part = {};    ///< none for the whole run
  std::optional<MainPart> main_part = {};  ///< only of a whole run that is not uniform
  std::vector<Defect> defects;
  std::vector<PatternStatistics> statistics;
  std::optional<Correction> correction;
  EfficiencyTimes efficiency_times;
  std::vector<CauseLink> cause_links;
  std::string program = {};  ///< what `scout run` ran; empty for other traces
  Provenance provenance = {};
  /// In the order in which to fix them. Profiles, and reports of Scalasca and of release 1.0, have no such list.
  std::optional<std::vector<Fault>> faults = {};
  std::uint64_t fingerprint = 0;  ///< of the trace (archive.hpp); 0 if unknown
  CutShort cut_short = {};
};

}  // namespace scout
