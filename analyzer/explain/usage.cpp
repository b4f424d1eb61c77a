#include <array>
#include <cmath>

#include "analyzer/stages.hpp"
#include "analyzer/sweep/forward.hpp"

namespace scout {
namespace {

/// Walks along a timeline, and adds up what lies within the window.
class WindowScan {
 public:
  WindowScan(const Thread& thread, Ticks begin, Ticks end)
      : thread_(thread), begin_(begin), end_(end), now_(thread.calls[0].enter) {
    for (const PathInfo& path : thread.paths) {
      uses_.push_back(path.is_file_access   ? file_access
                      : path.is_mpi         ? mpi
                      : path.is_computation ? computation
                                            : other);
    }
    late_start_ = std::clamp(now_, begin, end) - begin;
    last_inside_ = thread.last_row();
    while (last_inside_ > 0 && thread.calls[last_inside_].enter + thread.calls[last_inside_].duration > end)
      --last_inside_;
    for (const Use use : uses_) {
      masks_.push_back(
          {use == computation ? -1 : 0, use == other ? -1 : 0, use == file_access ? -1 : 0, use == mpi ? -1 : 0});
    }
  }

  void advance_to(std::uint32_t row) {
    while (row_ < row && now_ < begin_) clip_stretch();
    if (const std::uint32_t inside = std::min(row, last_inside_); row_ < inside) {
      Sums sums{};
      thread_.for_each_term({std::exchange(row_, inside), inside},
                            [&sums, masks = masks_.data()](LocalPath path, Ticks ticks) {
                              for (std::size_t use = 0; use < sums.size(); ++use) sums[use] += ticks & masks[path][use];
                            });
      for (std::size_t use = 0; use < sums.size(); ++use) {
        sums_[use] += sums[use];
        now_ += sums[use];
      }
    }
    while (row_ < row) clip_stretch();
  }

  [[nodiscard]] Ticks useful() const { return sums_[computation]; }
  [[nodiscard]] Ticks outside_mpi() const { return sums_[computation] + sums_[other]; }
  /// The time by now if communication were free, and nothing had to wait.
  [[nodiscard]] Ticks ideal() const { return late_start_ + outside_mpi() + sums_[file_access]; }

 private:
  enum Use : std::uint8_t { computation, other, file_access, mpi };
  using Sums = std::array<Ticks, 4>;  ///< by use

  /// A stretch keeps no order, but its call comes first. That makes the cut exact at MPI_Init and MPI_Finalize.
  [[gnu::noinline]] void clip_stretch() {
    const CallRow& call = thread_.calls[row_];
    Sums parts{};
    Ticks length = 0;
    thread_.for_each_term({row_, row_ + 1}, [&](LocalPath path, Ticks ticks) {
      parts[uses_[path]] += ticks;
      length += ticks;
    });
    const auto within = [&](Ticks ticks) {
      const Ticks from = std::exchange(now_, now_ + ticks);
      return std::clamp(now_, begin_, end_) - std::clamp(from, begin_, end_);
    };
    const Use use = uses_[call.path];
    const Ticks own = std::max<Ticks>(0, std::min(call.enter + call.duration - now_, parts[use]));
    sums_[use] += within(own);
    parts[use] -= own;
    const double share =
        length == own ? 0 : static_cast<double>(within(length - own)) / static_cast<double>(length - own);
    for (std::size_t i = 0; i < parts.size(); ++i) sums_[i] += std::llround(share * static_cast<double>(parts[i]));
    ++row_;
  }

  const Thread& thread_;
  Ticks begin_;
  Ticks end_;
  Ticks now_;
  Ticks late_start_;
  std::uint32_t row_ = 0;
  std::uint32_t last_inside_;  ///< the last row whose call ends within the window
  std::vector<Use> uses_;
  std::vector<Sums> masks_;
  Sums sums_{};
};

struct Spread {
  void add(Ticks ticks) { merge({1, Fixed(static_cast<double>(std::max<Ticks>(0, ticks))), ticks}); }
  void merge(const Spread& other) {
    count += other.count;
    sum += other.sum;
    most = std::max(most, other.most);
  }
  [[nodiscard]] double mean() const { return count == 0 ? 0 : sum.value() / static_cast<double>(count); }

  std::uint64_t count = 0;
  Fixed sum;
  Ticks most = 0;
};

struct Spreads {
  Spread useful;
  Spread outside_mpi;
  Spread ideal;
};

Ticks management_time(const TracedProcess& process, std::size_t thread, Ticks begin, Ticks end) {
  Ticks sum = 0;
  for (const Membership& member : process.records[thread].memberships) {
    if (member.region == absent || member.begin < begin || member.begin > end) continue;
    const auto [fork, join] = process.fork_and_join_time(process.threads[thread], member);
    sum += fork + join;
  }
  return sum;
}

}  // namespace

Usage measure_usage(const Context& context, Share& share) {
  context.progress.begin(context.exchange, "ideal network");
  const Overview& run = share.overview;
  const Ticks begin = run.first_init_exit.value_or(run.begin.value_or(0));
  const Ticks end = std::max(begin, run.last_finalize_entry.value_or(run.end.value_or(0)));

  Spreads spreads;
  StepWriter writer(0);
  Column<std::uint64_t> scratch;
  std::vector<Ticks> ideal_ends;
  for (TracedProcess& process : share.processes) {
    const Steps steps(share, process, Purpose::ideal_network, scratch);
    for (std::size_t i = 0; i < process.threads.size(); ++i) {
      const Thread& thread = process.threads[i];
      WindowScan scan(thread, begin, end);
      steps.for_each(thread, [&](Step step) {
        scan.advance_to(thread.row_at(step.position));
        step.time = scan.ideal();
        writer.add(step);
      });
      writer.end_thread();
      scan.advance_to(thread.last_row());
      ideal_ends.push_back(thread.has_calls ? scan.ideal() : 0);
      if (thread.is_accelerator) continue;
      spreads.useful.add(scan.useful() - management_time(process, i, begin, end));
      if (i == 0) spreads.outside_mpi.add(scan.outside_mpi());
    }
    process.departures = {};
  }
  scratch = {};
  share.handshakes = {};

  for (const Jump& last : sweep_forward(context, share, std::move(writer), {})) {
    ideal_ends[last.location - share.first_location] += last.shift;
  }
  for (const TracedProcess& process : share.processes) {
    const Thread& master = process.threads.front();
    if (!master.is_accelerator) spreads.ideal.add(ideal_ends[master.location - share.first_location]);
  }
  spreads = context.exchange.reduce(spreads, [](Spreads& all, const Spreads& more) {
    for (const auto part : {&Spreads::useful, &Spreads::outside_mpi, &Spreads::ideal}) (all.*part).merge(more.*part);
  });
  const Definitions& definitions = context.definitions;
  return {.window = definitions.seconds(end - begin),
          .ideal_window = definitions.seconds(spreads.ideal.most),
          .mean_useful = spreads.useful.mean() / definitions.ticks_per_second,
          .max_useful = definitions.seconds(spreads.useful.most),
          .mean_outside_mpi = spreads.outside_mpi.mean() / definitions.ticks_per_second,
          .max_outside_mpi = definitions.seconds(spreads.outside_mpi.most)};
}

}  // namespace scout
