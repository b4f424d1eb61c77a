// The ideal network is the remedy that makes communication free. It is also where the efficiencies get their times.
#pragma once

#include <array>
#include <cmath>
#include <numeric>

#include "model/tables.hpp"

namespace scout {

/// Walks along a timeline, and adds up the time that it would take within the window if communication were free.
class IdealTimeline {
 public:
  IdealTimeline(const Thread& thread, Ticks begin, Ticks end) : thread_(thread), begin_(begin), end_(end) {
    for (LocalPath path = 0; const PathInfo& info : thread.paths) {
      uses_.push_back(info.is_file_access ? file_access : info.is_mpi ? mpi : info.is_useful ? computation : other);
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

  /// By local path: all bits set, unless an ideal network takes its time away.
  [[nodiscard]] const Ticks* masks() const { return masks_.data(); }

  /// Takes one stretch after the other, with the sum of its masked terms. That will do within the window.
  Ticks ideal_time_after(Stretch stretch, Ticks masked) {
    if (now_ < begin_ || stretch.end_row >= last_inside_) return ideal_time_at(stretch.end_row);
    row_ = stretch.end_row;
    return ideal_ += masked;
  }

  // After the last row.
  [[nodiscard]] Ticks useful() const { return within_[computation]; }
  [[nodiscard]] Ticks outside_mpi() const { return within_[computation] + within_[other]; }

 private:
  enum Use : std::uint8_t { computation, other, file_access, mpi };
  using Sums = std::array<Ticks, 4>;  ///< by use

  [[gnu::noinline]] Ticks ideal_time_at(std::uint32_t row) {
    while (row_ < row && now_ < begin_) clip_stretch();
    if (const std::uint32_t inside = std::min(row, last_inside_); row_ < inside) {
      thread_.for_each_term({std::exchange(row_, inside), inside},
                            [&](LocalPath path, Ticks ticks) { ideal_ += ticks & masks_[path]; });
      if (row_ == last_inside_) now_ = tail_begin_;
    }
    while (row_ < row) clip_stretch();
    return ideal_;
  }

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

}  // namespace scout
