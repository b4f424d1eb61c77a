// Fault:    A shock crosses from rank 0 to rank 1, and takes the refined cells with it.
// Fix:      Share the refined cells anew in each step.
// Ranks:    2
// Kind:     moving_load
// Path:     /refined_cells$
// Culprits:
#include <math.h>

#include "planted.h"

enum { steps = 60 };

void base_grid(void) { WORK(4); }
void refined_cells(double share) { WORK(14 * share); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < steps; step++) {
    const double crossed = 0.5 + 0.5 * tanh((step - 0.5 * steps) / 8);
    base_grid();
    refined_cells(fixed ? 0.5 : rank == 1 ? crossed : 1 - crossed);
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MIN, WORLD);
  }
  finish();
}
