// What changed between two runs.
#pragma once

#include "insight/regression/loads.hpp"

namespace scout {

/// How a call path or a function differs. The sentences have names of code between backticks.
struct Change {
  PathId path;
  Load before;
  Load after;
  double seconds = 0;  ///< by how much its time, or for a wait its waiting, has grown
  Rank rank;           ///< where that is; not valid if the change is spread over the ranks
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

/// Whether more ranks share the same problem, or each brings its own.
enum class Scaling : std::uint8_t { strong, weak };

/// A column of the scaling table of the POP centre of excellence. The run with fewer threads is the reference.
struct Scalability {
  double speedup = 1;
  double computation = 1;  ///< the computation of the reference, over that of this run
  double global = 0;       ///< parallel efficiency × computation
};

struct Comparison {
  RunLoads before;
  RunLoads after;
  Scaling scaling = Scaling::strong;
  std::optional<std::array<Scalability, 2>> scalability;  ///< for runs of different sizes
  bool is_partial = false;                                ///< whether either run is
  std::vector<std::string> notes;                         ///< on what could not be compared

  // Largest first, and no more than 100 of each. With different sizes, `before` is scaled ideally to that of `after`.
  NameTree tree;
  std::vector<Change> causes;  ///< in activity
  std::vector<Change> waits;
  std::vector<Subtree> added;
  std::vector<Subtree> vanished;
};

Comparison compare(std::array<Measurement, 2> runs, Scaling scaling);

}  // namespace scout
