// The log of one thread: a header, then records. Every later release can convert it to OTF2, so kinds of records
// are only added.
//
// A record is a tag, one of the structs of log_records.hpp, and for some a tail, padded to whole tags. The tag is
// written last, and the file grows in zeros, so a log is valid whenever its process dies.
#pragma once

#include <array>
#include <cstdint>

namespace scout::recorder {

using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds sampling_period = 4'000'000;
/// Samples see a thread that runs at least that often.
inline constexpr Nanoseconds longest_unseen = 250'000'000;

struct LogHeader {
  static constexpr std::uint64_t first_version = 0x01'67'6f'6c'74'75'6f'63;   ///< has no ProcessEnd
  static constexpr std::uint64_t second_version = 0x02'67'6f'6c'74'75'6f'63;  ///< has no abridged records
  static constexpr std::uint64_t current_version = 0x03'67'6f'6c'74'75'6f'63;

  std::uint64_t version = current_version;
  std::uint32_t rank = 0;
  std::uint32_t ranks = 0;
  std::uint32_t thread = 0;
  std::int32_t error = 0;   ///< the errno that ended this log early
  std::uint64_t clock = 0;  ///< equal for the processes that read the same clock
  char host[256] = {};

  /// What to add to a time of this clock to get rank 0's. One rank per clock measures it, at the start and the end.
  struct ClockOffset {
    Nanoseconds time = 0;  ///< 0 if not measured
    Nanoseconds offset = 0;
    Nanoseconds error = 0;  ///< at most
  } offsets[2];

  Nanoseconds last_seen = 0;  ///< when the thread was last known to run
  Nanoseconds overhead = 0;   ///< the time that it spent in the recorder, beyond its Overhead records
};

enum class Kind : std::uint8_t {
  end,
  module,
  script_function,
  site,
  sample,
  enter,
  leave,
  polls,
  thread_end,
  communicator,
  window,
  message,
  request,
  collective,
  window_collective,
  epoch,
  lock,
  transfer,
  command,
  unknown,
  abort,
  process_end,
  file_collective,
  split_polls,
  last_poll,
  measurement_switch,
  awaited,
  awaited_requests,
  thread_begin,
  thread_stop,
  binding,
  off_cpu,
  overhead,
  script_sample,
  file_sample,
  file_name,
  routine_call,
  folded_calls,
  fork,
  team_begin,
  implicit_barrier,
  join,
  task_begin,
  task_end,
  lock_acquired,
  lock_released,
  split_last_poll,
};

/// The kind, and above it the record's length in tags.
using Tag = std::uint32_t;
inline constexpr int tag_kind_bits = 8;

/// The frequent kinds of records are *abridged*: they have only the words that differ from those of the last of their
/// kind. That halves a log, whose pages are a large part of what a call costs.
struct AbridgedTag {
  static constexpr std::size_t most_words = 15;
  using Words = std::array<Tag, most_words>;
  /// What the writer and the reader each remember, by kind.
  using History = std::array<Words, 128>;

  Tag kind : 7;
  Tag is_abridged : 1;
  Tag words : 4;     ///< of the whole record
  Tag changed : 20;  ///< a bit for each that follows
};

constexpr bool is_frequent(Kind kind) {
  using enum Kind;
  return kind == enter || kind == leave || kind == message || kind == request || kind == collective ||
         kind == transfer || kind == fork || kind == team_begin || kind == implicit_barrier || kind == join ||
         kind == task_begin || kind == task_end;
}

}  // namespace scout::recorder
