// What each remedy does to the time between a thread's steps, and to its dependencies.
#pragma once

#include "analyzer/predict/ideal_network.hpp"
#include "analyzer/predict/lanes.hpp"

namespace scout {

/// The remedies, as tables to look things up in.
struct RemedyTables {
  /// Names one remedy by the number of its bit in a `RemedySet`. 0, that of the ideal network, stands for none.
  using Bit = std::uint8_t;

  struct Path {
    Bit moved_by = 0;          ///< the remedy that moves its work between ranks
    Bit changed_by = 0;        ///< any other that takes time from it
    RemedySet either = 0;      ///< those two, once a thread has settled them
    RemedySet ignored_by = 0;  ///< those that drop what its calls depend on
    RemedySet ignored_by_next = 0;
    bool is_balanced_barrier = false;
    bool is_preempted_barrier = false;
    bool is_balanced_kernel = false;
  };

  RemedyTables(const RecordedRun& run, std::span<const Remedy> remedies);

  std::span<const Remedy> remedies;
  std::vector<Path> paths;
  std::array<RemedySet, most_wait_kinds> ignoring_wait = {};
  RemedySet removing_calls = 0;
  Bit slow_ranks = 0;
  Bit preemption = 0;
  Bit small_messages = 0;
  Bit serial_code = 0;
  Bit late_threads = 0;
  Bit thread_overhead = 0;
  Bit locks = 0;
  Bit device_transfers = 0;
  Bit uneven_devices = 0;
  Bit small_kernels = 0;
  Bit device_turns = 0;
};

/// Walks along one thread.
class Savings {
 public:
  Savings(const RecordedRun& run, const RemedyTables& tables, const Phases& phases, const Thread& thread);

  /// The way from the call row before.
  [[gnu::always_inline]] const Advance& advance_to(std::uint32_t row) {
    advance_.elapsed = row_ == 0 ? thread_.calls[0].enter - time_ : -std::exchange(within_, 0);
    const Stretch stretch{row_, row};
    Ticks outside_mpi = 0;
    while (row_ < row) outside_mpi += pass_until(std::min(row, bounds_[next_bound_]));
    time_ += advance_.elapsed;
    const Ticks work = ideal.ideal_time_after(stretch, outside_mpi) - ideal_time_;
    ideal_time_ += work;

    pay(work);
    enter_call(work);
    return advance_;
  }

  /// The way to a later launch of the same row. Only what was added is saved on it.
  const Advance& advance_within(Ticks time) {
    advance_.elapsed = time - std::exchange(time_, time);
    within_ += advance_.elapsed;
    pay(0);
    return advance_;
  }

  /// Of a step in the current row.
  [[nodiscard]] Awaiting awaiting(Dependency dependency) const {
    const CallRow& call = thread_.calls[row_];
    return {std::max<Ticks>(0, call.enter + call.duration - time_), ignored_by(dependency), removed_by_};
  }

  /// The recorded time of the current row.
  [[nodiscard]] Ticks now() const { return time_; }
  /// A remedy saves that much on the way to the next row.
  void add(RemedyTables::Bit bit, Ticks saved) {
    owed_[bit] += static_cast<double>(saved);
    changed_ |= 1U << bit;
  }

  IdealTimeline ideal;

 private:
  [[nodiscard]] bool is_in_window() const { return next_bound_ > 0 && next_bound_ + 1 < bounds_.size(); }

  /// Puts what is owed into the advance, of which the ideal network leaves `work`.
  [[gnu::always_inline]] void pay(Ticks work) {
    advance_.saved[0] = advance_.elapsed - work;
    unsigned remedies = ideal_network;
    for_each_remedy(std::exchange(changed_, 0), [&](std::size_t bit) {
      const Ticks saved = advance_.saved[bit] = std::llrint(owed_[bit]);
      owed_[bit] -= static_cast<double>(saved);
      remedies |= unsigned{saved != 0} << bit;
    });
    advance_.remedies = static_cast<RemedySet>(remedies);
  }

  /// Both rows are in one phase. Returns the time that an ideal network leaves of it.
  [[gnu::always_inline]] Ticks pass_until(std::uint32_t row) {
    Ticks elapsed = 0;
    Ticks outside_mpi = 0;
    unsigned changed = changed_;
    thread_.for_each_term({std::exchange(row_, row), row},
                          [&, paths = paths_.data(), masks = ideal.masks()](LocalPath local, Ticks ticks) {
                            const RemedyTables::Path& path = paths[local];
                            elapsed += ticks;
                            outside_mpi += ticks & masks[local];
                            changed |= path.either;
                            sums_[path.moved_by] += ticks;
                            sums_[sums_.size() / 2 + path.changed_by] += ticks;
                          });
    advance_.elapsed += elapsed;
    for_each_remedy(changed_ = changed, [&](std::size_t bit) {
      const Ticks sum = std::exchange(sums_[bit], 0) + std::exchange(sums_[sums_.size() / 2 + bit], 0);
      owed_[bit] += static_cast<double>(sum) * of_work_[bit];
    });
    if (!of_teams_.empty()) add_teams();
    if (takes_on_work_ != 0) take_on_work();
    if (row == bounds_[next_bound_]) [[unlikely]]
      start_phase();
    return outside_mpi;
  }

  /// Of a run of small messages, the first call remains.
  void enter_call(Ticks work_before) {
    constexpr Ticks long_pause = 10;  // in durations of the call
    const CallRow& call = thread_.calls[row_];
    const std::uint8_t bit = paths_[call.path].changed_by;
    const bool remains = bit == tables_.small_messages && work_before > long_pause * call.duration;
    if (remains) sums_[bit] -= call.duration, changed_ |= 1U << bit;
    const bool is_removed = !remains && is_in_window();
    removed_by_ = static_cast<RemedySet>(ideal_network | (is_removed ? tables_.removing_calls & 1U << bit : 0));
  }

  [[nodiscard]] RemedySet ignored_by(Dependency dependency) const {
    // A probe waits in place of the receive that follows.
    const LocalPath before = thread_.calls[row_ - std::min(row_, 1U)].path;
    const auto here =
        static_cast<RemedySet>(paths_[thread_.calls[row_].path].ignored_by | paths_[before].ignored_by_next);
    switch (dependency.kind()) {
      using enum Dependency::Kind;
      case message:
      case handshake:
      case collective: return here;
      case wait: return here | ideal_network | tables_.ignoring_wait[index(points_[dependency.number()].sync.kind())];
      default: return ideal_network;
    }
  }

  void start_phase();
  void take_on_work();
  void add_teams();

  template <class T>
  using ByBit = std::array<T, 1 + most_remedies>;

  const RemedyTables& tables_;
  const Phases& phases_;
  const Thread& thread_;
  const Slice<SyncPoint>& points_;
  Rank rank_;
  bool is_master_;
  double team_size_;
  std::vector<RemedyTables::Path> paths_;  ///< by local path
  std::vector<std::uint32_t> bounds_;      ///< of the phases on this thread, and one that is never reached
  std::size_t next_bound_ = 0;
  std::span<TeamLosses::AtBarrier> of_teams_;  ///< those that are still to come

  std::uint32_t row_ = 0;
  Ticks time_;
  Ticks within_ = 0;  ///< how far that is past the row
  Ticks ideal_time_ = 0;
  Ticks resumed_ = 0;  ///< after the last call before which it took on work
  RemedySet removed_by_ = 0;
  unsigned takes_on_work_ = 0;  ///< the bits by which it does
  /// Twice by bit, so that the two sums of a term need not wait for each other.
  std::array<Ticks, 2 * (1 + most_remedies)> sums_ = {};
  ByBit<double> of_work_ = {};
  ByBit<double> of_time_ = {};
  ByBit<double> owed_ = {};  ///< saved, but not yet in an advance
  unsigned changed_ = 0;     ///< the bits that anything was added to since the last advance
  Advance advance_;
};

}  // namespace scout
