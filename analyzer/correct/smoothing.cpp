#include "analyzer/correct/smoothing.hpp"

#include <cmath>
#include <limits>

#include "analyzer/correct/logical_clock.hpp"

namespace scout {
namespace {

constexpr double ramp_slope = 0.01;
constexpr double no_bound = std::numeric_limits<double>::infinity();

}  // namespace

void Smoothing::start(Ticks first_time) {
  first_time_ = first_time;
  jump_time_ = 0;
  jump_shift_ = 0;
  marks_.clear();
  marks_.push_back({0, 0, no_bound, 0, true});
}

/// What is left of the last jump. Where it has run out, the correction has a corner.
double Smoothing::forward_shift(Ticks time) {
  const double left = jump_shift_ - static_cast<double>(time - jump_time_) / double{decay_time};
  if (left > 0 || jump_shift_ == 0) return std::max(left, 0.0);
  marks_.push_back(
      {jump_time_ + std::llround(std::exchange(jump_shift_, 0) * double{decay_time}), 0, no_bound, 0, true});
  return 0;
}

void Smoothing::add_send(Position position, Ticks time, Ticks bound) {
  time = std::max(time - first_time_, marks_.back().time);
  const double shift = forward_shift(time);
  marks_.push_back({time, shift, static_cast<double>(bound - first_time_), position, false});
}

void Smoothing::add_jump(Position position, Ticks time, Ticks shift) {
  time = std::max(time - first_time_, marks_.back().time);
  const double before = forward_shift(time);
  marks_.push_back({time, before, no_bound, position, true});
  jump_time_ = time;
  jump_shift_ = static_cast<double>(shift);
  smooth(jump_shift_ - before);
  marks_.back().shift = jump_shift_;
}

/// The mark where the ramp to the last mark starts: at `begin`, or at a later send that cannot move.
std::size_t Smoothing::start_ramp(double begin) {
  std::size_t first = marks_.size() - 2;
  while (first > 0 && marks_[first].now() > begin && marks_[first].bound > marks_[first].now()) --first;
  const Mark left = marks_[first];
  const Mark right = marks_[first + 1];
  if (left.now() < begin && right.now() > left.now()) {
    const auto length = static_cast<double>(right.time - left.time);
    const double offset = std::floor((begin - left.now()) / (right.now() - left.now()) * length);
    if (offset > 0 && offset < length) {
      marks_.extend(1);
      std::shift_right(marks_.begin() + ++first, marks_.end(), 1);
      const double shift = left.shift + (right.shift - left.shift) * offset / length;
      marks_[first] = {left.time + static_cast<Ticks>(offset), shift, no_bound, 0, true};
    }
  }
  return first;
}

// The ramp is the lower convex hull of its ends and of how far each send may move.
void Smoothing::smooth(double jump) {
  const std::size_t first = start_ramp(marks_.back().now() - jump / ramp_slope);
  hull_.assign(1, {marks_[first].now(), 0, first});
  for (std::size_t i = first + 1; i < marks_.size(); ++i) {
    const Vertex next{marks_[i].now(), i + 1 == marks_.size() ? jump : marks_[i].bound - marks_[i].now(), i};
    if (next.shift > jump) continue;
    for (; hull_.size() > 1; hull_.pop_back()) {
      const Vertex& a = hull_[hull_.size() - 2];
      const Vertex& b = hull_.back();
      const double turn = (b.time - a.time) * (next.shift - a.shift) - (b.shift - a.shift) * (next.time - a.time);
      if (turn > 0 || (turn == 0 && b.shift < next.shift && b.time == next.time)) break;
    }
    hull_.push_back(next);
  }

  marks_[first].is_corner = true;
  for (std::size_t edge = 1; edge < hull_.size(); ++edge) {
    const Vertex& a = hull_[edge - 1];
    const Vertex& b = hull_[edge];
    const double slope = b.time > a.time ? (b.shift - a.shift) / (b.time - a.time) : 0;
    for (std::size_t i = a.mark + 1; i < b.mark; ++i) marks_[i].shift += a.shift + slope * (marks_[i].now() - a.time);
    marks_[b.mark].shift += b.shift;
    marks_[b.mark].is_corner = true;
  }
}

void Smoothing::finish(Column<CorrectionPoint>& points) {
  constexpr Ticks far_future = Ticks{1} << 60;
  if (const double left = forward_shift(far_future); left > 0) marks_.push_back({far_future, left, no_bound, 0, true});
  points.push_back({first_time_, 0, 0});  // the clock takes up a slope only as it passes a point
  for (const Mark& mark : marks_) {
    if (mark.is_corner) points.push_back({first_time_ + mark.time, mark.shift, mark.position});
  }
}

}  // namespace scout
