// Fault:    A barrier parts the fluid, mostly on rank 0, from the particles, mostly on rank 1.
// Fix:      Drop the barrier.
// Ranks:    2
// Kind:     needless_sync
// Path:     ^main/MPI_Barrier$
// Culprits:
#include "planted.h"

void fluid(void) { WORK(rank == 0 ? 10 : 3); }
void particles(void) { WORK(rank == 0 ? 3 : 10); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    fluid();
    if (!fixed) MPI_Barrier(WORLD);
    particles();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
