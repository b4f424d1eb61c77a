#pragma once

#include "generator/simulator.hpp"

namespace scout::generator {

/// A random mix of everything that two-sided MPI offers.
void random_program(Simulator& simulator);

}  // namespace scout::generator
