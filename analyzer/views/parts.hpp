// The parts of the views. Each works on one worker's ranks, without a word to the others.
#pragma once

#include "analyzer/views/views.hpp"
#include "analyzer/views/worst_waits.hpp"

namespace scout::views {

/// A part of the run.
struct Window {
  Ticks from = 0;
  Ticks to = 0;
};

inline Window whole_run(const Overview& overview) { return {overview.begin.value_or(0), overview.end.value_or(0)}; }

/// How many ranks go into one row of a view.
inline std::uint32_t ranks_each(const Context& context) {
  return ranks_per_row(context.definitions.system.processes.size(), Views::most_rows);
}

/// What the timeline shows.
struct Timelines {
  /// The critical path comes to a thread only when its wait has ended.
  [[nodiscard]] Window times_of(const Thread& thread, const CriticalStretch& part) const {
    const Ticks wait = part.point == absent ? 0 : Ticks{waits.points[thread.location][part.point].wait};
    return {thread.calls[part.rows.begin_row].enter + wait, thread.calls[part.rows.end_row].enter};
  }

  const LocalTrace& trace;
  const Waits& waits;
  const CriticalPath& critical_path;
};

MatrixRows<TimeBin> bin_timeline(const Context& context, const Timelines& timelines, const Overview& overview);

/// Whole ranks if the details can be complete, and otherwise the surroundings of `waits`.
DetailChoice choose_ranges(const Context& context, const LocalTrace& trace, Window run,
                           std::span<const WaitInstance> waits, bool is_complete);
void copy_messages(const Context& context, const LocalTrace& trace, const Matches& matches, DetailChoice& choice);
void copy_calls(const Definitions& definitions, const Timelines& timelines, DetailChoice& choice);

}  // namespace scout::views
