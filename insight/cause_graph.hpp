// Follows one cause through the summary graph of causes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "scout/summary.hpp"

namespace scout::insight {

struct Hop {
  WaitKind kind{};
  PathId path;
};

/// From the wait that a cause makes directly to the last one.
using Chain = std::vector<Hop>;

/// For each kind of waiting, the chain that carries most of the delay from work in `causes` to the call path where most
/// waiting of that kind ends up. Empty for the kinds that it does not reach.
std::array<Chain, most_wait_kinds> heaviest_chains(std::span<const CauseLink> links, std::span<const PathId> causes);

}  // namespace scout::insight
