// Fault:    The launcher binds the rank to one core, on which its two threads take turns.
// Fix:      Do not bind it.
// Ranks:    1
// Threads:  2
// Options:  --bind-to core
// Instead:  --bind-to none
// Kind:     slow_ranks
// Path:
// Culprits: 0
#include "planted.h"

void advance(void) {
#pragma omp parallel
  CPU_WORK(50);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 10; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
