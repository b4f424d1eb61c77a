// Turns the rows of a thread and its logged bars into a track, with its waits, messages and critical path.
#include <algorithm>

#include "analyzer/replay/bar_log.hpp"
#include "analyzer/views/parts.hpp"
#include "model/sparse_sums.hpp"

namespace scout::views {
namespace {

using State = Track::State;

/// Lays down the bars, row by row. A logged bar lies over the call of a row, and what neither covers is a gap.
class BarLayer {
 public:
  /// Unless the log `is_whole`, only its long bars count, and rows stand in for the calls that it lacks.
  BarLayer(const Thread& thread, bool is_whole, const FocusedTime& focus, SparseSums<Ticks>& sums, Track& track)
      : thread_(thread),
        is_whole_(is_whole),
        focus_(focus),
        track_(track),
        now_(track.begin),
        sums_(sums),
        logged_(std::ranges::partition_point(thread.bars, [&](const LoggedBar& bar) { return bar.begin < now_; })),
        logged_end_(thread.bars.end()) {}

  /// Takes the time of a row's anchor, and returns that of the next.
  Ticks add_row(std::uint32_t row, Ticks anchor) {
    const CallRow& call = thread_.calls[row];
    Ticks end = anchor;
    sums_.add_all([&](auto add) {
      thread_.for_each_term({row, row + 1}, [&](LocalPath path, Ticks ticks) { add(path, ticks), end += ticks; });
    });
    const std::size_t first = track_.bars.size();
    gap_time_ = 0;
    if (is_drawn_from_row(paths_[call.path])) begin_call(call);
    const bool is_last = row + 1 == thread_.last_row();
    for (; logged_ != logged_end_ && (logged_->begin < end || is_last); ++logged_) {
      if (!is_whole_ && !logged_->is_long) continue;
      fill_until(logged_->begin);
      add_bar(logged_->path, logged_->begin + logged_->length);
    }
    fill_until(end);
    if (gap_time_ > 0) describe_gaps(first, usual_shares_[call.path]);
    sums_.clear();
    return end;
  }

 private:
  [[nodiscard]] bool is_drawn_from_row(const PathInfo& info) const {
    return is_whole_ ? is_told_by_row(info.is_mpi, info.kind) : state_of(info) > State::computing;
  }

  void begin_call(const CallRow& call) {
    call_ = call.path;
    call_end_ = call.enter + call.duration;
    if (call.duration == 0 && (focus_.is_whole() || !focus_.is_edge(call.enter))) add_bar(call_, now_);
  }

  void add_bar(LocalPath path, Ticks end) {
    end = std::max(end, now_);
    sums_.add(path, std::exchange(now_, end) - end);
    track_.bars.emplace_back(end, paths_[path].path, state_of(paths_[path]));
  }

  void fill_until(Ticks end) {
    if (now_ < std::min(end, call_end_)) add_bar(call_, std::min(end, call_end_));
    if (now_ >= end) return;
    gap_time_ += end - std::exchange(now_, end);
    track_.bars.emplace_back(end, PathId(), State::computing, true);
  }

  /// The gaps of one row share what is left of its sums. At worst, all the other gaps lie in the largest call path.
  void describe_gaps(std::size_t first, std::uint8_t& usual_share) {
    LocalPath largest = 0;
    Ticks most = 0;
    Ticks in_mpi = 0;
    sums_.for_each([&](LocalPath path, Ticks ticks) {
      if (paths_[path].is_mpi) {
        in_mpi += is_whole_ ? 0 : ticks;  // else it is the time between polls
      } else if (ticks > most) {
        largest = path;
        most = ticks;
      }
    });
    const auto tenths = [](Ticks part, Ticks whole) {
      return static_cast<std::uint8_t>(
          std::clamp(10 * static_cast<double>(part) / static_cast<double>(whole), 0.0, 10.0));
    };
    for (std::size_t i = first; i < track_.bars.size(); ++i) {
      Track::Bar& bar = track_.bars[i];
      if (!bar.is_gap) continue;
      const Ticks length = bar.end - track_.begin_of(i);
      bar.share = tenths(most - (gap_time_ - length), length);
      // A bound may be low. One that stays the same from step to step takes no room in the page.
      if (bar.share < usual_share || bar.share > usual_share + 2 || usual_share == 0) usual_share = bar.share;
      bar.share = usual_share;
      if (bar.share > 0) bar.path = paths_[largest].path;
      if (in_mpi > 0) bar.mpi_share = tenths(in_mpi + gap_time_ / 20, gap_time_);
      if (2 * most > gap_time_ - in_mpi && most > 0) bar.state = state_of(paths_[largest]);
    }
  }

  const Thread& thread_;
  const PathInfo* paths_ = thread_.paths.data();
  bool is_whole_;
  const FocusedTime& focus_;
  Track& track_;
  Ticks now_;
  SparseSums<Ticks>& sums_;  ///< of the current row, less its bars
  std::vector<std::uint8_t> usual_shares_ = std::vector<std::uint8_t>(thread_.paths.size());  ///< by the call before
  const LoggedBar* logged_;
  const LoggedBar* logged_end_;
  LocalPath call_ = 0;
  Ticks call_end_ = now_;
  Ticks gap_time_ = 0;
};

class TrackDrawer {
 public:
  TrackDrawer(const Timelines& timelines, bool is_whole, std::size_t most_local_paths)
      : timelines_(timelines), is_whole_(is_whole), sums_(most_local_paths) {}

  [[gnu::flatten]] const Track& draw(const TrackPlan& plan, Rank rank) {
    thread_ = &timelines_.trace.threads[plan.location];
    rows_ = plan.rows;
    track_.clear();
    track_.location = plan.location;
    track_.rank = rank;
    track_.begin = thread_->calls[rows_.begin_row].enter;
    track_.sends.append(plan.sends);
    if (rows_.begin_row < rows_.end_row) add_bars_and_path();
    if (track_.bars.empty()) return track_;

    track_.critical.append(timelines_.steps_on_streams[plan.location]);
    add_waits();
    for (Track::Send& send : track_.sends) send.bar = bar_at(send.position, 0);
    for (const auto [position, offset, send] : plan.receives)
      track_.receives.push_back({bar_at(position, offset), send});
    return track_;
  }

 private:
  /// The critical path begins and ends at anchors, whose times only the sums before them tell.
  void add_bars_and_path() {
    const Slice<CriticalStretch>& path = timelines_.critical_path[thread_->location];
    const CriticalStretch* part = std::ranges::partition_point(
        path, [&](const CriticalStretch& each) { return each.rows.end_row <= rows_.begin_row; });
    const CriticalStretch* const last_part = path.end();
    const auto begin_of = [&](Ticks anchor) { return anchor + timelines_.wait_before(*thread_, *part); };
    Ticks anchor = track_.begin;
    Ticks critical_since = anchor;
    BarLayer layer(*thread_, is_whole_, timelines_.trace.focus, sums_, track_);
    first_bars_.clear();
    for (std::uint32_t row = rows_.begin_row;; ++row) {
      const bool is_end = row == rows_.end_row;
      for (; part != last_part && part->rows.begin_row <= row; ++part) {
        if (part->rows.begin_row == row) critical_since = begin_of(anchor);
        if (part->rows.end_row > row && !is_end) break;
        const Ticks end = anchor + (is_end ? 0 : Timelines::time_in_last_call(*thread_, *part));
        if (critical_since < end) track_.critical.push_back({critical_since, end});
      }
      if (is_end) return;
      first_bars_.push_back(static_cast<std::uint32_t>(track_.bars.size()));
      anchor = layer.add_row(row, anchor);
    }
  }

  [[nodiscard]] std::uint32_t first_bar(std::uint32_t row) const {
    return std::min(first_bars_[row - rows_.begin_row], static_cast<std::uint32_t>(track_.bars.size() - 1));
  }

  /// Of a record. Only a row of polls has several bars in which it can lie.
  [[nodiscard]] std::uint32_t bar_at(Position position, Ticks offset) const {
    const std::uint32_t row = thread_->row_at(position);
    const Call call = thread_->call_of(row);
    const Ticks time = call.enter + offset;
    std::uint32_t bar = first_bar(row);
    const auto is_before = [&](const Track::Bar& each) {
      const bool can_hold = each.state == State::mpi && (each.path == call.path || is_poll(call.kind));
      return each.end < time || (each.end == time && !can_hold);
    };
    while (bar + 1 < track_.bars.size() && is_before(track_.bars[bar])) ++bar;
    return bar;
  }

  void add_waits() {
    const Slice<SyncPoint>& points = timelines_.waits.points[thread_->location];
    const auto row_of = [&](const SyncPoint& point) { return thread_->row_at(point.position); };
    const std::span<const SyncPoint> own(std::ranges::lower_bound(points, rows_.begin_row, {}, row_of),
                                         std::ranges::lower_bound(points, rows_.end_row, {}, row_of));
    for (const SyncPoint& point : own) {
      if (point.wait > 0 && point.cause.location.valid()) add_wait(point);
    }
  }

  /// A run of polls waits in between too. Any other call does not wait while it runs tasks or callbacks.
  void add_wait(const SyncPoint& point) {
    const std::uint32_t row = thread_->row_at(point.position);
    const Call call = thread_->call_of(row);
    std::uint32_t bar = first_bar(row);
    while (bar > 0 && track_.begin_of(bar) > call.enter) --bar;
    const LocationId cause = timelines_.devices.cause_of(thread_->location, point).location;
    Ticks left = point.wait;
    for (; left > 0 && bar < track_.bars.size() && track_.begin_of(bar) < call.leave; ++bar) {
      const Track::Bar& own = track_.bars[bar];
      if (own.state <= State::computing && own.path != call.path && !is_poll(call.kind)) continue;
      Ticks room = own.end - track_.begin_of(bar);
      for (std::size_t i = track_.waits.size(); i > 0 && track_.waits[i - 1].bar == bar; --i)
        room -= track_.waits[i - 1].ticks;
      if (room <= 0) continue;
      track_.waits.push_back({bar, point.sync.kind(), left < point.wait, cause, std::min(left, room)});
      left -= room;
    }
  }

  const Timelines& timelines_;
  bool is_whole_;
  const Thread* thread_ = nullptr;
  Stretch rows_{};
  SparseSums<Ticks> sums_;
  Column<std::uint32_t> first_bars_;  ///< by row
  Track track_;
};

}  // namespace

void draw_tracks(const Context& context, const Timelines& timelines, std::span<const TrackPlan> plans, int time_shift,
                 Views& views) {
  const std::size_t paths = timelines.trace.path_count();
  std::vector<std::uint8_t> is_used(paths + 1);
  std::size_t local_paths = 0;
  for (const Thread& thread : timelines.trace.threads) local_paths = std::max(local_paths, thread.paths.size());
  TrackDrawer drawer(timelines, views.is_whole, local_paths);
  views.tracks.push_back(pack_tracks(time_shift, [&](const auto& add) {
    for (const TrackPlan& plan : plans) {
      const Track& track = drawer.draw(plan, context.rank_of(plan.location));
      for (const Track::Bar& bar : track.bars) is_used[std::min<std::size_t>(bar.path, paths)] = 1;
      add(track);
    }
  }));
  for (PathId path{0}; path < paths; ++path) {
    if (is_used[path] != 0) views.track_paths.push_back(path);
  }
}

}  // namespace scout::views
