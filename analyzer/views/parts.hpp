// The parts of the views. Each works on one worker's ranks, without a word to the others.
#pragma once

#include "analyzer/views/device_chains.hpp"

namespace scout::views {

inline Interval whole_run(const Overview& overview) { return {overview.begin.value_or(0), overview.end.value_or(0)}; }

inline Track::State state_of(const PathInfo& path) {
  using enum Track::State;
  return path.is_mpi ? mpi : path.is_computation ? computing : path.path.valid() ? runtime : idle;
}

/// What the timeline shows.
struct Timelines {
  /// The critical path comes to a thread only when its wait has ended.
  [[nodiscard]] Ticks wait_before(const Thread& thread, const CriticalStretch& part) const {
    return part.point == absent ? 0 : devices.time_away(thread.location, waits.points[thread.location][part.point]);
  }
  static Ticks time_in_last_call(const Thread& thread, const CriticalStretch& part) {
    return part.has_last_call ? Ticks{thread.calls[part.rows.end_row].duration} : 0;
  }

  const LocalTrace& trace;
  const Waits& waits;
  const CriticalPath& critical_path;
  DeviceChains devices;
  ByLocation<std::vector<Track::Critical>> steps_on_streams = devices.steps(critical_path);
};

TimeBins bin_timeline(const Context& context, const Timelines& timelines, const Overview& overview);

/// The parts of the threads around some waits, as yet without messages.
std::vector<TrackPlan> plan_surroundings(const Context& context, const LocalTrace& trace,
                                         std::span<const SingleWait> waits);

/// Adds this worker's tracks and their call paths to the views.
void draw_tracks(const Context& context, const Timelines& timelines, std::span<const TrackPlan> plans, int time_shift,
                 Views& views);

}  // namespace scout::views
