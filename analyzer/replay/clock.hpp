// From a location's raw timestamps to the times of the analysis.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "analyzer/replay/clock_correction.hpp"
#include "io/otf2/events.hpp"

namespace scout {

/// Applies the recorded clock offsets, then the correction. Times must not decrease.
class LocationClock {
 public:
  using Offset = otf2::LocalDefinitions::ClockOffset;

  LocationClock(std::uint64_t global_offset, std::span<const Offset> offsets, std::span<const CorrectionPoint> points)
      : offsets_(offsets), points_(points), global_offset_(global_offset), base_(-global_offset) {
    if (offsets.size() > 1) start_segment();
  }

  /// Whether `linear` gives the time. It does for nearly every record.
  [[nodiscard]] bool is_linear_at(std::uint64_t raw) const { return raw - last_ < segment_end_ - last_; }
  Ticks linear(std::uint64_t raw) {
    last_ = raw;
    const auto elapsed = static_cast<double>(static_cast<std::int64_t>(raw - segment_begin_));
    return static_cast<Ticks>(raw + base_) + std::lrint(slope_ * elapsed);
  }
  /// The next record is not linear.
  void interrupt() { segment_end_ = last_; }
  /// For any record. Throws `Damage` if the time is impossible.
  Ticks uncorrected(std::uint64_t raw);

  [[nodiscard]] bool is_corrected() const { return !points_.empty(); }
  /// `passed` counts the positions up to this record.
  Ticks corrected(Ticks time, Position passed) {
    if (points_.size() > 1 && time >= points_[1].time) pass_points(time, passed);
    // The small addition keeps a whole shift from being rounded down.
    return time + static_cast<Ticks>(points_[0].shift + 1e-4 +
                                     correction_slope_ * static_cast<double>(time - points_[0].time));
  }

 private:
  void start_segment();
  void pass_points(Ticks time, Position passed);

  std::span<const Offset> offsets_;          ///< from the current segment on
  std::span<const CorrectionPoint> points_;  ///< likewise
  std::uint64_t global_offset_;
  std::uint64_t base_;
  std::uint64_t segment_begin_ = 0;
  std::uint64_t segment_end_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t horizon_ = 0;
  double slope_ = 0;
  double correction_slope_ = 0;
};

}  // namespace scout
