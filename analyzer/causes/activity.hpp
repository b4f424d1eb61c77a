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
    checkpoints_.clear();
    checkpoints_before_.clear();
    sums_.clear();
    scanned_ = 0;
    short_range_ = std::min<std::size_t>(8 + paths, 48);
    length_ = length;
    paths_ = paths;
  }

  /// `scan(range, add)` calls `add(LocalPath, Ticks)` for the terms in a range. This has the same sums in fewer terms.
  void for_each(Stretch range, auto scan, auto add) {
    const std::uint32_t length = range.end_row - range.begin_row;
    if (length > short_range_ && (scanned_ += length) > 3 * length_) {
      if (checkpoints_.empty()) build(scan);
      const std::size_t first = checkpoints_before_[(range.begin_row + step - 1) / step];
      const std::size_t last = checkpoints_before_[range.end_row / step + 1] - 1;
      if (first < last) {
        const Ticks* before = &sums_[first * paths_];
        const Ticks* after = &sums_[last * paths_];
        for (LocalPath path = 0; path < paths_; ++path) {
          if (after[path] != before[path]) add(path, after[path] - before[path]);
        }
        scan({range.begin_row, checkpoints_[first]}, add);
        range.begin_row = checkpoints_[last];
      }
    }
    scan(range, add);
  }

 private:
  static constexpr std::uint32_t step = 2;  ///< checkpoints lie at its multiples

  [[gnu::noinline]] void build(auto scan) {
    std::vector<Ticks> running(paths_);
    // The sums stay smaller than the sequence, or than a few megabytes.
    const std::size_t spacing = length_ < 1 << 17 ? paths_ : 4 * paths_;
    std::size_t work = spacing;
    for (std::uint32_t index = 0; index < length_ + 2 * step; index += step, ++work) {
      checkpoints_before_.push_back(static_cast<std::uint32_t>(checkpoints_.size()));
      if (index >= length_) continue;
      if (work >= spacing) {
        checkpoints_.push_back(index);
        sums_.append(running);
        work = 0;
      }
      const auto end = static_cast<std::uint32_t>(std::min<std::size_t>(index + step, length_));
      scan({index, end}, [&](LocalPath path, Ticks ticks) { running[path] += ticks, ++work; });
    }
  }

  std::size_t length_ = 0;
  std::size_t paths_ = 0;
  std::size_t short_range_ = 0;
  std::size_t scanned_ = 0;
  Column<std::uint32_t> checkpoints_;
  Column<std::uint32_t> checkpoints_before_;  ///< how many, by step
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

struct TimeInPath {
  PathId path;
  Ticks ticks;
};

/// The time of an interval without its waiting.
class Activity {
 public:
  explicit Activity(std::size_t paths) : time(paths), waiting(paths), any_sums_(paths + 1) {}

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
    time.clear();
    waiting.clear();
    time.add_all([&](auto add) {
      for_each_term(start.place, end, add, [&](PathId path, Ticks ticks) {
        add(path, -ticks);
        if (with_waiting) waiting.add(path, ticks);
      });
    });
    const PathId opening = path_at(start.place);
    time.add(opening, before(start, time[opening]));
  }

  /// Takes from each of some times what the interval has of its call path. That is quicker than to measure them all.
  [[gnu::flatten]] void subtract_from(std::span<TimeInPath> times, const IntervalStart& start, Place end) {
    // The other sums are never read, and may hold anything.
    const auto sum = [sums = any_sums_.data()](PathId path) -> Ticks& { return sums[path + 1U]; };
    const PathId opening = path_at(start.place);
    sum(opening) = 0;
    for (const TimeInPath& each : times) sum(each.path) = 0;
    for_each_term(
        start.place, end, [&](PathId path, Ticks ticks) { sum(path) += ticks; },
        [&](PathId path, Ticks ticks) { sum(path) -= ticks; });
    sum(opening) += before(start, sum(opening));
    for (TimeInPath& each : times) each.ticks -= std::max<Ticks>(0, sum(each.path));
  }

  TimeVector time;
  TimeVector waiting;

 private:
  /// Calls `add_time(PathId, Ticks)` for all the time of an interval, and `add_wait` for its waiting.
  void for_each_term(Place begin, Place end, auto add_time, auto add_wait) {
    const auto globally = [paths = paths_.data()](auto add) {
      return [=](LocalPath path, Ticks ticks) mutable { add(paths[path], ticks); };
    };
    const auto scan_terms = [&](Stretch rows, auto add) { thread_->for_each_term(rows, add); };
    const auto scan_waits = [&](Stretch range, auto add) {
      for (std::uint32_t i = range.begin_row; i < range.end_row; ++i) add(points_[i].path, points_[i].wait);
    };
    terms_.for_each({begin.row, end.row}, scan_terms, globally(add_time));
    waits_.for_each({begin.point, end.point}, scan_waits, globally(add_wait));
  }

  [[nodiscard]] PathId path_at(Place place) const { return paths_[thread_->calls[place.row].path]; }
  /// Of the call that opens an interval, only the part after the synchronisation counts. This is to add to its sum.
  static Ticks before(const IntervalStart& start, Ticks sum) {
    return std::max<Ticks>(0, -sum) - start.before_interval;
  }

  Column<Ticks> any_sums_;
  const Thread* thread_ = nullptr;
  std::span<const SyncPoint> points_;
  std::vector<PathId> paths_;  ///< by local path
  RangeSums terms_;
  RangeSums waits_;
};

}  // namespace scout
