// The parts of the detection. Each adds to the tally.
#pragma once

#include "analyzer/stages.hpp"

namespace scout {

/// Late senders, also in wrong order, late receivers and waits for non-blocking collectives.
void detect_pairwise(const Context& context, Share& share, const TracedProcess& process, const Thread& thread);

/// The points of forks and barriers, by thread and position. Also finds the master's serial stretches.
std::vector<Slice<SyncPoint>> detect_in_teams(Share& share, const TracedProcess& process, Column<Stretch>& stretches);

void detect_lock_contention(const Context& context, Share& share, const TracedProcess& process);

/// For all processes at once, since windows need an exchange of their own.
void detect_in_windows(const Context& context, Share& share);

}  // namespace scout
