// trace.stat: the distribution and the worst instances of each pattern, in the format that Cube reads.
#pragma once

#include <span>
#include <string>

#include "scout/summary.hpp"

namespace scout {

std::string trace_stat(std::span<const PatternStatistics> patterns);

}  // namespace scout
