// The runs of polls that found nothing. A log keeps their sums, but not their order.
#pragma once

#include "gaps.hpp"
#include "log_reader.hpp"

namespace scout::recorder {

/// The polls from one site in a run, or the gap before the one that ends it.
struct Polls {
  PathId previous;
  PathId path;
  record::SplitPolls times;
  std::vector<Sample> samples;
  std::vector<RawRecord> details;
  bool is_last = false;
};

/// A log takes a gap of a few microseconds for idle. But a loop may do its work in such steps, and only look for
/// messages on the way. Then its runs are many and short, and samples find the program's own code in them.
class PollLoops {
 public:
  void learn(std::span<const Polls> run, std::uint32_t overhead);
  /// The share of the run's idle time and polls that is work; 0 if the loop waits.
  [[nodiscard]] double working_share(std::span<const Polls> run) const;
  /// What the recorder has added to the polls, unless they would have lasted as long without it.
  [[nodiscard]] Nanoseconds overhead() const;

 private:
  struct Loop {
    [[nodiscard]] double working_share() const;

    std::int64_t runs = 0;
    Nanoseconds work = 0;
    Nanoseconds polling = 0;
    Nanoseconds in_own_code = 0;
    Nanoseconds overhead = 0;
    Nanoseconds overhead_in_waits = 0;
  };

  boost::unordered_flat_map<PathId, Loop> loops_;  ///< by the path of their first poll
};

}  // namespace scout::recorder
