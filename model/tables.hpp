// What is kept of a trace: tables, not events. A record that synchronises has a position on its thread, and rows refer
// to each other by positions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "model/numbers.hpp"
#include "model/timeline.hpp"
#include "scout/column.hpp"
#include "scout/ids.hpp"
#include "scout/region.hpp"

namespace scout {

/// Counts the MPI and OpenMP records of a thread. Only in the tables of a process (`Send`, `Receive`, `Collective`)
/// does the count run on from thread to thread; subtract `Thread::first_position` there.
using Position = std::uint32_t;

/// A position or an index that is not there.
inline constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();

/// A record anywhere in the trace.
struct Ref {
  LocationId location;
  Position position = absent;

  [[nodiscard]] std::uint64_t key() const { return std::uint64_t{location} << 32 | position; }
};

/// What the analysis needs to know about a thread's call path.
struct PathInfo {
  PathId path;  ///< not valid outside all calls
  RegionKind kind = RegionKind::other;
  bool is_mpi = false;
  bool is_file_access = false;
  bool is_synchronous_send = false;
  bool is_computation = false;
  bool is_preempted = false;
  bool is_useful = false;
  bool is_of_accelerator = false;  ///< of its API
};

/// A call that holds records. If it also holds other calls, each run of records between them has a row of its own.
struct CallRow {
  Unaligned enter;
  Compact duration;
  LocalPath path;
  std::uint32_t anchor;  ///< the index in the timeline of the last Enter or Leave before its records
};

/// The call around a record.
struct Call {
  Ticks enter = 0;
  Ticks leave = 0;
  PathId path;
  RegionKind kind = RegionKind::other;

  [[nodiscard]] Ticks duration() const { return leave - enter; }
  bool operator==(const Call&) const = default;
};

/// How much data a call moves, if it is much.
struct Volume {
  std::uint32_t row;
  Compact bytes;
};

/// A run of polls has one call row. This is a part of its time, by the call path that it has in the profile.
struct PollTime {
  std::uint32_t row;
  LocalPath path;
  Compact ticks;
};

/// A time that a thread spent in one call path without a break. See `BarLog`.
struct LoggedBar {
  static constexpr LocalPath most_paths = 0x7fff'ffff;

  Unaligned begin;
  Compact length;
  LocalPath path : 31;
  bool is_long : 1;
};

/// Finds the call rows of 32 positions.
struct PositionBlock {
  std::uint32_t last_row_before;
  std::uint32_t row_starts;  ///< a bit for each position that starts a row
};

/// A part of a timeline, from one call row's anchor to another's.
struct Stretch {
  std::uint32_t begin_row;
  std::uint32_t end_row;
};

/// Takes the positions at which a thread leaves the focus and comes back to it, in turn.
inline bool is_in_focus(std::span<const Position> edges, Position position) {
  return edges.empty() || (std::ranges::upper_bound(edges, position) - edges.begin()) % 2 == 0;
}

/// The calls of one location, and its timeline: the time that each call path took between them.
struct Thread {
  [[nodiscard]] std::uint32_t row_at(Position position) const {
    const PositionBlock block = blocks[position / 32];
    return block.last_row_before + static_cast<std::uint32_t>(std::popcount(block.row_starts << (31 - position % 32)));
  }
  /// It must lie between two known positions.
  [[nodiscard]] Position first_position_of(std::uint32_t row, Position low, Position high) const {
    while (low < high) {
      const Position middle = low + (high - low) / 2;
      row_at(middle) < row ? low = middle + 1 : high = middle;
    }
    return low;
  }
  [[nodiscard]] Call call_of(std::uint32_t row) const {
    const CallRow& call = calls[row];
    const PathInfo& info = paths[call.path];
    return {call.enter, call.enter + call.duration, info.path, info.kind};
  }
  [[nodiscard]] Call call_at(Position position) const { return call_of(row_at(position)); }
  [[nodiscard]] std::uint32_t last_row() const { return static_cast<std::uint32_t>(calls.size() - 1); }
  [[nodiscard]] Stretch whole() const { return {0, last_row()}; }

  /// Calls `add(LocalPath, Ticks)` for the time in a stretch. A path can come more than once, and after a fork a term
  /// can be negative.
  [[gnu::always_inline]] void for_each_term(Stretch stretch, auto&& add) const {
    if (timeline.empty()) return;
    timeline::for_each_term(&timeline[calls[stretch.begin_row].anchor], &timeline[calls[stretch.end_row].anchor], add);
  }

  LocationId location;
  Position positions = 0;       ///< how many there are
  Position first_position = 0;  ///< where they start among the positions of its process
  bool is_accelerator = false;
  bool has_calls = false;
  Ticks last_record = 0;
  std::uint64_t counted_calls = 0;  ///< by `BarLog`

  Slice<PathInfo> paths;  ///< by local path
  /// The first and the last row are no calls: they mark the beginning and the end of the timeline.
  Slice<CallRow> calls;
  Slice<PositionBlock> blocks;
  /// Between two anchors, the time spent in each path.
  Slice<timeline::Word> timeline;
  Slice<Ticks> totals;          ///< of the whole timeline, by local path
  Slice<Volume> volumes;        ///< by row
  Slice<PollTime> poll_times;   ///< by row
  Slice<Position> focus_edges;  ///< for `is_in_focus`
  Slice<LoggedBar> bars;        ///< by time
};

}  // namespace scout
