// What one location did, call by call, and the form in which that travels and lies in the page.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "model/pack.hpp"
#include "model/tables.hpp"
#include "scout/metrics.hpp"

namespace scout {

/// A part of one location's time, as bars that follow each other without a break.
struct Track {
  /// `runtime` is all else that is no computation: OpenMP, the API of a device, POSIX I/O, the measurement.
  enum class State : std::uint8_t { idle, computing, mpi, runtime };

  /// A time in one call path. Or a *gap*: the time between such bars, of which only sums are known.
  struct Bar {
    Ticks end = 0;
    PathId path;  ///< of a gap, the one that takes most of it, if that is known
    State state{};
    bool is_gap = false;
    std::uint8_t share = 0;      ///< the tenths of a gap that its path takes at least
    std::uint8_t mpi_share = 0;  ///< the tenths of a gap in MPI calls that have no bar
  };
  /// It begins with its bar, or after the waits before it there.
  struct Wait {
    std::uint32_t bar = 0;
    WaitKind kind{};
    bool continues = false;  ///< the one before, as through a run of polls
    LocationId cause;
    Ticks ticks = 0;
  };
  struct Send {
    std::uint32_t bar = 0;
    Position position = 0;
    Rank receiver;
    std::uint32_t tag = 0;
    std::int64_t size = -1;  ///< negative if the size and the tag are unknown
  };
  struct Receive {
    std::uint32_t bar = 0;
    Ref send;
  };
  struct Critical {
    Ticks begin = 0;
    Ticks end = 0;
  };

  [[nodiscard]] Ticks begin_of(std::size_t bar) const { return bar == 0 ? begin : bars[bar - 1].end; }
  void clear();

  LocationId location;
  Rank rank;
  Ticks begin = 0;
  Column<Bar> bars;  ///< none in a track that only tells what it sends to other tracks
  Column<Wait> waits;
  Column<Send> sends;
  Column<Receive> receives;
  Column<Critical> critical;
};

/// Tracks in about six bytes for each call. Times are plain numbers. All else repeats from step to step, so it is
/// stored only where it differs from what followed the same rows the last time. io/html/page/packed.js reads this too.
struct PackedTracks {
  enum Stream : std::uint8_t { numbers, bars, waits, sends, receives };

  /// `visit` may change the track, or take it.
  void for_each(const std::function<void(Track&)>& visit) const;

  std::uint32_t count = 0;
  std::array<std::uint64_t, 4> rows{};  ///< of all: their bars, waits, sends and receives
  int time_shift = 0;                   ///< times are rounded down to multiples of 2 to this power
  std::vector<Bytes> streams;           ///< by `Stream`
};

/// `fill(add)` calls `add(const Track&)` for each track.
PackedTracks pack_tracks(int time_shift, const std::function<void(const std::function<void(const Track&)>&)>& fill);

}  // namespace scout
