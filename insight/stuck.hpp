// The finding of a run that hung: the cycle of a deadlock, or the ranks that never came.
#pragma once

#include "insight/findings.hpp"
#include "model/definitions.hpp"
#include "model/last_state.hpp"
#include "model/samples.hpp"

namespace scout {

/// For the summary. It has no standstill if the run may have been going on when it was cut short.
CutShort explain_end(stuck::RunEnd run, const Definitions& definitions, const Dimensions& dimensions);

/// It comes before all others.
std::optional<Finding> stuck_finding(const Accounting& run);

/// Whether another finding only tells of calls that never returned, or of the place where the run hung.
bool is_about_the_end(const Finding& finding, const Accounting& run);

/// If that finding blames a rank that went on computing, names the function that it never left.
void name_endless_function(Finding& finding, const Dimensions& dimensions, const Samples& samples);

}  // namespace scout
