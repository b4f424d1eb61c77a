// The correction of timestamps, for traces whose clocks drift.
#pragma once

#include "analyzer/match/match.hpp"
#include "analyzer/replay/replay.hpp"

namespace scout {

struct CorrectedClocks {
  ClockCorrection correction;
  Ticks largest_shift;  ///< on any worker
};

/// Clean traces have a few violations of microseconds, which the patterns clamp. Drifting clocks give far more.
bool needs_correction(TimeCorrection policy, const Overview& run);

/// How to move times so that nothing is received before it is sent.
CorrectedClocks correct_clocks(const Context& context, const LocalTrace& trace, const Matches& matches,
                               const ByRank<Threading>& threading, DefectLog& defects);

}  // namespace scout
