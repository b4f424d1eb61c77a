#include "analyzer/predict/ideal_network.hpp"

#include <array>
#include <cmath>
#include <numeric>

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

Ticks management_time(const Thread& thread, const Threading& threading, std::size_t index, Ticks begin, Ticks end) {
  if (threading.records.empty()) return 0;
  Ticks sum = 0;
  for (const Membership& member : threading.records[index].memberships) {
    if (member.region == absent || member.begin < begin || member.begin > end) continue;
    const auto [fork, join] = threading.management_time(thread, member);
    sum += fork + join;
  }
  return sum;
}

}  // namespace

void IdealNetwork::Spread::merge(const Spread& other) {
  count += other.count;
  sum += other.sum;
  most = std::max(most, other.most);
}

IdealNetwork::IdealNetwork(const Context& context, const LocalTrace& trace, const Matches& matches,
                           Dependencies dependencies, const ByRank<Threading>& threading)
    : context_(context),
      begin_(matches.overview.first_init_exit.value_or(matches.overview.begin.value_or(0))),
      end_(std::max(begin_, matches.overview.last_finalize_entry.value_or(matches.overview.end.value_or(0)))),
      ideal_ends_(context.by_location<Ticks>()),
      sweep_(context, measure(trace, matches, std::move(dependencies), threading), ForwardRules()) {}

DependencyGraph IdealNetwork::measure(const LocalTrace& trace, const Matches& matches, Dependencies dependencies,
                                      const ByRank<Threading>& threading) {
  context_.begin_stage("ideal network");
  DependencyGraph graph(trace.threads.first, 0);
  Column<std::uint64_t> scratch;
  for (const TracedProcess& process : trace.processes) {
    const Rank rank = process.rank;
    const Steps steps(process, matches.processes[rank], dependencies, threading[rank], SweepPurpose::ideal_network,
                      scratch);
    for (std::size_t i = 0; i < process.threads.size(); ++i) {
      const Thread& thread = process.threads[i];
      WindowScan scan(thread, begin_, end_);
      steps.for_each(thread, [&](Step step) {
        step.time = scan.ideal_time_at(thread.row_at(step.position));
        graph.add(step);
      });
      graph.end_thread();
      const Ticks ideal_end = scan.ideal_time_at(thread.last_row());
      ideal_ends_[thread.location] = thread.has_calls ? ideal_end : 0;
      if (thread.is_accelerator) continue;
      useful_.add(scan.useful() - management_time(thread, threading[rank], i, begin_, end_));
      if (i == 0) outside_mpi_.add(scan.outside_mpi());
    }
    dependencies.sends[rank] = {};
    dependencies.collectives[rank] = {};
  }
  dependencies = {};
  return graph;
}

EfficiencyTimes IdealNetwork::finish(DefectLog& defects) {
  const Definitions& definitions = context_.definitions;
  for (const Jump& last : sweep_.finish(defects)) ideal_ends_[last.location] += last.shift;
  Spread ideal;
  for (LocationId id = ideal_ends_.first; ideal_ends_.holds(id); ++id) {
    const Location& location = definitions.system.locations[id];
    if (location.thread == 0 && !location.is_accelerator) ideal.add(ideal_ends_[id]);
  }
  const auto [all_useful, all_outside_mpi, all_ideal] =
      context_.exchange.reduce(std::array{useful_, outside_mpi_, ideal}, [](auto& all, const auto& more) {
        for (std::size_t i = 0; i < all.size(); ++i) all[i].merge(more[i]);
      });
  return {.window = definitions.seconds(end_ - begin_),
          .ideal_window = definitions.seconds(all_ideal.most),
          .mean_useful = all_useful.mean() / definitions.ticks_per_second,
          .max_useful = definitions.seconds(all_useful.most),
          .mean_outside_mpi = all_outside_mpi.mean() / definitions.ticks_per_second,
          .max_outside_mpi = definitions.seconds(all_outside_mpi.most)};
}

}  // namespace scout
