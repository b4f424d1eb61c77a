// The diagnosis proposes remedies to the program, replays the run with them, and keeps those that shorten it.
#pragma once

#include <future>

#include "analyzer/diagnose/parts.hpp"
#include "analyzer/predict/prediction.hpp"

namespace scout {

class Diagnosis {
 public:
  /// It needs no table afterwards. If the sweep is gathered in a single process, the replays go on beside the later
  /// stages.
  Diagnosis(const RecordedRun& run, const Values& values, const Prediction::Release& release);

  struct Result {
    std::vector<Fault> faults;
    EfficiencyTimes times;
    Ticks replay_error = 0;  ///< with no change, the most by which a rank ends otherwise than recorded
  };
  /// The first worker gets it.
  Result finish(DefectLog& defects);

 private:
  Proposals proposals_;
  std::unique_ptr<Prediction> prediction_;
  std::shared_future<std::vector<Fault>> faults_;
};

}  // namespace scout
