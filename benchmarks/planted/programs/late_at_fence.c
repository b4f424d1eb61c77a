// Fault:    Rank 1 has most of the integrals. The ranks accumulate them with one-sided MPI.
// Fix:      Share the integrals evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /integrals$
// Culprits: 1
#include "planted.h"

static double block[256];

void integrals(void) { WORK(fixed ? 11 : rank == 1 ? 18 : 4); }
void diagonalise(void) { WORK(5); }

int main(int argc, char** argv) {
  start(argc, argv);
  double* matrix;
  MPI_Win window;
  MPI_Win_allocate(sizeof block, sizeof *block, MPI_INFO_NULL, WORLD, &matrix, &window);
  memset(matrix, 0, sizeof block);
  for (int cycle = 0; cycle < 40; cycle++) {
    MPI_Win_fence(0, window);
    integrals();
    MPI_Accumulate(block, 256, MPI_DOUBLE, 1 - rank, 0, 256, MPI_DOUBLE, MPI_SUM, window);
    MPI_Win_fence(0, window);
    diagonalise();
  }
  MPI_Win_free(&window);
  finish();
}
