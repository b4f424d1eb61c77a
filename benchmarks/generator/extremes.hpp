// Programs that each take one feature of MPI or OpenMP to an extreme.
#pragma once

#include "generator/simulator.hpp"

namespace scout::generator {

void many_to_one(Simulator& simulator);
void many_tags(Simulator& simulator);
void all_to_all(Simulator& simulator);
void many_communicators(Simulator& simulator);
void wildcards(Simulator& simulator);
void polling(Simulator& simulator);
void one_sided(Simulator& simulator);
void short_regions(Simulator& simulator);
void own_functions(Simulator& simulator);

}  // namespace scout::generator
