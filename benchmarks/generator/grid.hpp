// The ranks as a torus.
#pragma once

#include "generator/simulator.hpp"

namespace scout::generator {

/// The width of the squarest grid of all ranks.
std::uint32_t grid_width(const Simulator& simulator);

/// Each rank trades non-blocking messages with its neighbours, in a function named `exchange`.
void exchange_halos(Simulator& simulator);

}  // namespace scout::generator
