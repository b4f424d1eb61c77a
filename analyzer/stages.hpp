// The stages of an analysis, in order. All workers run each of them together.
#pragma once

#include "analyzer/local_trace.hpp"
#include "analyzer/replay/clock_correction.hpp"

namespace scout {

/// By thread of a share. Empty for times as recorded.
using ClockCorrection = std::vector<Slice<CorrectionPoint>>;

/// Reads each location once, into a profile, a timeline and tables of records, all in terms of one call tree.
Share replay(const Context& context, ClockCorrection correction);

/// Starts the communication matrix.
void count_messages(const Context& context, Share& share);

/// Joins sends with receives, and the members of each collective.
void match(const Context& context, Share& share);

/// How to move times so that nothing is received before it is sent. Also returns the largest shift.
std::pair<ClockCorrection, Ticks> correct_clocks(const Context& context, Share& share);

/// The times behind the efficiencies. They take a replay on an ideal network, which may go on beside the later stages:
/// all workers call the result when they need it.
std::function<EfficiencyTimes()> measure_usage(const Context& context, Share& share);

/// Chooses the waits that the page shows closely, and keeps the messages around them.
void choose_details(const Context& context, Share& share);

/// Turns what was matched into wait states and points.
void detect(const Context& context, Share& share);

void follow_critical_path(const Context& context, Share& share);

/// The first worker gets the timeline and the matrix.
Views draw_pictures(const Context& context, Share& share);

/// Charges each wait to the delays that caused it, and frees the timelines. The first worker gets the graph of causes.
std::vector<CauseLink> charge_delays(const Context& context, Share& share);

}  // namespace scout
