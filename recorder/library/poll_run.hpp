// A run of tests or probes that find nothing. It has one record for each call site, which grows in place.
#pragma once

#include <optional>
#include <vector>

#include "basics.hpp"
#include "log.hpp"

namespace scout::recorder {

/// Tells how long a thread was idle between two polls. Reading the CPU clock is a system call, so it is done at most
/// once in the time of the shortest sleep.
class PollGaps {
 public:
  /// At the end of a poll that found nothing.
  void begin(Nanoseconds time) {
    slept_ = 0;
    if (time - read_at_ > shortest_sleep) read_cpu_clock(time);
  }
  void add_sleep(Nanoseconds length) { slept_ += length; }
  /// All of the gap that began last if it had no work to speak of, and otherwise its sleep.
  Nanoseconds idle_time(Nanoseconds begin, Nanoseconds end);

 private:
  static constexpr Nanoseconds shortest_sleep = 50'000;  ///< Linux's default timer slack

  void read_cpu_clock(Nanoseconds time) {
    read_at_ = time;
    cpu_ = now(CLOCK_THREAD_CPUTIME_ID);
  }

  Nanoseconds read_at_ = 0;
  Nanoseconds cpu_ = 0;
  Nanoseconds slept_ = 0;
};

/// A program may poll after every few nanoseconds of work, and then even a reading of the clock is too dear. So of
/// polls that come quickly, most are only counted, and taken to last as long as those before.
class PollRun {
 public:
  explicit PollRun(Log& log) : log_(log) {}

  [[nodiscard]] bool is_open() const { return is_open_; }
  /// After the first poll, which is an ordinary call.
  void open(Nanoseconds time);
  void close() {
    is_open_ = false;
    planned_ = to_skip_ = 0;
  }
  /// The polls that follow get records of their own, so that a sample lies before the right one.
  void cut() { records_.clear(); }

  /// Whether the next poll need not be timed.
  [[nodiscard]] bool skips() const { return to_skip_ > 0; }
  void count_skipped() { --to_skip_; }
  /// At the next call that is timed, of any kind.
  void add_skipped(Nanoseconds time);

  /// Of `usleep` and its like, which are no calls of their own in a run.
  void add_sleep(Nanoseconds length) { gaps_.add_sleep(length); }
  /// In the gap before a poll that was timed.
  Nanoseconds idle_time(Nanoseconds enter) { return gaps_.idle_time(last_leave_, enter); }
  [[nodiscard]] bool has_record(std::uint32_t site) { return find(site) != nullptr; }
  void add(std::uint32_t site, Nanoseconds enter, Nanoseconds leave, Nanoseconds idle, bool may_skip);

  std::optional<record::Need> probed;  ///< as last logged

 private:
  record::SplitPolls* find(std::uint32_t site);
  void add(const record::SplitPolls& times);

  Log& log_;
  bool is_open_ = false;
  std::int32_t to_skip_ = 0;  ///< below 0 if a signal handler made a call during one that was skipped
  std::int32_t planned_ = 0;  ///< what `to_skip_` started from
  Nanoseconds cycle_ = 0;     ///< from one poll to the next
  std::uint32_t site_ = 0;    ///< of the last that was timed
  Nanoseconds last_leave_ = 0;
  std::uint64_t generation_ = 0;  ///< of the log, when it got the records
  std::vector<record::SplitPolls*> records_;
  PollGaps gaps_;
};

}  // namespace scout::recorder
