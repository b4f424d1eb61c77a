// The union of some spans of time.
#pragma once

#include <algorithm>

#include "scout/column.hpp"
#include "scout/ids.hpp"

namespace scout {

class Occupancy {
 public:
  /// In the order of their begins.
  void add(Ticks begin, Ticks end) {
    if (!spans_.empty() && begin <= spans_.back().end)
      return void(spans_.back().end = std::max(spans_.back().end, end));
    const Ticks before = spans_.empty() ? 0 : spans_.back().before + spans_.back().end - spans_.back().begin;
    spans_.emplace_back(begin, end, before);
  }
  void clear() {
    spans_.clear();
    next_ = 0;
  }

  /// How much of it lies before a time. It is quick if that is near the last one that was asked for.
  Ticks until(Ticks time) {
    while (next_ < spans_.size() && spans_[next_].begin <= time) ++next_;
    while (next_ > 0 && spans_[next_ - 1].begin > time) --next_;
    if (next_ == 0) return 0;
    const Span& span = spans_[next_ - 1];
    return span.before + std::min(time, span.end) - span.begin;
  }
  Ticks between(Ticks begin, Ticks end) {
    if (end <= begin) return 0;
    const Ticks before = until(begin);
    return until(end) - before;
  }

 private:
  struct Span {
    Ticks begin;
    Ticks end;
    Ticks before;
  };

  Column<Span> spans_;
  std::size_t next_ = 0;  ///< the first span after the last time
};

}  // namespace scout
