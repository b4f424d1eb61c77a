// The backward half of the correction: spreads each jump over the time before it, as far as the sends there allow.
#pragma once

#include <vector>

#include "analyzer/replay/clock_correction.hpp"

namespace scout {

/// Builds one thread's correction from its logical sends and its jumps, which it takes in order.
class Smoothing {
 public:
  void start(Ticks first_time);
  /// A logical send must not move past `bound`.
  void add_send(Position position, Ticks time, Ticks bound);
  void add_jump(Position position, Ticks time, Ticks shift);
  void finish(Column<CorrectionPoint>& points);

 private:
  struct Mark {
    [[nodiscard]] double now() const { return static_cast<double>(time) + shift; }

    Ticks time;  ///< from the thread's first
    double shift;
    double bound;
    Position position;
    bool is_corner;
  };
  struct Vertex {
    double time;
    double shift;
    std::size_t mark;
  };

  double forward_shift(Ticks time);
  std::size_t start_ramp(double begin);
  void smooth(double jump);

  Ticks first_time_ = 0;
  Ticks jump_time_ = 0;
  double jump_shift_ = 0;
  Column<Mark> marks_;
  std::vector<Vertex> hull_;
};

}  // namespace scout
