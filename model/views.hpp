// What the page shows of a trace beyond its report: the timeline and the communication matrix. Both have a fixed
// largest size, however long or wide the run. A rank is shown by its master thread, and times are in seconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/matrix_rows.hpp"
#include "scout/ids.hpp"
#include "scout/metrics.hpp"

namespace scout {

/// The mean over some ranks and a short time, as shares of `whole`.
struct TimeBin {
  static constexpr std::uint16_t whole = 255 << 7;

  TimeBin& operator+=(const TimeBin& other);

  std::uint16_t computing = 0;
  std::uint16_t mpi = 0;  ///< without waiting
  std::uint16_t waiting = 0;
  std::uint16_t critical = 0;  ///< of the time, not of the ranks
};

/// What some ranks send to some others, and how long they wait for them.
struct Flow {
  Flow& operator+=(const Flow& other);

  double bytes = 0;
  double messages = 0;
  double waiting = 0;
};

/// Single calls: of the whole run if it is short, and otherwise around its worst waits.
struct Details {
  static constexpr std::size_t most_calls = 24'000;
  static constexpr std::size_t most_messages = 18'000;
  static constexpr std::size_t most_stretches = 10'000;
  static constexpr std::size_t most_waits = 32;

  struct Stretch {
    Rank rank;
    double begin = 0;
    double end = 0;
  };
  struct Call {
    Rank rank;
    PathId path;
    double begin = 0;
    double end = 0;
    float waiting = 0;
    PathId before;  ///< the call path that takes most of the time since the call before, if any
    float before_share = 0;
  };
  struct Message {
    Rank from;
    Rank to;
    double sent = 0;
    double received = 0;
  };
  struct Wait {
    WaitKind kind{};
    PathId path;
    Rank rank;
    Rank cause;
    double begin = 0;
    double seconds = 0;
    // Its surroundings.
    double from = 0;
    double to = 0;
    std::vector<Rank> ranks;
  };

  bool is_complete = false;
  // By rank, then time.
  std::vector<Stretch> ranges;  ///< in which all calls are known
  std::vector<Stretch> critical;
  std::vector<Call> calls;
  std::vector<Message> messages;
  std::vector<Wait> waits;  ///< worst first
};

struct Views {
  static constexpr std::size_t most_rows = 256;
  static constexpr std::size_t most_bins = most_rows * 1024;

  double begin = 0;
  double started = 0;  ///< when the first rank leaves MPI_Init
  double end = 0;
  std::uint32_t ranks_each = 1;  ///< in a row of either view, and in a column of the matrix
  MatrixRows<TimeBin> timeline;
  MatrixRows<Flow> matrix;  ///< a row for each sender, with a column for each partner
  Details details;
};

inline TimeBin& TimeBin::operator+=(const TimeBin& other) {
  computing += other.computing;
  mpi += other.mpi;
  waiting += other.waiting;
  critical += other.critical;
  return *this;
}

inline Flow& Flow::operator+=(const Flow& other) {
  bytes += other.bytes;
  messages += other.messages;
  waiting += other.waiting;
  return *this;
}

}  // namespace scout
