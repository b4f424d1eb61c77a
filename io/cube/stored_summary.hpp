// A report carries the summary of its analysis as attributes, so that it gives the same findings without its trace.
#pragma once

#include "scout/report.hpp"
#include "scout/summary.hpp"

namespace scout {

/// All but the statistics, which have a file of their own, and the lightest links of a large graph of causes.
void store_summary(const Summary& summary, Dimensions& dimensions);

/// Empty for a report from another tool. Throws an `Error` if an attribute is damaged.
Summary stored_summary(const Dimensions& dimensions);

}  // namespace scout
