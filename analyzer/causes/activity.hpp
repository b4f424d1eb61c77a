// Time vectors: what a thread did between two of its synchronisation points.
#pragma once

#include <vector>

#include "analyzer/detect/detect.hpp"
#include "model/sparse_sums.hpp"

namespace scout {

/// Ticks by call path. The time outside all calls may be added, and is never seen again.
class TimeVector {
 public:
  explicit TimeVector(std::size_t paths) : sums_(paths + 1) {}

  void add(PathId path, Ticks ticks) { sums_.add(slot(path), ticks); }
  /// `source(add)` calls `add(PathId, Ticks)` any number of times.
  [[gnu::always_inline]] void add_all(auto source) {
    sums_.add_all([&](auto add_one) { source([&](PathId path, Ticks ticks) { add_one(slot(path), ticks); }); });
  }
  Ticks operator[](PathId path) const { return sums_[slot(path)]; }

  /// Calls `visit(PathId, Ticks)` for the positive components.
  void for_each(auto visit) const {
    sums_.for_each([&](std::uint32_t used, Ticks ticks) {
      if (used != 0 && ticks > 0) visit(PathId{used - 1}, ticks);
    });
  }
  /// The same, and clears them all.
  [[gnu::always_inline]] void drain(auto visit) {
    sums_.take_each([&](std::uint32_t used, Ticks ticks) {
      if (used != 0 && ticks > 0) visit(PathId{used - 1}, ticks);
    });
  }
  [[nodiscard]] std::size_t size_bound() const { return sums_.most_in_use(); }
  void clear() { sums_.clear(); }

 private:
  static std::uint32_t slot(PathId path) { return path + 1; }

  SparseSums<Ticks> sums_;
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

  /// `scan(range, add)` calls `add(LocalPath, Ticks)` for the terms in a range.
  /// Returns the part of the range that is left to scan.
  Stretch shorten(Stretch range, auto scan, auto add) {
    constexpr std::size_t short_range = 48;
    const std::uint32_t length = range.end_row - range.begin_row;
    return length > short_range && (scanned_ += length) > 4 * length_ ? skip(range, scan, add) : range;
  }

 private:
  [[gnu::noinline]] Stretch skip(Stretch range, auto scan, auto add) {
    if (checkpoints_.empty()) build(scan);
    const auto first = std::ranges::lower_bound(checkpoints_, range.begin_row);
    const auto last = std::ranges::upper_bound(checkpoints_, range.end_row) - 1;
    if (first >= last) return range;
    const Ticks* before = &sums_[static_cast<std::size_t>(first - checkpoints_.begin()) * paths_];
    const Ticks* after = &sums_[static_cast<std::size_t>(last - checkpoints_.begin()) * paths_];
    for (LocalPath path = 0; path < paths_; ++path) {
      if (after[path] != before[path]) add(path, after[path] - before[path]);
    }
    scan({range.begin_row, *first}, add);
    return {*last, range.end_row};
  }

  void build(auto scan) {
    std::vector<Ticks> running(paths_);
    // The sums stay smaller than the sequence, or than a few megabytes.
    const std::size_t spacing = std::max<std::size_t>(32, length_ < 1 << 19 ? paths_ : 4 * paths_);
    std::size_t work = spacing;
    for (std::uint32_t index = 0; index < length_; ++index, ++work) {
      if (work >= spacing) {
        checkpoints_.push_back(index);
        sums_.append(running);
        work = 0;
      }
      scan({index, index + 1}, [&](LocalPath path, Ticks ticks) { running[path] += ticks, ++work; });
    }
  }

  std::size_t length_ = 0;
  std::size_t paths_ = 0;
  std::size_t scanned_ = 0;
  std::vector<std::uint32_t> checkpoints_;
  Column<Ticks> sums_;
};

/// A place on a thread: a call row, and how many of its points lie before.
struct Place {
  std::uint32_t row = 0;
  std::uint32_t point = 0;
};

/// A point at which an interval starts; or else the start of the timeline.
struct IntervalStart {
  Place place;              ///< just after the point
  std::uint32_t order = 0;  ///< among all points of the thread, from 1
  Compact before_interval = 0;
};

/// The time of an interval without its waiting.
class Activity {
 public:
  explicit Activity(std::size_t paths) : time(paths), waiting(paths) {}

  void turn_to(const Thread& thread, const Slice<SyncPoint>& points) {
    points_ = points.rows();
    thread_ = &thread;
    terms_.reset(thread.last_row(), thread.paths.size());
    waits_.reset(points_.size(), thread.paths.size());
    paths_.resize(thread.paths.size());
    std::ranges::transform(thread.paths, paths_.begin(), &PathInfo::path);
  }

  void measure_whole() {
    time.clear();
    for (LocalPath path = 0; path < paths_.size(); ++path) time.add(paths_[path], thread_->totals[path]);
    for (const SyncPoint& point : points_) time.add(paths_[point.path], -point.wait);
  }

  /// Also measures `waiting`, if asked to.
  [[gnu::flatten]] void measure(const IntervalStart& start, Place end, bool with_waiting = false) {
    const Thread& thread = *thread_;
    const PathId* paths = paths_.data();
    const auto scan_terms = [&](Stretch rows, auto add) { thread.for_each_term(rows, add); };
    const auto scan_waits = [&](Stretch range, auto add) {
      for (std::uint32_t i = range.begin_row; i < range.end_row; ++i) add(points_[i].path, points_[i].wait);
    };
    const auto add_time = [&](LocalPath path, Ticks ticks) { time.add(paths[path], ticks); };
    const auto add_wait = [&](LocalPath path, Ticks ticks) {
      time.add(paths[path], -ticks);
      if (with_waiting) waiting.add(paths[path], ticks);
    };
    time.clear();
    waiting.clear();
    const Stretch rows = terms_.shorten({start.place.row, end.row}, scan_terms, add_time);
    time.add_all([&](auto add) { scan_terms(rows, [&](LocalPath path, Ticks ticks) { add(paths[path], ticks); }); });
    scan_waits(waits_.shorten({start.place.point, end.point}, scan_waits, add_wait), add_wait);
    // Of the call that opens the interval, only the part after the synchronisation counts.
    const PathId opening = paths[thread.calls[start.place.row].path];
    time.add(opening, std::max<Ticks>(0, -time[opening]) - start.before_interval);
  }

  TimeVector time;
  TimeVector waiting;

 private:
  const Thread* thread_ = nullptr;
  std::span<const SyncPoint> points_;
  std::vector<PathId> paths_;  ///< by local path
  RangeSums terms_;
  RangeSums waits_;
};

}  // namespace scout
