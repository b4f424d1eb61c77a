// Fault:    Rank 0 refines the whole mesh before the first step, and scatters it.
// Fix:      Scatter the coarse mesh, and refine each part where it lies.
// Ranks:    2
// Kind:     late_ranks
// Path:     /refine_mesh$
// Culprits: 0
#include "planted.h"

static int mesh[2 * 4096], part[4096];

void refine_mesh(int parts) { WORK(250 * parts); }
void advance(void) { WORK(5); }

void set_up(void) {
  if (!fixed && rank == 0) refine_mesh(size);
  MPI_Scatter(mesh, 4096, MPI_INT, part, 4096, MPI_INT, 0, WORLD);
  if (fixed) refine_mesh(1);
}

int main(int argc, char** argv) {
  start(argc, argv);
  set_up();
  for (int step = 0; step < 80; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
