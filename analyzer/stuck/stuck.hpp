// Finds out whether a run that was cut short had come to a halt. Only then is the trace read for that, once more.
#pragma once

#include "analyzer/context.hpp"
#include "analyzer/local_trace.hpp"
#include "analyzer/match/match.hpp"
#include "scout/summary.hpp"

namespace scout {

/// The first worker gets it.
CutShort examine_end(const Context& context, const LocalTrace& trace, const Overview& overview, DefectLog& defects);

}  // namespace scout
