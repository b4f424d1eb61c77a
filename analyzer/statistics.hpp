// The distribution of each pattern's instances, in bounded memory.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/focus/intervals.hpp"
#include "model/definitions.hpp"
#include "scout/summary.hpp"

namespace scout {

struct Statistics {
  struct Instance {
    PathId path;
    Rank rank;
    Ticks enter = 0;
    Ticks exit = 0;
    Ticks duration = 0;
  };

  struct Distribution {
    __extension__ using Wide = unsigned __int128;

    std::uint64_t count = 0;
    Ticks minimum = 0;
    Ticks maximum = 0;
    Wide sum = 0;
    Wide sum_of_squares = 0;
    std::vector<std::uint64_t> histogram;
    std::vector<Instance> worst;  ///< of different call paths, worst first
  };

  /// One location's part of an instance. Only positive values count.
  void sample(Metric metric, Ticks value);
  /// An instance as a whole, which may be among the worst.
  void add_instance(Metric metric, const Instance& instance);
  /// Both, for an instance on one location.
  void add(Metric metric, const Instance& instance) {
    sample(metric, instance.duration);
    add_instance(metric, instance);
  }
  void merge(const Statistics& other);

  /// The patterns that `trace.stat` lists: those of Scalasca in its order, then those that have no name in `Metric`.
  [[nodiscard]] std::vector<PatternStatistics> summarise(const Definitions& definitions,
                                                         const FocusedTime& focus = FocusedTime()) const;

  std::vector<Distribution> by_metric = std::vector<Distribution>(metric_table().size());
};

}  // namespace scout
