// What changed between two runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "insight/outline.hpp"

namespace scout {

/// How a call path or a function differs. The sentences have names of code between backticks.
struct Change {
  PathId path;
  Load before;
  Load after;
  double seconds = 0;  ///< by how much its time, or for a wait its waiting, has grown
  Rank rank;           ///< where that is; not valid if the change is spread over the ranks
  std::string title;   ///< such as "`assemble` takes 4.00 ms (10%) longer on rank 3"
  std::string where;
  std::vector<std::string> details;
};

/// A call path that only one run has, with all its callees.
struct Branch {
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
  Outline before;
  Outline after;
  Scaling scaling = Scaling::strong;
  std::optional<std::array<Scalability, 2>> scalability;  ///< for runs of different sizes
  std::vector<std::string> notes;                         ///< on what could not be compared

  // Largest first, and no more than 100 of each. With different sizes, `before` is scaled ideally to that of `after`.
  NameTree tree;
  std::vector<Change> causes;  ///< time without waiting
  std::vector<Change> waits;
  std::vector<Branch> added;
  std::vector<Branch> vanished;
};

Comparison compare(Outline before, Outline after, Scaling scaling);

std::string comparison_screen(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);

}  // namespace scout
