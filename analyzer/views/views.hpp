// The parts of the pictures. Each works on one worker's ranks, without a word to the others.
#pragma once

#include "analyzer/local_trace.hpp"
#include "analyzer/views/worst_waits.hpp"

namespace scout::views {

/// A part of the run.
struct Window {
  Ticks from = 0;
  Ticks to = 0;
};

inline Window whole_run(const Share& share) {
  return {share.overview.begin.value_or(0), share.overview.end.value_or(0)};
}

/// The critical path comes to a thread only when its wait has ended.
inline Window times_of(const Thread& thread, const CriticalStretch& part) {
  const Ticks wait = part.point == absent ? 0 : Ticks{thread.points[part.point].wait};
  return {thread.calls[part.rows.begin_row].enter + wait, thread.calls[part.rows.end_row].enter};
}

MatrixRows<TimeBin> bin_timeline(const Context& context, const Share& share);

/// Fills in the share's strips: whole ranks if the details are complete, and otherwise the surroundings of `waits`.
void choose_ranges(const Context& context, Share& share, std::span<const WaitInstance> waits);
void copy_messages(const Context& context, Share& share);
void copy_calls(const Context& context, Share& share);

}  // namespace scout::views
