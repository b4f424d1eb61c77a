// What a run has to tell its author: where the time went, what to fix first, and how far the numbers can be trusted.
// In all sentences, names of code stand between backticks. Times are in seconds, summed over threads unless stated.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "insight/digest.hpp"
#include "scout/metrics.hpp"
#include "scout/report.hpp"
#include "scout/summary.hpp"
#include "scout/text.hpp"

namespace scout {

/// A call path, and the ranks that matter most there.
struct Place {
  PathId path;
  std::vector<RankRange> ranks;
};

/// Waiting of one kind.
struct Wait {
  Metric metric{};
  std::string name;  ///< such as "late sender"
  Place place;
  double seconds = 0;
};

enum class FindingKind : std::uint8_t {
  late_ranks,       ///< work on some ranks makes others wait
  late_threads,     ///< work on some threads makes their team wait
  serial_code,      ///< work on the master leaves the other threads idle
  imbalance,        ///< uneven work, in a report that has no root causes: the loss is an estimate
  waiting,          ///< waiting that is not traced back to a cause, such as for a lock
  communication,    ///< time in MPI that is not known to be waiting
  file_io,          ///< time in MPI's file calls
  thread_overhead,  ///< starting and ending OpenMP teams
};

/// For scripts, such as "late_ranks".
std::string_view name_of(FindingKind kind);

/// A function that samples found in a gap between two MPI calls (samples.hpp). It need not be in the call tree.
struct SampledFunction {
  std::vector<std::string> call_path;  ///< outermost first
  std::string source;                  ///< may be empty
  double share = 0;                    ///< of the finding's loss: an estimate
};

struct Finding {
  FindingKind kind{};
  std::string title;   ///< such as "`assemble` on rank 0 causes 41% of all waiting"
  std::string detail;  ///< a sentence on how the ranks differ there; may be empty
  std::string advice;  ///< what to try
  Place cause;
  std::size_t path_count = 1;  ///< if more, it sums up call paths of one function, and `cause` is the worst of them
  std::string source;  ///< such as "solver.c:120": of the cause, or of its nearest caller that has one; may be empty
  double seconds = 0;  ///< what is lost
  double share = 0;    ///< of the allocation
  double indirect_seconds = 0;  ///< the part that is lost through other waits
  /// Each kind of waiting that it causes, largest first, at the call path where most of that shows.
  std::vector<Wait> symptoms;
  /// The main way in which the delay spreads: the cause makes the first wait, which makes the second, and so on. Each
  /// has all the waiting of its kind and call path, whatever its cause. Empty if the report does not tell.
  std::vector<Wait> chain;
  /// Largest first. If there are any, `cause` is their gap, and the first is what the title and `source` speak of.
  std::vector<SampledFunction> sampled;
};

/// The measurement itself has changed the run.
struct Warning {
  std::string name;  ///< for scripts: "buffer_flushes" or "tiny_functions"
  std::string text;
  std::string advice;
  std::string filter;  ///< the content of a Score-P filter file; may be empty
};

/// The model of the POP centre of excellence. All are ratios, and 0.8 or more is acceptable.
struct Efficiency {
  /// parallel = load balance × communication
  struct Factors {
    double parallel = 0;
    double load_balance = 0;
    double communication = 0;
  };

  Factors overall;
  Factors mpi;                    ///< the same as `overall` without threads
  std::optional<Factors> openmp;  ///< overall / mpi, for a run with threads
  /// MPI communication = serialisation × transfer. They need the replay of a trace.
  std::optional<double> serialisation;
  std::optional<double> transfer;
  EfficiencyTimes times;     ///< the times behind the ratios
  bool is_estimate = false;  ///< from a report's sums, which also hold the time before MPI_Init and after MPI_Finalize
};

/// One of the parts that add up to the allocation.
struct TimeShare {
  std::string name;   ///< for scripts, such as "computation"
  std::string title;  ///< for people
  double seconds = 0;
};

struct Assessment {
  double duration = 0;          ///< of the longest thread
  double allocation = 0;        ///< the time of all CPU threads, idle OpenMP threads included
  double waiting = 0;           ///< all of it, idle OpenMP threads included
  bool has_waits = false;       ///< whether the report measures waiting, which a profile does not
  bool has_causes = false;      ///< whether it has root causes
  std::vector<TimeShare> time;  ///< without the parts that are zero
  std::vector<Wait> waits;      ///< the worst few, worst first
  std::optional<Efficiency> efficiency;
  std::string verdict;                  ///< one sentence, such as "This run is healthy: ..."
  std::vector<Finding> findings;        ///< worst first; none in a healthy run
  std::vector<Finding> minor_findings;  ///< the next few, which are too small to act on
  std::vector<Warning> warnings;
};

/// Calls `look_up` exactly once, so that a parallel analysis can answer it with one round among its workers.
Assessment assess(const Dimensions& dimensions, const Digest& digest, const Summary& summary, const LookUp& look_up);

/// The same for the values of all locations.
Assessment assess(const Dimensions& dimensions, const Values& values, const Summary& summary);

/// The end of a call path, such as ".../solve/exchange/MPI_Recv", with C++ names shortened. If one of the `rivals` ends
/// alike, it starts with the caller that tells them apart.
std::string format_path(const Dimensions& dimensions, PathId path, std::span<const PathId> rivals = {});
std::string format_path(std::span<const std::string> names);
/// Such as "rank 3", "all ranks" or "130 of 512 ranks".
std::string format_ranks(const Dimensions& dimensions, const Place& place);

}  // namespace scout
