// The derived report, trace.cubex: one tree of metrics that splits the time by what it was spent on.
#pragma once

#include "scout/report.hpp"

namespace scout {

/// From an analysis report or a profile. Metrics that the hierarchy does not know, such as hardware counters, follow it
/// as they are. All derived metrics are exclusive of callees.
Report derive_hierarchy(Report report);

/// The `time` of a report that is derived already includes that of idle threads. This takes it out again.
void remove_idle_time(Report& report);

}  // namespace scout
