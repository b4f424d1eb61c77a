// What the page shows of a trace beyond its report: the timeline and the communication matrix. Both have a fixed
// largest size, however long or wide the run. Times are the focused ones, in ticks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/matrix_rows.hpp"
#include "model/tracks.hpp"
#include "scout/text.hpp"

namespace scout {

/// The mean over a short time, and perhaps some ranks, as shares of `whole`.
struct TimeBin {
  static constexpr std::uint16_t whole = 255 << 7;

  TimeBin& operator+=(const TimeBin& other) {
    for (const auto share :
         {&TimeBin::computing, &TimeBin::mpi, &TimeBin::runtime, &TimeBin::waiting, &TimeBin::critical})
      this->*share += other.*share;
    return *this;
  }

  std::uint16_t computing = 0;
  std::uint16_t mpi = 0;      ///< without waiting
  std::uint16_t runtime = 0;  ///< likewise
  std::uint16_t waiting = 0;
  std::uint16_t critical = 0;  ///< of the time, not of the ranks
};

/// The timeline as averages. It has a row for each location if they are few, and otherwise for the master threads of
/// `ranks_each` ranks.
struct TimeBins {
  static constexpr std::size_t most_rows = 1024;
  static constexpr std::size_t most_bins = most_rows * 320;

  bool is_by_location = true;
  std::uint32_t ranks_each = 1;
  MatrixRows<TimeBin> rows;
};

/// Sums by pair of ranks, or of ranges of ranks if the pairs are too many.
struct PairSums {
  static constexpr std::size_t most_pairs = 1 << 16;

  struct Pair {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    std::uint64_t amount = 0;
    std::uint64_t count = 0;
  };

  int rank_shift = 0;       ///< a row or a column stands for 2 to this power of ranks
  std::vector<Pair> pairs;  ///< by row
};

/// All the waiting of one call.
struct SingleWait {
  Ref waiter;
  Ref cause;
  Ticks begin = 0;
  Ticks ticks = 0;
  PathId path;
  WaitKind kind{};
};

/// The waiting that a rank causes: its delay costs.
struct Blame {
  Rank rank;
  double seconds = 0;
};

struct Views {
  static constexpr std::size_t most_waits = 48;
  static constexpr std::size_t most_waits_of_arrival = 8;
  static constexpr std::size_t most_blamed = 1 << 14;

  double ticks_per_second = 1;
  Ticks begin = 0;
  Ticks started = 0;  ///< when the first rank leaves MPI_Init
  Ticks end = 0;
  /// The run's own times at even steps from `begin` to `end`, if a focus has left out any between those.
  std::vector<Ticks> run_times;

  RankRange drawn_ranks;
  /// Whether the tracks have every call of those ranks. Otherwise they are the surroundings of some waits.
  bool is_whole = false;
  std::vector<PackedTracks> tracks;  ///< by location, then time
  std::vector<PathId> track_paths;   ///< the call paths in them, in ascending order
  TimeBins bins;                     ///< none if the tracks have everything

  std::vector<SingleWait> worst_waits;  ///< worst first
  std::vector<Blame> blame;             ///< largest first
  PairSums messages;                    ///< the bytes that a row sends to a column
  PairSums waiting;                     ///< the ticks that a row waits for a column
};

}  // namespace scout
