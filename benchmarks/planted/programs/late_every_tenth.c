// Fault:    Every tenth step, rank 1 rebuilds the neighbour lists of all atoms.
// Fix:      Each rank rebuilds its own.
// Ranks:    2
// Kind:     late_ranks
// Path:     /rebuild_lists$
// Culprits: 1
#include "planted.h"

static double atoms[300];

void pair_forces(void) { WORK(4 + 0.1 * noise()); }
void bonds(void) { WORK(1); }
void rebuild_lists(void) { WORK(fixed ? 20 : rank == 1 ? 40 : 0); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 100; step++) {
    if (step % 10 == 0) rebuild_lists();
    MPI_Sendrecv_replace(atoms, 300, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    pair_forces();
    bonds();
  }
  finish();
}
