// The stages that prepare the page's views of the trace. Each runs just before the tables that it reads are used up.
#pragma once

#include "analyzer/causes/causes.hpp"
#include "model/views.hpp"

namespace scout {

/// A part of one thread that the timeline shows call by call.
struct TrackPlan {
  struct Receive {
    Position position;
    Compact offset;  ///< the time of its record, from the Enter of its call
    Ref send;
  };

  LocationId location;
  Stretch rows;
  std::vector<Track::Send> sends = {};  ///< as yet without their bars
  std::vector<Receive> receives = {};
};

/// One worker's part of the views, as it grows from stage to stage.
struct Sketch {
  Views views;
  std::vector<TrackPlan> plans;  ///< by location, then time
  std::uint64_t calls = 0;       ///< of the drawn ranks on all workers, if the views are whole
};

/// Throws if the options name ranks that the run does not have.
void check_drawn_ranks(const Context& context);

/// Before the matching, which forgets sizes and tags. Decides whether the timeline can hold every call.
Sketch sketch_sends(const Context& context, const LocalTrace& trace, const ByRank<MpiRecords>& mpi);

/// Finds the worst waits. Unless the timeline holds every call, it gets their surroundings.
void sketch_waits(const Context& context, const LocalTrace& trace, const Matches& matches, const Waits& waits,
                  Sketch& sketch);

/// The first worker gets the views, as yet without the blame.
Views draw_views(const Context& context, const LocalTrace& trace, const Overview& overview, const Waits& waits,
                 const CriticalPath& critical_path, Sketch sketch);

/// The first worker gets the ranks with the largest delay costs.
std::vector<Blame> blame_ranks(const Context& context, const Values& values);

}  // namespace scout
