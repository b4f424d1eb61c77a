// The timeline of many ranks and calls, averaged into bins.
#include <algorithm>

#include "analyzer/views/parts.hpp"

namespace scout::views {
namespace {

/// How much of each bin some intervals cover. An interval costs the same however long it is.
class Coverage {
 public:
  Coverage(Interval run, std::size_t bins)
      : origin_(run.from),
        length_(std::max<Ticks>(run.to - run.from, 1)),
        bins_per_tick_(static_cast<double>(bins) / static_cast<double>(length_)),
        ticks_per_bin_(1 / bins_per_tick_),
        bins_(bins + 1) {}

  /// Fast for a run of intervals within one bin. `end` must not be before `begin`.
  void add(Ticks begin, Ticks end, double weight = 1) {
    if (begin >= current_.from && end <= current_.to) [[likely]] {
      pending_ += weight * static_cast<double>(end - begin);
    } else {
      move_on(begin, end, weight);
    }
  }

  /// Calls `use(bin, share)` for each bin, unless nothing was added. Starts afresh.
  void drain(auto use) {
    if (!is_used_) return;
    move_on(origin_, origin_, 0);
    double level = 0;
    for (std::size_t bin = 0; bin + 1 < bins_.size(); ++bin) use(bin, (level += bins_[bin].step) + bins_[bin].partly);
    std::ranges::fill(bins_, Bin());
    current_ = nowhere;
    is_used_ = false;
  }

 private:
  static constexpr Interval nowhere{1, 0};

  struct Bin {
    double partly = 0;
    double step = 0;  ///< for this bin and all later ones
  };

  [[gnu::noinline]] void move_on(Ticks begin, Ticks end, double weight) {
    is_used_ = true;
    bins_[current_bin_].partly += std::exchange(pending_, 0) * bins_per_tick_;
    const double from = place_of(begin);
    const double to = std::max(from, place_of(end));
    const auto first = static_cast<std::uint32_t>(from);
    const auto last = static_cast<std::uint32_t>(to);
    bins_[first].partly -= weight * (from - first);
    bins_[first].step += weight;
    bins_[last].partly += weight * (to - last);
    bins_[last].step -= weight;
    current_bin_ = last;
    current_ = {end, origin_ + static_cast<Ticks>((current_bin_ + 1) * ticks_per_bin_)};
  }

  [[nodiscard]] double place_of(Ticks time) const {
    return static_cast<double>(std::clamp<Ticks>(time - origin_, 0, length_)) * bins_per_tick_;
  }

  Ticks origin_;
  Ticks length_;
  double bins_per_tick_;
  double ticks_per_bin_;
  std::vector<Bin> bins_;
  bool is_used_ = false;
  std::uint32_t current_bin_ = 0;
  Interval current_ = nowhere;  ///< the rest of that bin
  double pending_ = 0;          ///< covered there, and not yet added
};

/// Adds up the threads of one row.
class RowPainter {
 public:
  RowPainter(const Timelines& timelines, Interval run, std::size_t bins, std::uint32_t ranks_each)
      : timelines_(timelines),
        sample_step_((run.to - run.from) / static_cast<Ticks>(bins) * ranks_each / 2),
        running_(run, bins),
        states_(states, running_),
        waiting_(states, running_),
        critical_(running_),
        sums_(bins) {}

  [[gnu::flatten]] void add(const Thread& thread) {
    if (!thread.has_calls) return;
    paths_.clear();
    for (const PathInfo& path : thread.paths) paths_.push_back({static_cast<std::size_t>(state_of(path))});
    running_.add(thread.calls[0].enter, thread.calls.back().enter);
    add_calls(thread);
    for (const SyncPoint& point : timelines_.waits.points[thread.location]) {
      const Ticks wait = point.wait;
      if (wait <= 0) continue;
      const Ticks enter = thread.calls[thread.row_at(point.position)].enter;
      waiting_[paths_[point.path].state].add(enter, enter + wait);
    }
  }

  void add_critical_path(const Thread& thread) {
    for (const auto [begin, end] : timelines_.steps_on_streams[thread.location]) critical_.add(begin, end);
    for (const CriticalStretch& part : timelines_.critical_path[thread.location]) {
      const Ticks begin = thread.calls[part.rows.begin_row].enter + timelines_.wait_before(thread, part);
      const Ticks end = thread.calls[part.rows.end_row].enter + Timelines::time_in_last_call(thread, part);
      critical_.add(begin, std::max(begin, end));
    }
  }

  void finish(std::span<TimeBin> row, std::size_t threads) {
    const auto move = [&](Coverage& coverage, std::size_t from, std::size_t to) {
      coverage.drain([&](std::size_t bin, double share) { sums_[bin][from] -= share, sums_[bin][to] += share; });
    };
    running_.drain([&](std::size_t bin, double share) { sums_[bin][computing] = share; });
    for (std::size_t state = 0; state < states; ++state) {
      move(states_[state], computing, state);
      move(waiting_[state], state, states);
    }
    const auto fixed = [](double share) {
      return static_cast<std::uint16_t>(std::clamp(share, 0.0, 1.0) * TimeBin::whole);
    };
    const double each = 1 / static_cast<double>(threads);
    for (std::size_t bin = 0; bin < row.size(); ++bin) {
      const auto [idle, work, mpi, runtime, waiting] = std::exchange(sums_[bin], {});
      row[bin] = {fixed(work * each), fixed(mpi * each), fixed(runtime * each), fixed(waiting * each), 0};
    }
    critical_.drain([&](std::size_t bin, double share) { row[bin].critical = fixed(share); });
  }

 private:
  static constexpr std::size_t states = 4;

  static constexpr auto computing = static_cast<std::size_t>(Track::State::computing);

  /// A call path, and how the gap after one of its rows was last seen to split.
  struct PathShares {
    std::size_t state = 0;
    std::array<double, states> gap{};
    bool is_known = false;
    bool is_mixed = false;
  };

  /// Idle time, and calls without records such as polling and file access, have no rows and lie in the gaps. Decoding
  /// every gap would take longer than all the rest, so a short one takes the shares of the last after the same call.
  void add_calls(const Thread& thread) {
    Ticks covered = thread.calls[0].enter;
    Ticks next_sample = covered;
    const std::span<const CallRow> calls = thread.calls.rows();
    PathShares* const paths = paths_.data();
    for (std::uint32_t row = 0; row + 1 < calls.size(); ++row) {
      const CallRow& call = calls[row];
      PathShares& path = paths[call.path];
      const Ticks begin = covered = std::max<Ticks>(covered, call.enter);
      if (path.state > computing) {
        covered = std::max(begin, call.enter + call.duration);
        states_[path.state].add(begin, covered);
      }
      const Ticks next = calls[row + 1].enter;
      if (next <= covered) continue;
      if (next >= next_sample || !path.is_known) [[unlikely]] {
        next_sample = next + sample_step_;
        decode_gap(thread, row, covered - begin, next - covered, path);
      }
      for (std::size_t state = 0; path.is_mixed && state < states; ++state) {
        if (path.gap[state] > 0) states_[state].add(covered, next, path.gap[state]);
      }
    }
  }

  [[gnu::noinline]] void decode_gap(const Thread& thread, std::uint32_t row, Ticks call, Ticks gap,
                                    PathShares& shares) const {
    std::array<Ticks, states> ticks{};
    ticks[shares.state] = -call;
    thread.for_each_term({row, row + 1}, [&](LocalPath path, Ticks more) { ticks[paths_[path].state] += more; });
    ticks[computing] = 0;
    for (std::size_t state = 0; state < states; ++state)
      shares.gap[state] = std::clamp(static_cast<double>(ticks[state]) / static_cast<double>(gap), 0.0, 1.0);
    shares.is_known = true;
    shares.is_mixed = std::ranges::max(ticks) > 0;
  }

  const Timelines& timelines_;
  Ticks sample_step_;
  Coverage running_;
  std::vector<Coverage> states_;   ///< by state; computing is what the others leave
  std::vector<Coverage> waiting_;  ///< by the state that it is a part of
  Coverage critical_;
  std::vector<PathShares> paths_;                     ///< by local path
  std::vector<std::array<double, states + 1>> sums_;  ///< by bin and state, with waiting last
};

}  // namespace

TimeBins bin_timeline(const Context& context, const Timelines& timelines, const Overview& overview) {
  const System& system = context.definitions.system;
  const std::size_t ranks = system.processes.size();
  TimeBins bins{system.locations.size() <= TimeBins::most_rows, ranks_per_row(ranks, TimeBins::most_rows), {}};
  const std::vector<Thread>& threads = timelines.trace.threads.items;
  const Interval run = whole_run(overview);
  if (threads.empty() || run.to <= run.from) return bins;
  const auto row_of = [&](LocationId location) -> std::size_t {
    return bins.is_by_location ? location.index() : context.rank_of(location) / bins.ranks_each;
  };
  // More bins than calls would show nothing new.
  const std::size_t wanted = std::clamp<std::size_t>(overview.events / ranks / 8, 1024, 8192);
  const std::size_t width =
      std::min(wanted, TimeBins::most_bins / (row_of(LocationId{system.locations.size() - 1}) + 1));

  bins.rows = MatrixRows<TimeBin>::zeros(row_of(threads.front().location), row_of(threads.back().location) + 1, width);
  RowPainter painter(timelines, run, width, bins.ranks_each);
  for (const Thread& thread : threads) {
    if (bins.is_by_location || system.locations[thread.location].thread == 0) painter.add(thread);
    painter.add_critical_path(thread);
    const std::size_t row = row_of(thread.location);
    if (&thread != &threads.back() && row_of(LocationId{thread.location + 1}) == row) continue;
    painter.finish(bins.rows.row(row),
                   bins.is_by_location ? 1 : std::min<std::size_t>(bins.ranks_each, ranks - row * bins.ranks_each));
  }
  return bins;
}

}  // namespace scout::views
