#pragma once

#include "analyzer/local_trace.hpp"

namespace scout {

/// Charges the stretches of the critical path, and sets each thread's activity against them.
void measure_impact(const Context& context, Share& share);

}  // namespace scout
