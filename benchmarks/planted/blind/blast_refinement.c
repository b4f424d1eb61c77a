// Fault:    The refined patches follow the shock from rank 0 to rank 1, and are never redistributed.
// Fix:      Share the patches evenly at every regridding.
// Ranks:    2
// Kind:     moving_load
// Path:     /advance_patches(/|$)
// Culprits:
#include "planted.h"

enum { STEPS = 52, PATCHES = 20 };

// The shock crosses the boundary between the ranks in the middle of the run.
int local_patches(int step) {
  if (fixed) return PATCHES / 2;
  int crossed = 2 * (step - STEPS / 2) + PATCHES / 2;
  if (crossed < 1) crossed = 1;
  if (crossed > PATCHES - 1) crossed = PATCHES - 1;
  return rank == 1 ? crossed : PATCHES - crossed;
}

void advance_coarse(void) { WORK(3); }
void riemann_solve(void) { WORK(0.45 + 0.03 * noise()); }

void advance_patches(int patches) {
  for (int patch = 0; patch < patches; patch++) riemann_solve();
}

void reflux(void) {
  double own[128] = {0}, other[128];
  MPI_Request request;
  MPI_Irecv(other, 128, MPI_DOUBLE, 1 - rank, 0, WORLD, &request);
  MPI_Send(own, 128, MPI_DOUBLE, 1 - rank, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  WORK(0.5);
}

void regrid(int patches) {
  int counts[2];
  WORK(0.3);
  MPI_Allgather(&patches, 1, MPI_INT, counts, 1, MPI_INT, WORLD);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < STEPS; step++) {
    const int patches = local_patches(step);
    advance_coarse();
    advance_patches(patches);
    reflux();
    regrid(patches);
  }
  finish();
}
