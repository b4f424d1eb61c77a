// The load of each call path or function of a run. It goes by names instead of ids, so that runs can be compared.
#pragma once

#include "insight/findings.hpp"
#include "model/samples.hpp"

namespace scout {

/// All that is known of one run.
struct Measurement {
  std::string name;  ///< as the user gave it
  Report report;
  Summary summary;
  Samples samples;
};

/// Empty if the whole run is known, and the program succeeded.
std::string why_partial(const Measurement& run);

/// Counts only the classic waits from now on, so that the run compares with one that has no others.
void forget_hidden_waits(Measurement& run);
bool has_hidden_waits(const Measurement& run);

/// What a piece of code costs, exclusive of its callees. All are seconds of one thread, and so compare with a run time.
struct Load {
  double mean = 0;     ///< its activity, on average
  double slowest = 0;  ///< and on the thread where that is longest
  double waiting = 0;  ///< the waiting in it, on average
  double caused = 0;   ///< the waiting that it causes, which is its delay costs, on average
};
/// With their names in files.
inline constexpr auto load_parts = std::to_array<std::pair<std::string_view, double Load::*>>(
    {{"mean", &Load::mean}, {"slowest", &Load::slowest}, {"waiting", &Load::waiting}, {"caused", &Load::caused}});

/// What is known of a run as a whole.
struct RunFigures {
  std::string name;
  std::string executables;  ///< their names; empty if the trace does not tell
  std::string program;      ///< what `scout run` ran, or else the executables
  Provenance provenance;
  std::size_t ranks = 0;
  std::size_t threads = 0;  ///< in all ranks
  double run_time = 0;      ///< of the longest rank, without MPI_Init and MPI_Finalize
  double waiting = 0;       ///< of a thread, on average
  bool has_waits = false;
  bool has_hidden_waits = false;
  bool has_causes = false;
  double sampling_period = 0;
  Focus focus;  ///< it follows the switch only if the run has one
  std::optional<Efficiency> efficiency;
};

inline bool have_same_size(const RunFigures& one, const RunFigures& other) {
  return one.ranks == other.ranks && one.threads == other.threads;
}

struct RunLoads : RunFigures {
  struct Entry {
    Load load;
    Rank slowest_rank;
    Rank causing_rank;            ///< the one that causes most
    std::string wait_name;        ///< the main kind of its waiting, such as "late sender"
    PathId heaviest;              ///< for a function, its heaviest call path in `call_paths`
    std::string source;           ///< such as "solver.c:120"; may be empty
    bool is_sampled = false;      ///< only samples know it, so that it may be missing by chance
    bool is_rest_of_gap = false;  ///< what is left between two MPI calls, without the sampled functions
  };

  NameTree tree;
  NameTree call_paths;         ///< only if `tree` is one of functions
  std::vector<Entry> entries;  ///< by path of `tree`
};

enum class Grain : std::uint8_t {
  call_paths,
  functions,  ///< a flat list. A call of MPI or of a runtime is named with its caller: "exchange/MPI_Recv"
};

/// Time between MPI calls is split among the functions that samples found there.
RunLoads loads_of(const Measurement& run, Grain grain);

/// The names of a call path as loads have them, without the program at its root.
std::vector<std::string> names_below_program(const Dimensions& dimensions, PathId path);
/// Whether it is a call of MPI or of a runtime, which means little without its caller.
bool needs_caller(const Region& region);

/// Whether `loads_of` uses that metric.
bool is_needed_for_loads(const MetricDefinition& metric);

}  // namespace scout
