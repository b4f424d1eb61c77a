// Tells the time steps of a run from a long start-up and a long ending.
#pragma once

#include "analyzer/match/match.hpp"

namespace scout {

/// None if the run is uniform. It looks at a bounded sample of the calls. The first worker gets the result.
std::optional<MainPart> find_main_part(const Context& context, const LocalTrace& trace, const Overview& overview);

}  // namespace scout
