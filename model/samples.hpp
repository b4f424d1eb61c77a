// What a recorded program computed between its MPI calls.
//
// In the trace of `scout run`, the time between two MPI calls is a region of its own, a gap. No stack that is taken at
// an MPI call shows the functions that ran in it. Samples do: they are counted per gap and rank, and kept beside the
// trace.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

struct Samples {
  /// A call path. These are numbered apart from those of the trace.
  struct Path {
    PathId parent;  ///< not valid for a root; otherwise below this path's id
    std::string name;
    std::string source;  ///< such as "solver.c:120"; may be empty
  };
  struct Count {
    PathId gap;
    Rank rank;
    PathId function;
    std::uint64_t samples = 0;
    /// The sum, over these samples, of the seconds by which their visit of the gap was longer than its mean visit on
    /// this rank. It is near 0 for steady work, and large for the function that makes the gap vary.
    double excess = 0;
  };
  /// How long a gap lasted in all, on the CPU or not.
  struct Time {
    PathId gap;
    Rank rank;
    double seconds = 0;
  };

  double period = 0;  ///< the CPU time that a sample stands for, in seconds
  std::vector<Path> paths;
  std::vector<Count> counts;
  std::vector<Time> times;
};

}  // namespace scout
