// Time vectors: what a thread did between two of its points.
#pragma once

#include <vector>

#include "analyzer/share.hpp"

namespace scout {

/// Ticks by call path. It costs time only for the paths that it holds.
class TimeVector {
 public:
  explicit TimeVector(std::size_t paths) : entries_(paths + 1), used_(paths + 2) {}

  /// The time outside all calls may be added, and is never seen again.
  void add(PathId path, Ticks ticks) {
    Entry& entry = entries_[slot(path)];
    entry.ticks += ticks;
    used_[count_] = path;
    count_ += entry.is_used ? 0 : 1;
    entry.is_used = true;
  }
  Ticks operator[](PathId path) const { return entries_[slot(path)].ticks; }

  /// Calls `visit(PathId, Ticks)` for the positive components.
  void for_each(auto visit) const {
    for (const PathId path : std::span(used_.data(), count_)) {
      if (path.valid() && (*this)[path] > 0) visit(path, (*this)[path]);
    }
  }
  [[nodiscard]] std::size_t size_bound() const { return count_; }
  void clear() {
    for (const PathId path : std::span(used_.data(), std::exchange(count_, 0))) entries_[slot(path)] = {};
  }

 private:
  struct Entry {
    Ticks ticks = 0;
    bool is_used = false;
  };

  static std::uint32_t slot(PathId path) { return path + 1; }

  std::vector<Entry> entries_;
  std::vector<PathId> used_;
  std::size_t count_ = 0;
};

/// Sums by local path over ranges of a sequence. It scans the sequence directly. Only when long ranges have cost
/// several scans of the whole, as on a master with many workers, does it build running sums at checkpoints.
class RangeSums {
 public:
  void reset(std::size_t length, std::size_t paths) {
    *this = {};
    length_ = length;
    paths_ = paths;
  }

  /// `scan(begin, end, add)` calls `add(LocalPath, Ticks)` for the terms in a range.
  void sum(std::uint32_t begin, std::uint32_t end, auto scan, auto add) {
    constexpr std::size_t short_range = 32;
    if (end - begin > short_range && (scanned_ += end - begin) > 4 * length_) {
      if (checkpoints_.empty()) build(scan);
      const auto first = std::ranges::lower_bound(checkpoints_, begin);
      const auto last = std::ranges::upper_bound(checkpoints_, end) - 1;
      if (first < last) {
        const Ticks* before = &sums_[static_cast<std::size_t>(first - checkpoints_.begin()) * paths_];
        const Ticks* after = &sums_[static_cast<std::size_t>(last - checkpoints_.begin()) * paths_];
        for (LocalPath path = 0; path < paths_; ++path) {
          if (after[path] != before[path]) add(path, after[path] - before[path]);
        }
        scan(begin, *first, add);
        begin = *last;
      }
    }
    scan(begin, end, add);
  }

 private:
  void build(auto scan) {
    std::vector<Ticks> running(paths_);
    const std::size_t spacing = std::max<std::size_t>(32, 4 * paths_);  // keeps the sums smaller than the sequence
    std::size_t work = spacing;
    for (std::uint32_t index = 0; index < length_; ++index, ++work) {
      if (work >= spacing) {
        checkpoints_.push_back(index);
        sums_.append(running);
        work = 0;
      }
      scan(index, index + 1, [&](LocalPath path, Ticks ticks) { running[path] += ticks, ++work; });
    }
  }

  std::size_t length_ = 0;
  std::size_t paths_ = 0;
  std::size_t scanned_ = 0;
  std::vector<std::uint32_t> checkpoints_;
  Column<Ticks> sums_;
};

/// A place on a thread: a call row, and how many of its points lie before.
struct Spot {
  std::uint32_t row = 0;
  std::uint32_t point = 0;
};

/// A point at which an interval starts; or else the start of the timeline.
struct IntervalStart {
  Spot spot;                ///< just after the point
  std::uint32_t order = 0;  ///< among all points of the thread, from 1
  Ticks discount = 0;
};

/// The time of an interval without its waiting.
class Activity {
 public:
  explicit Activity(std::size_t paths) : time(paths), waiting(paths) {}

  void turn_to(const Thread& thread) {
    thread_ = &thread;
    terms_.reset(thread.last_row(), thread.paths.size());
    waits_.reset(thread.points.size(), thread.paths.size());
  }

  void measure(const IntervalStart& start, Spot end) {
    const Thread& thread = *thread_;
    const PathInfo* paths = thread.paths.data();
    time.clear();
    waiting.clear();
    terms_.sum(
        start.spot.row, end.row,
        [&](auto begin, auto stop, auto add) {
          thread.for_each_term({begin, stop}, add);
        },
        [&](LocalPath path, Ticks ticks) { time.add(paths[path].path, ticks); });
    const auto scan_waits = [&](std::uint32_t begin, std::uint32_t stop, auto add) {
      for (const Point& point : thread.points.rows().subspan(begin, stop - begin)) {
        if (point.wait > 0) add(LocalPath{thread.calls[thread.row_at(point.position)].path}, point.wait);
      }
    };
    waits_.sum(start.spot.point, end.point, scan_waits, [&](LocalPath path, Ticks ticks) {
      time.add(paths[path].path, -ticks);
      waiting.add(paths[path].path, ticks);
    });
    // Of the call that opens the interval, only its completion counts.
    const PathId opening = paths[thread.calls[start.spot.row].path].path;
    time.add(opening, std::max<Ticks>(0, -time[opening]) - start.discount);
  }

  TimeVector time;
  TimeVector waiting;

 private:
  const Thread* thread_ = nullptr;
  RangeSums terms_;
  RangeSums waits_;
};

}  // namespace scout
