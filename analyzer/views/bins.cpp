// The timeline of many ranks and calls, averaged into bins.
#include <algorithm>

#include "analyzer/views/parts.hpp"

namespace scout::views {
namespace {

/// How much of each bin some intervals cover. An interval costs the same however long it is.
class Coverage {
 public:
  Coverage(Window run, std::size_t bins)
      : origin_(run.from),
        length_(std::max<Ticks>(run.to - run.from, 1)),
        bins_per_tick_(static_cast<double>(bins) / static_cast<double>(length_)),
        ticks_per_bin_(1 / bins_per_tick_),
        bins_(bins + 1) {}

  /// Fast for a run of intervals within one bin. `end` must not be before `begin`.
  void add(Ticks begin, Ticks end) {
    if (begin >= current_.from && end <= current_.to) {
      pending_ += end - begin;
    } else {
      move_on(begin, end);
    }
  }

  void add(Ticks begin, Ticks end, double weight) {
    const double from = place_of(begin);
    const double to = std::max(from, place_of(end));
    const auto first = static_cast<std::uint32_t>(from);
    const auto last = static_cast<std::uint32_t>(to);
    if (first == last) {
      bins_[first].partly += weight * (to - from);
      return;
    }
    bins_[first].partly -= weight * (from - first);
    bins_[first].step += weight;
    bins_[last].partly += weight * (to - last);
    bins_[last].step -= weight;
  }

  /// By bin. Starts afresh.
  std::vector<double> take() {
    move_on(origin_, origin_);
    std::vector<double> shares(bins_.size() - 1);
    double level = 0;
    for (std::size_t bin = 0; bin < shares.size(); ++bin) shares[bin] = (level += bins_[bin].step) + bins_[bin].partly;
    std::ranges::fill(bins_, Bin());
    return shares;
  }

 private:
  struct Bin {
    double partly = 0;
    double step = 0;  ///< for this bin and all later ones
  };

  void move_on(Ticks begin, Ticks end) {
    bins_[current_bin_].partly += static_cast<double>(std::exchange(pending_, 0)) * bins_per_tick_;
    add(begin, end, 1);
    current_bin_ = static_cast<std::uint32_t>(place_of(end));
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
  std::uint32_t current_bin_ = 0;
  Window current_;     ///< the rest of that bin
  Ticks pending_ = 0;  ///< covered there, and not yet added
};

/// Adds up the ranks of one row.
class RowPainter {
 public:
  RowPainter(Window run, std::size_t bins, std::uint32_t ranks_each)
      : sample_step_((run.to - run.from) / static_cast<Ticks>(bins) * ranks_each / 2),
        running_(run, bins),
        not_computing_(running_),
        waiting_(running_),
        critical_(running_) {}

  void add(const TracedProcess& process, const Timelines& timelines) {
    const Thread& master = process.master();
    if (master.has_calls) {
      running_.add(master.calls[0].enter, master.calls.back().enter, 1);
      add_calls(master);
      add_waits(master, timelines.waits.points[master.location]);
    }
    for (const Thread& thread : process.threads) {
      for (const CriticalStretch& part : timelines.critical_path[thread.location]) {
        const auto [from, to] = timelines.times_of(thread, part);
        critical_.add(from, to, 1);
      }
    }
  }

  void finish(std::span<TimeBin> row, std::size_t ranks) {
    const auto fixed = [](double share) {
      return static_cast<std::uint16_t>(std::clamp(share, 0.0, 1.0) * TimeBin::whole);
    };
    const std::vector<double> running = running_.take();
    const std::vector<double> not_computing = not_computing_.take();
    const std::vector<double> waiting = waiting_.take();
    const std::vector<double> critical = critical_.take();
    const double each = 1 / static_cast<double>(ranks);
    for (std::size_t bin = 0; bin < row.size(); ++bin) {
      row[bin] = {fixed((running[bin] - not_computing[bin]) * each), fixed((not_computing[bin] - waiting[bin]) * each),
                  fixed(waiting[bin] * each), fixed(critical[bin])};
    }
  }

 private:
  /// MPI calls without records, such as polling and file access, have no rows and lie in the gaps. Decoding every gap
  /// would take longer than all the rest, so a short one takes the share of the last that was decoded.
  void add_calls(const Thread& thread) {
    Ticks covered = thread.calls[0].enter;
    Ticks next_sample = covered;
    double share = 0;
    const std::span<const CallRow> calls = thread.calls.rows();
    const std::span<const PathInfo> paths = thread.paths.rows();
    for (std::uint32_t row = 0; row + 1 < calls.size(); ++row) {
      const CallRow& call = calls[row];
      const Ticks begin = std::max<Ticks>(covered, call.enter);
      covered = paths[call.path].is_mpi ? std::max(begin, call.enter + call.duration) : begin;
      not_computing_.add(begin, covered);
      const Ticks next = calls[row + 1].enter;
      if (next <= covered) continue;
      if (next >= next_sample) {
        next_sample = next + sample_step_;
        Ticks mpi = begin - covered;
        thread.for_each_term({row, row + 1},
                             [&](LocalPath path, Ticks ticks) { mpi += paths[path].is_mpi ? ticks : 0; });
        share = std::clamp(static_cast<double>(mpi) / static_cast<double>(next - covered), 0.0, 1.0);
      }
      if (share > 0) not_computing_.add(covered, next, share);
    }
  }

  void add_waits(const Thread& thread, const Slice<SyncPoint>& points) {
    for (const SyncPoint& point : points) {
      const Ticks wait = point.wait;
      if (wait <= 0) continue;
      const Ticks enter = thread.calls[thread.row_at(point.position)].enter;
      waiting_.add(enter, enter + wait);
      if (describe(point.sync.kind()).is_among_threads()) not_computing_.add(enter, enter + wait);
    }
  }

  Ticks sample_step_;
  Coverage running_;
  Coverage not_computing_;
  Coverage waiting_;
  Coverage critical_;
};

}  // namespace

MatrixRows<TimeBin> bin_timeline(const Context& context, const Timelines& timelines, const Overview& overview) {
  const std::vector<TracedProcess>& processes = timelines.trace.processes.items;
  const Window run = whole_run(overview);
  if (processes.empty() || run.to <= run.from) return {};
  const std::size_t ranks = context.definitions.system.processes.size();
  const std::uint32_t each = ranks_each(context);
  // More bins than calls would show nothing new.
  const std::size_t wanted = std::clamp<std::size_t>(overview.events / ranks / 8, 1024, 8192);
  const std::size_t bins = std::min(wanted, Views::most_bins / ((ranks + each - 1) / each));

  auto band = MatrixRows<TimeBin>::zeros(processes.front().rank / each, processes.back().rank / each + 1, bins);
  RowPainter painter(run, bins, each);
  for (const TracedProcess& process : processes) {
    painter.add(process, timelines);
    const std::size_t row = process.rank / each;
    const bool ends_row = (process.rank + 1) % each == 0 || &process == &processes.back();
    if (ends_row) painter.finish(band.row(row), std::min<std::size_t>(each, ranks - row * each));
  }
  return band;
}

}  // namespace scout::views
