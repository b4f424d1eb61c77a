// A focus is a set of intervals, the same for all locations, outside which time does not pass. The replay turns the
// run's times into these focused times. That keeps their order, so the later stages work as ever, and clip each wait.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

struct Interval {
  bool operator==(const Interval&) const = default;

  Ticks from = std::numeric_limits<Ticks>::min();
  Ticks to = std::numeric_limits<Ticks>::max();
};

/// Sorted, and neither empty nor touching.
using Intervals = std::vector<Interval>;

Intervals union_of(std::vector<Interval> intervals);
Intervals intersection_of(const Intervals& one, const Intervals& other);

/// In the first interval, a focused time is the run's own.
class FocusedTime {
  struct Piece : Interval {
    Ticks skipped;  ///< between the pieces before it
  };

 public:
  /// There must be at least one.
  explicit FocusedTime(const Intervals& intervals = {Interval()});

  [[nodiscard]] bool is_whole() const { return pieces_.front() == Interval(); }
  /// Where two intervals meet, that of something that begins is in the later one.
  [[nodiscard]] Ticks run_time(Ticks focused, bool ends = false) const;
  /// Whether time stands still at this focused time.
  [[nodiscard]] bool is_edge(Ticks focused) const;

  /// Follows the records of one location.
  class Cursor {
   public:
    explicit Cursor(const FocusedTime& time) : rest_(time.pieces_) {}

    /// Among the records that lie exactly on an edge, the first Enter crosses it.
    Ticks pass(Ticks time, bool is_enter) {
      const auto is_past = [&](Ticks edge) { return time > edge || (time == edge && is_enter); };
      if (is_past(rest_.front().to) && !is_over_) [[unlikely]]
        skip_to(time, is_enter);
      const Piece& piece = rest_.front();
      is_inside_ = !is_over_ && (is_inside_ || is_past(piece.from));
      return std::clamp(time, piece.from, piece.to) - piece.skipped;
    }
    [[nodiscard]] bool is_inside() const { return is_inside_; }

   private:
    void skip_to(Ticks time, bool is_enter);

    std::span<const Piece> rest_;
    bool is_inside_ = false;
    bool is_over_ = false;
  };

 private:
  /// The first that lasts until a focused time, or else the last.
  [[nodiscard]] const Piece& piece_at(Ticks focused) const;

  std::vector<Piece> pieces_;
};

}  // namespace scout
