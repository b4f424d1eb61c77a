// All that is known about each pattern of waiting. The metric table, the hierarchy, the detection, the delay costs and
// the findings are all made from this.
#pragma once

#include <array>
#include <string_view>

#include "scout/metrics.hpp"

namespace scout {

struct Message;
struct MessageCall;

/// What a pattern waits for, and so which part of the analyzer looks for it.
enum class Family : std::uint8_t {
  none,
  message,     ///< the other side of a message
  member,      ///< one member of a collective, for which this call waits by itself
  collective,  ///< the member of a blocking collective for which its instance waits
  window,      ///< a partner in one-sided MPI
  team,        ///< a thread of the same OpenMP team
  lock,        ///< the thread that holds a lock
  device,      ///< a kernel or a transfer of the process's accelerators
};

/// How much of a pattern the classic analysis knows.
enum class Classic : std::uint8_t {
  traced,
  measured,  ///< but not traced to a cause
  hidden,    ///< it is what a call waits beyond the classic patterns; see hidden.hpp
};

/// Stands for the id of a metric that has no name in `Metric`.
inline constexpr Metric next_id{0};

struct Pattern {
  /// Where the waiting shows. See `MetricRow`.
  struct WaitMetric {
    Metric id = next_id;
    std::string_view name = {};
    std::string_view display_name = {};
    std::string_view label = {};
    std::string_view category = {};
    std::string_view description = {};
    std::string_view advice = {};
  };
  /// Where the causes of the waiting are charged.
  struct DelayMetrics {
    [[nodiscard]] constexpr Metric long_term() const { return static_cast<Metric>(index(short_term) + 1); }

    Metric short_term = next_id;
    std::string_view name = {};
    std::string_view title = {};     ///< as in "MPI short-term <title> delay costs"
    std::string_view category = {};  ///< the derived metric that sums it up with its like
    std::string_view waiting = {};   ///< as in "The <waiting> that this activity causes"
    std::string_view place = {};     ///< as in "The waiting that it causes <place>"
  };
  /// Which call of a message waits for which, and for how long.
  struct MessageRule {
    MessageCall Message::*waiter = nullptr;
    MessageCall Message::*cause = nullptr;
    Ticks (*waiting_time)(const Message&) = nullptr;
  };

  [[nodiscard]] constexpr bool has_metric() const { return !metric.name.empty(); }
  [[nodiscard]] constexpr bool has_delays() const { return !delays.name.empty(); }
  /// Whether one call waits for one other.
  [[nodiscard]] constexpr bool is_pairwise() const { return family != Family::collective && family != Family::team; }
  [[nodiscard]] constexpr bool is_hidden() const { return classic == Classic::hidden; }
  [[nodiscard]] constexpr bool is_among_threads() const { return family == Family::team || family == Family::lock; }
  /// A host that waits for a busy device is doing its job, so that waiting is no loss.
  [[nodiscard]] constexpr bool is_for_devices() const { return family == Family::device; }
  [[nodiscard]] constexpr bool is_for_progress() const {
    return id == WaitKind::progress || id == WaitKind::window_progress || id == WaitKind::window_progress_in_transfer;
  }
  /// It lasts until the cause's call has ended, and not only until that begins.
  [[nodiscard]] constexpr bool is_for_window_lock() const {
    return id == WaitKind::window_lock || id == WaitKind::window_lock_in_transfer;
  }
  /// A condition is waited for on purpose.
  [[nodiscard]] constexpr bool is_contention() const {
    return family == Family::lock && id != WaitKind::pthread_condition;
  }
  /// Whether ranks can pass a turn on to each other by it.
  [[nodiscard]] constexpr bool passes_turns() const {
    return id == WaitKind::scan || family == Family::message || family == Family::window;
  }

  WaitKind id{};
  std::string_view name = {};  ///< as it reads in a sentence
  Family family = Family::none;
  Classic classic = Classic::traced;
  WaitMetric metric = {};    ///< only idle threads have none
  DelayMetrics delays = {};  ///< none if its causes are not traced, or go to those of another pattern
  /// One for each side of a message that can wait. The rules of the other families are in the file of that family.
  std::array<MessageRule, 2> rules = {};
  WaitKind traced_as = id;  ///< the pattern whose delay metrics it uses
};

inline constexpr std::size_t most_wait_kinds = 64;
/// Threads also synchronise in MPI_Init and at a fork, where nobody waits. These take the last two ids.
inline constexpr WaitKind init_point{most_wait_kinds - 2};
inline constexpr WaitKind fork_point{most_wait_kinds - 1};

extern const std::array<Pattern, most_wait_kinds> patterns_by_id;
/// An id that no pattern has gives an empty row.
inline const Pattern& describe(WaitKind kind) { return patterns_by_id[index(kind)]; }

/// What a classic analysis lists as skipped.
inline constexpr std::string_view hidden_waits = "hidden-waits";

/// The patterns that one analysis looks for.
struct PatternMask {
  [[nodiscard]] bool finds(WaitKind kind) const {
    return kind == WaitKind::late_receiver ? has_late_receiver : !(is_classic && describe(kind).is_hidden());
  }
  [[nodiscard]] bool traces(WaitKind kind) const { return !is_classic || describe(kind).classic == Classic::traced; }

  bool is_classic;
  bool has_late_receiver;
};

/// The patterns that have a metric, in the order in which they are listed for people. No two of them overlap.
std::span<const Pattern> waiting_patterns();
/// The patterns that have delay metrics, by id.
std::span<const Pattern> traced_patterns();

}  // namespace scout
