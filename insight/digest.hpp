// What findings need to know of a report's values. Each worker digests its own cells, and the digests are merged, so
// nothing grows with call paths × locations: first sums by call path, then a few chosen call paths by location.
#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "scout/report.hpp"

namespace scout {

struct PathValue {
  PathId path;
  double value = 0;
};

/// All values are exclusive of callees.
struct Digest {
  /// The time of one call path on the CPU threads.
  struct PathTime {
    double sum = 0;
    double maximum = 0;
    bool is_threaded = false;  ///< whether any thread but a master spends time there
  };

  /// A process's values must all be in one `values`.
  static Digest of(const Dimensions& dimensions, const Values& values);
  void merge(const Digest& other);

  /// Over all call paths and locations.
  [[nodiscard]] double total(std::size_t metric) const;

  std::vector<std::vector<PathValue>> sums;  ///< by metric: over all locations, by ascending path, without zeros
  std::vector<PathTime> times;               ///< by path
  double duration = 0;                       ///< the time of the longest thread
  double worker_gaps = 0;                    ///< by how much the other threads fall short of their masters' time
  double shortest_finalize = HUGE_VAL;       ///< the least time that a rank spends in MPI_Finalize
  // Without MPI_Init and MPI_Finalize:
  double longest_master = 0;
  double max_useful = 0;
  double sum_useful = 0;
  double max_outside_mpi = 0;
  double sum_outside_mpi = 0;
};

/// Asks for the sum of a metric over some call paths, exclusive of callees.
struct Question {
  std::size_t metric = 0;
  std::vector<PathId> paths;
};

struct LocationValue {
  LocationId location;
  double value = 0;
};

struct Answers {
  static Answers of(const Dimensions& dimensions, const Values& values, std::span<const Question> questions);
  void merge(const Answers& other);

  std::vector<std::vector<LocationValue>> rows;  ///< by question: in any order, without zeros
};

using LookUp = std::function<Answers(const std::vector<Question>&)>;

/// For the values of all locations. It refers to both arguments.
inline LookUp look_up_in(const Dimensions& dimensions, const Values& values) {
  return [&](const std::vector<Question>& questions) { return Answers::of(dimensions, values, questions); };
}

}  // namespace scout
