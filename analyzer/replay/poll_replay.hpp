// Joins polls that follow each other with no work in between into one call row. To the later stages, such a run is a
// single call that blocks until its last poll succeeds.
#pragma once

#include "analyzer/replay/replay_context.hpp"

namespace scout {

/// Its functions are for polls and for idle calls.
class PollReplay {
 public:
  explicit PollReplay(ReplayContext& context);

  /// `last_switch` is the time of the Enter or Leave before this one.
  void entered(Ticks now, Ticks last_switch, RegionKind kind);
  /// Returns the position of the run when it first has a probe, which belongs to the next receive.
  std::optional<Position> leaving(Ticks now, RegionKind kind);
  /// Ends the run, if there is one.
  void close();

 private:
  void add_time(LocalPath path, Ticks ticks);

  CallStack& stack_;
  ReplayColumns& columns_;
  Ticks longest_gap_;
  Ticks shortest_run_;

  bool is_open_ = false;
  bool is_awaited_ = false;  ///< whether it has a probe or has completed something, so that it may have waited
  Ticks begin_ = 0;
  Ticks last_ = 0;              ///< its last Enter or Leave
  Position positions_ = 0;      ///< of the thread at that time
  LocalPath poll_ = 0;          ///< its last poll
  Position position_ = absent;  ///< of its row. A run gets one only once it is long enough
  std::uint32_t row_ = 0;
  std::vector<std::pair<LocalPath, Ticks>> times_;
};

}  // namespace scout
