// Replays the run with remedies. The graph of dependencies is made once, with what each remedy saves at each step. Any
// combination of the remedies can then be replayed, when the tables of the trace are long gone.
#pragma once

#include "analyzer/predict/lanes.hpp"
#include "analyzer/sweep/forward.hpp"
#include "scout/summary.hpp"

namespace scout {

class Prediction {
 public:
  static constexpr std::size_t sets_in_a_sweep = 16;
  /// Tells that the matches of a rank are no longer needed.
  using Release = std::function<void(Rank)>;

  Prediction(const RecordedRun& run, const Phases& phases, std::span<const Remedy> remedies, const Release& release);

  /// Whether it is worth a thread of its own, which then needs no other worker.
  [[nodiscard]] bool can_run_beside() const;
  /// The run time that each set saves, in seconds. Only the first worker is sure to get it.
  std::vector<double> gains(std::span<const RemedySet> sets);
  /// After the last replay.
  void release_graph() { sweep_.release(); }

  EfficiencyTimes times;  ///< `ideal_window` only after a replay
  Ticks error = 0;        ///< of the replay with no change
  DefectLog defects;

 private:
  DependencyGraph measure(const RecordedRun& run, const Phases& phases, std::span<const Remedy> remedies,
                          const Release& release);
  template <std::size_t LaneCount>
  std::vector<double> replay(std::span<const RemedySet> sets);

  const Context& context_;
  ForwardSweep sweep_;
};

}  // namespace scout
