// The stages that follow waits back to their causes.
#pragma once

#include "analyzer/detect/detect.hpp"

namespace scout {

struct CriticalStretch {
  Stretch rows;
  /// The point that it begins with, whose waiting is not on the path; `absent` at the start of the timeline.
  std::uint32_t point;
  bool has_last_call;  ///< whether the call of its end row is on the path too
};

/// Each thread's parts of the critical path, in order.
using CriticalPath = ByLocation<Slice<CriticalStretch>>;

struct TimeOnPath {
  PathId path;
  LocationId location;
  Ticks ticks;
};

CriticalPath follow_critical_path(const Context& context, const LocalTrace& trace, const Waits& waits);

/// Adds the critical path to the report, and sets each thread's activity against it.
void measure_impact(const Context& context, const LocalTrace& trace, const Waits& waits,
                    const CriticalPath& critical_path, LocalReport& report);

/// Charges each wait to the delays that caused it. The first worker gets the graph of causes.
std::vector<CauseLink> trace_back(const Context& context, LocalTrace trace, Waits waits, LocalReport& report);

}  // namespace scout
