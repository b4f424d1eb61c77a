// Fault:    The neighbour lists are built by one thread, between the parallel loops.
// Fix:      Build them in a parallel loop too.
// Ranks:    1
// Threads:  2
// Kind:     serial_code
// Path:     \bbuild_lists\b
// Culprits:
#include "planted.h"

void list_neighbours(void) { WORK(0.25); }

void build_lists(void) {
  if (fixed) {
#pragma omp parallel for
    for (int cell = 0; cell < 40; cell++) list_neighbours();
  } else {
    for (int cell = 0; cell < 40; cell++) list_neighbours();
  }
}

void forces(void) {
#pragma omp parallel
  WORK(10);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 50; step++) {
    build_lists();
    forces();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
