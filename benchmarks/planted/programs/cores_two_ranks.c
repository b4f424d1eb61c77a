// Fault:    Both ranks are bound to the first core, and the second is idle.
// Fix:      Bind each to its own.
// Ranks:    2
// Options:  --cpu-set 0 --oversubscribe --bind-to core:overload-allowed
// Instead:  --bind-to core
// Kind:     slow_ranks
// Path:
// Culprits: 0-1
#include "planted.h"

void advance(void) { CPU_WORK(50); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 10; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
