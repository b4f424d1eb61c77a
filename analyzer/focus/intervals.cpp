#include "analyzer/focus/intervals.hpp"

namespace scout {

Intervals union_of(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::from);
  Intervals joined;
  for (const Interval next : intervals) {
    if (next.to <= next.from) continue;
    if (joined.empty() || joined.back().to < next.from) joined.push_back(next);
    joined.back().to = std::max(joined.back().to, next.to);
  }
  return joined;
}

Intervals intersection_of(const Intervals& one, const Intervals& other) {
  Intervals common;
  for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end(); ++(a->to < b->to ? a : b)) {
    const Interval both{std::max(a->from, b->from), std::min(a->to, b->to)};
    if (both.from < both.to) common.push_back(both);
  }
  return common;
}

FocusedTime::FocusedTime(const Intervals& intervals) {
  for (const Interval next : intervals)
    pieces_.push_back({next, pieces_.empty() ? 0 : pieces_.back().skipped + (next.from - pieces_.back().to)});
}

const FocusedTime::Piece& FocusedTime::piece_at(Ticks focused) const {
  return *std::partition_point(pieces_.begin(), pieces_.end() - 1,
                               [&](const Piece& piece) { return piece.to - piece.skipped < focused; });
}

Ticks FocusedTime::run_time(Ticks focused, bool ends) const {
  return focused + piece_at(ends ? focused : focused + 1).skipped;
}

bool FocusedTime::is_edge(Ticks focused) const {
  const Piece& piece = piece_at(focused);
  return focused == piece.from - piece.skipped || focused == piece.to - piece.skipped;
}

void FocusedTime::Cursor::skip_to(Ticks time, bool is_enter) {
  const auto next = std::ranges::partition_point(
      rest_, [&](const Piece& piece) { return time > piece.to || (time == piece.to && is_enter); });
  is_over_ = next == rest_.end();
  is_inside_ = false;
  rest_ = {is_over_ ? next - 1 : next, rest_.end()};
}

}  // namespace scout
