#include "analyzer/replay/clock.hpp"

#include <algorithm>

namespace scout {

void LocationClock::start_segment() {
  segment_begin_ = offsets_[0].time;
  base_ = static_cast<std::uint64_t>(offsets_[0].offset) - global_offset_;
  slope_ = static_cast<double>(offsets_[1].offset - offsets_[0].offset) /
           static_cast<double>(offsets_[1].time - offsets_[0].time);
}

Ticks LocationClock::uncorrected(std::uint64_t raw) {
  constexpr std::uint64_t longest_run = std::uint64_t{1} << 59;  // 18 years in nanoseconds
  if (horizon_ == 0) horizon_ = raw + longest_run;
  if (raw < last_) throw otf2::Damage("its times run backwards");
  if (raw >= horizon_) throw otf2::Damage("it holds an impossible time");
  while (offsets_.size() > 2 && raw > offsets_[1].time) {
    offsets_ = offsets_.subspan(1);
    start_segment();
  }
  segment_end_ = offsets_.size() > 2 ? std::min(offsets_[1].time + 1, horizon_) : horizon_;
  return linear(raw);
}

void LocationClock::pass_points(Ticks time, Position passed) {
  const auto is_passed = [&](const CorrectionPoint& point) {
    return time > point.time || (time == point.time && point.position < passed);
  };
  while (points_.size() > 1 && is_passed(points_[1])) points_ = points_.subspan(1);
  const Ticks length = points_.size() > 1 ? points_[1].time - points_[0].time : 0;
  correction_slope_ = length > 0 ? (points_[1].shift - points_[0].shift) / static_cast<double>(length) : 0;
}

}  // namespace scout
