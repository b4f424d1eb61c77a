// The forward sweep: moves each logical receive behind its logical sends, and with it all that follows on its thread.
#pragma once

#include <future>

#include "analyzer/sweep/steps.hpp"
#include "analyzer/sweep/sweep.hpp"

namespace scout {

struct ForwardRules {
  /// What is left of a shift after some time.
  [[nodiscard]] Ticks decayed(Ticks shift, Ticks elapsed) const {
    return decays && shift > 0 ? std::max<Ticks>(0, shift - (elapsed + decay_time - 1) / decay_time) : shift;
  }

  static constexpr Ticks decay_time = 100'000;  ///< that it takes to lose one tick of a shift

  Ticks latency = 0;  ///< between processes
  bool decays = false;
  bool keeps_every_jump = false;  ///< or only the last of each thread
};

/// A step that had to move further than the steps before it.
struct Jump {
  LocationId location;
  std::uint32_t step;
  Ticks shift;
};

/// Packs the steps of one thread after the other.
class StepWriter {
 public:
  /// Times are stored as differences, the first from `origin`. It must be the same on all workers.
  explicit StepWriter(Ticks origin) : origin_(origin), time_(origin) {}

  [[nodiscard]] Ticks origin() const { return origin_; }
  void add(const Step& step);
  void end_thread();

  std::vector<Slice<std::byte>> lanes;
  std::uint64_t steps = 0;

 private:
  Column<std::byte> bytes_;
  Ticks origin_;
  Ticks time_;
  Position send_ = 0;
  std::uint64_t gate_ = 0;
};

class ForwardSweep {
 public:
  /// If there is one process with threads to spare, this only starts the sweep.
  ForwardSweep(const Context& context, StepWriter steps, const ForwardRules& rules);

  /// Returns the jumps of this worker's threads, in order.
  Slice<Jump> finish(DefectLog& defects);

 private:
  Sweep sweep_;
  DefectLog defects_;
  Slice<Jump> found_;
  std::future<Slice<Jump>> jumps_;
};

}  // namespace scout
