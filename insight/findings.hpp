// What a run has to tell its author: where the time went, what to fix first, and how far the numbers can be trusted.
// In all sentences, names of code stand between backticks. Times are in seconds, summed over threads unless stated.
#pragma once

#include "insight/accounting.hpp"
#include "insight/decomposition.hpp"
#include "insight/names.hpp"

namespace scout {

/// The waiting of one pattern in one call path.
struct Wait {
  Metric metric{};
  std::string name;  ///< such as "late sender"
  PathAndRanks place;
  double seconds = 0;
};

/// A function that samples found in a gap between two MPI calls (samples.hpp). It need not be in the call tree.
struct SampledFunction {
  std::vector<std::string> call_path;  ///< outermost first
  std::string source;                  ///< may be empty
  double share = 0;                    ///< of the finding's loss: an estimate
};

/// How much shorter the run gets with a change, by a replay. Times are of the run, and not summed over threads.
struct Gain {
  /// Such as "23% of the run time (84 ms), if all ranks had as much work."
  [[nodiscard]] std::string sentence() const { return amount + ", if " + condition + '.'; }

  std::string condition = {};     ///< what the replay assumed
  std::string amount = {};        ///< such as "1.0% of the run time (3 ms) alone, and 54% with the next"
  double seconds = 0;             ///< with this change alone
  double share = 0;               ///< of the time between MPI's start and its end
  double cumulative_seconds = 0;  ///< with the changes of all findings above it too
  bool is_bound = false;          ///< whether a fix gains at most that
};

/// One loss of time, with its cause and what to try.
struct Finding {
  FindingKind kind{};
  std::string title;   ///< such as "`assemble` on rank 0 keeps the other ranks waiting"
  std::string detail;  ///< a sentence on how the ranks differ there; may be empty
  std::string advice;  ///< what to try
  PathAndRanks cause;
  std::vector<PathId> paths;    ///< all that it sums up
  std::vector<Metric> costs;    ///< whose values there make up the loss; none if that is waiting or activity
  std::vector<bool> locations;  ///< whose values count; empty if those of all do
  LateAndOthers work;           ///< in those, on the threads of the cause and on the others; 0 if they do not differ
  std::string source;  ///< such as "solver.c:120": of the cause, or of its nearest caller that has one; may be empty
  double seconds = 0;  ///< what is lost
  double share = 0;    ///< of the allocation; for devices, both are of their time
  double indirect_seconds = 0;  ///< the part that is lost through other waits
  /// Each pattern of waiting that it causes, largest first, at the call path where most of that shows.
  std::vector<Wait> symptoms;
  /// The main way in which the delay spreads: the cause makes the first wait, which makes the second, and so on. Each
  /// has all the waiting of its kind and call path, whatever its cause. Empty if the report does not tell.
  std::vector<Wait> chain;
  /// Largest first. If there are any, `cause` is their gap, and the first is what the title and `source` speak of.
  std::vector<SampledFunction> sampled;
  bool has_namesake = false;  ///< another finding is about the same function, elsewhere
  std::optional<Gain> gain;   ///< none without a replay
  LocationId stream;          ///< of the device that is latest, if one stands out
};

/// What the change of a later finding gains beyond those above it, in seconds.
inline double added_gain(std::span<const Finding> findings, std::size_t i) {
  const auto until = [&](std::size_t last) { return findings[last].gain.value_or(Gain()).cumulative_seconds; };
  return until(i) - until(i - 1);
}

/// The measurement itself has changed the run.
struct Warning {
  std::string name;  ///< for scripts: "buffer_flushes", "tiny_functions" or "gpu_runtime"
  std::string text;
  std::string advice;
  std::string filter;  ///< the content of a Score-P filter file; may be empty
};

/// The work in one function itself, without its callees.
struct FunctionTime {
  std::string name;    ///< a line, a library or a call has its caller too: "`[libz.so.1]` in `deflate`"
  PathId path;         ///< the one that has most of the time
  std::string source;  ///< may be empty
  double seconds = 0;
  bool is_estimate = false;  ///< from samples
};

struct Assessment : TimeSplit {
  std::vector<double> metric_totals;    ///< by metric of the report
  std::vector<Wait> waits;              ///< the worst few, worst first
  std::string verdict;                  ///< one sentence, such as "This run is healthy: ..."
  std::vector<Finding> findings;        ///< by gain, or without a replay by loss; none in a healthy run
  std::vector<Finding> minor_findings;  ///< the next few, which are too small to act on
  std::vector<Warning> warnings;
  std::vector<FunctionTime> functions;  ///< all that do any work, the hottest first
};

/// Calls `sum_by_location` exactly once, so that a parallel analysis needs one round among its workers for it.
Assessment assess(const Dimensions& dimensions, const ReportSums& sums, const Summary& summary,
                  const SumByLocation& sum_by_location);
/// The same for the values of all locations.
Assessment assess(const Dimensions& dimensions, const Values& values, const Summary& summary);

std::vector<FunctionTime> hottest_functions(const Accounting& run);
/// The call path in which they work most. Not valid if there is none.
PathId hottest_of_posix_threads(const Accounting& run);

/// Signs that the measurement has changed the run.
std::vector<Warning> warnings_of(const Accounting& accounting);

}  // namespace scout
