// From the times in which single threads are in some code to those in which the run is.
#pragma once

#include "analyzer/comm/exchange.hpp"
#include "analyzer/focus/intervals.hpp"

namespace scout {

/// Takes the visits of each of this worker's threads that has any. All workers call it together, and get the same.
///
/// If all threads have as many visits, and their k-th ones overlap, these count from the last entry to the last exit.
/// That keeps the waiting for a thread that is slow in the code, but not for one that comes late to it. Other visits
/// count as long as any thread is in them.
Intervals common_intervals(Exchange& exchange, std::vector<std::vector<Interval>> visits);

}  // namespace scout
