#include <array>
#include <cmath>
#include <numeric>

#include "analyzer/stages.hpp"
#include "analyzer/sweep/forward.hpp"

namespace scout {
namespace {

/// Walks along a timeline, and adds up the time that it would take within the window if communication were free.
class WindowScan {
 public:
  WindowScan(const Thread& thread, Ticks begin, Ticks end) : thread_(thread), begin_(begin), end_(end) {
    for (LocalPath path = 0; const PathInfo& info : thread.paths) {
      uses_.push_back(info.is_file_access   ? file_access
                      : info.is_mpi         ? mpi
                      : info.is_computation ? computation
                                            : other);
      masks_.push_back(uses_.back() == mpi ? 0 : -1);
      within_[uses_.back()] += thread.totals[path++];
    }
    now_ = thread.calls[0].enter;
    ideal_ = std::clamp(now_, begin, end) - begin;
    last_inside_ = thread.last_row();
    for (tail_begin_ = thread.calls.back().enter; last_inside_ > 0 && tail_begin_ > end; --last_inside_) {
      thread.for_each_term({last_inside_ - 1, last_inside_}, [&](LocalPath, Ticks ticks) { tail_begin_ -= ticks; });
    }
  }

  Ticks ideal_time_at(std::uint32_t row) {
    while (row_ < row && now_ < begin_) clip_stretch();
    if (const std::uint32_t inside = std::min(row, last_inside_); row_ < inside) {
      Ticks sum = 0;
      thread_.for_each_term({std::exchange(row_, inside), inside},
                            [&sum, masks = masks_.data()](LocalPath path, Ticks ticks) { sum += ticks & masks[path]; });
      ideal_ += sum;
      if (row_ == last_inside_) now_ = tail_begin_;
    }
    while (row_ < row) clip_stretch();
    return ideal_;
  }

  // After the last row.
  [[nodiscard]] Ticks useful() const { return within_[computation]; }
  [[nodiscard]] Ticks outside_mpi() const { return within_[computation] + within_[other]; }

 private:
  enum Use : std::uint8_t { computation, other, file_access, mpi };
  using Sums = std::array<Ticks, 4>;  ///< by use

  /// A stretch keeps no order, but its call comes first. That makes the cut exact at MPI_Init and MPI_Finalize.
  [[gnu::noinline]] void clip_stretch() {
    const CallRow& call = thread_.calls[row_];
    Sums parts{};
    thread_.for_each_term({row_, row_ + 1}, [&](LocalPath path, Ticks ticks) { parts[uses_[path]] += ticks; });
    const auto pass = [&](Ticks ticks) {
      const Ticks from = std::exchange(now_, now_ + ticks);
      return std::clamp(now_, begin_, end_) - std::clamp(from, begin_, end_);
    };
    const Use own_use = uses_[call.path];
    const Ticks own = std::max<Ticks>(0, std::min(call.enter + call.duration - now_, parts[own_use]));
    const Ticks own_inside = pass(own);
    const Ticks rest = std::reduce(parts.begin(), parts.end()) - own;
    const double share = rest == 0 ? 0 : static_cast<double>(pass(rest)) / static_cast<double>(rest);
    for (std::size_t use = 0; use < parts.size(); ++use) {
      const bool is_own = use == own_use;
      const Ticks inside =
          std::llround(share * static_cast<double>(parts[use] - (is_own ? own : 0))) + (is_own ? own_inside : 0);
      within_[use] -= parts[use] - inside;
      if (use != mpi) ideal_ += inside;
    }
    ++row_;
  }

  const Thread& thread_;
  Ticks begin_;
  Ticks end_;
  Ticks now_;  ///< only kept outside the window
  Ticks ideal_;
  std::uint32_t row_ = 0;
  std::uint32_t last_inside_;  ///< the last row whose anchor is not past the window
  Ticks tail_begin_;           ///< the time of that anchor
  std::vector<Use> uses_;      ///< by local path
  std::vector<Ticks> masks_;
  Sums within_{};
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

EfficiencyTimes usage_of(const Context& context, const Spreads& own, Ticks window) {
  const Spreads spreads = context.exchange.reduce(own, [](Spreads& all, const Spreads& more) {
    for (const auto part : {&Spreads::useful, &Spreads::outside_mpi, &Spreads::ideal}) (all.*part).merge(more.*part);
  });
  const Definitions& definitions = context.definitions;
  return {.window = definitions.seconds(window),
          .ideal_window = definitions.seconds(spreads.ideal.most),
          .mean_useful = spreads.useful.mean() / definitions.ticks_per_second,
          .max_useful = definitions.seconds(spreads.useful.most),
          .mean_outside_mpi = spreads.outside_mpi.mean() / definitions.ticks_per_second,
          .max_outside_mpi = definitions.seconds(spreads.outside_mpi.most)};
}

}  // namespace

std::function<EfficiencyTimes()> measure_usage(const Context& context, Share& share) {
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
        step.time = scan.ideal_time_at(thread.row_at(step.position));
        writer.add(step);
      });
      writer.end_thread();
      const Ticks ideal_end = scan.ideal_time_at(thread.last_row());
      ideal_ends.push_back(thread.has_calls ? ideal_end : 0);
      if (thread.is_accelerator) continue;
      spreads.useful.add(scan.useful() - management_time(process, i, begin, end));
      if (i == 0) spreads.outside_mpi.add(scan.outside_mpi());
    }
    process.posted_sends = {};
    process.dependency_sizes = {};
  }
  scratch = {};
  share.handshakes = {};

  return [=, &context, &share,
          sweep = std::make_shared<ForwardSweep>(context, std::move(writer), ForwardRules())]() mutable {
    for (const Jump& last : sweep->finish(share.defects))
      ideal_ends[last.location - share.first_location] += last.shift;
    for (const TracedProcess& process : share.processes) {
      const Thread& master = process.threads.front();
      if (!master.is_accelerator) spreads.ideal.add(ideal_ends[master.location - share.first_location]);
    }
    return usage_of(context, spreads, end - begin);
  };
}

}  // namespace scout
