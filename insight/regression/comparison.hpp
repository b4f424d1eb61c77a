// What changed between two runs, or over a series of them.
#pragma once

#include "insight/regression/gains.hpp"
#include "insight/regression/scaling.hpp"

namespace scout {

/// How a call path or a function differs. The sentences have names of code between backticks.
struct Change {
  PathId path;
  Load before;
  Load after;
  double Load::*part = nullptr;  ///< the one that tells most
  double seconds = 0;            ///< by how much its time, or for a wait its waiting, has grown
  Rank rank;                     ///< where that is; not valid if the change is spread over the ranks
  /// Such as "`assemble` takes 4.00 ms (10%) longer on rank 3", or for a wait its kind.
  std::string title;
  std::string source;                ///< such as "solver.c:120"; may be empty
  std::vector<std::string> details;  ///< a wait has one: its figures
};

/// The call path and its source, told apart from the `rivals`: the other paths on the same screen.
std::string place_of(const Change& change, const NameTree& tree, std::span<const PathId> rivals);
/// Such as "late sender in solve/MPI_Recv: 5.00 s -> 12.0 s".
std::string wait_sentence(const Change& wait, const NameTree& tree, std::span<const PathId> rivals);

/// One call path or function in two runs. Where a run lacks it, the entry is empty.
struct EntryPair {
  RunLoads::Entry before;
  RunLoads::Entry after;
  Load noise;  ///< by how much each part may differ by chance
};

struct ChangeQuery {
  const NameTree& tree;
  std::span<const EntryPair> pairs;  ///< by path
  bool has_threads = false;
  bool only_growth = false;
  double least = 0;  ///< in seconds
  std::size_t most = 0;
};

/// Where the activity differs, largest first.
std::vector<Change> changed_causes(const ChangeQuery& query);
/// Where the waiting differs, largest first.
std::vector<Change> changed_waits(const ChangeQuery& query);

/// A call path that only one run has, with all its callees.
struct Subtree {
  PathId path;
  double seconds = 0;  ///< of a thread, on average
};

struct ComparedRun : RunFigures {
  std::vector<Load> loads;                 ///< by path of the comparison's tree
  std::optional<Scalability> scalability;  ///< against the smallest run; none for just two runs of one size
};

struct Comparison {
  [[nodiscard]] const ComparedRun& before() const { return runs.front(); }
  [[nodiscard]] const ComparedRun& after() const { return runs.back(); }

  /// More than two are sorted by size. Otherwise, and within a size, they are in the order given.
  std::vector<ComparedRun> runs;
  Scaling scaling = Scaling::strong;
  std::optional<ScalingLimit> limit;       ///< from the smallest run to the largest
  std::optional<Realisation> realisation;  ///< by the last run, of what the first one predicted
  bool is_partial = false;                 ///< whether any run is
  std::vector<std::string> notes;          ///< on what could not be compared, or was run otherwise

  // From the first run to the last, largest first, and no more than 100 of each. With different sizes, the first is
  // scaled ideally to that of the last; and of more than two such runs, only what grows is listed.
  NameTree tree;
  std::vector<Change> causes;  ///< in activity
  std::vector<Change> waits;
  std::vector<Subtree> added;
  std::vector<Subtree> vanished;
};

/// Reads a run with all its metrics, or else with those of `is_needed_for_loads`.
using ReadRun = std::function<Measurement(std::size_t index, bool all_metrics)>;

/// Of two runs or more. Holds one report at a time, and reads one again only if a later one lacks something that it
/// has.
Comparison compare(std::size_t count, const ReadRun& read, Scaling scaling);

}  // namespace scout
