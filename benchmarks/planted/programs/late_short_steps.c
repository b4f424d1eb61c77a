// Fault:    Rank 0 has most of the preconditioner's fill-in, in a solver whose steps take 0.3 ms.
// Fix:      Share the fill-in evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /precondition$
// Culprits: 0
#include "planted.h"

void multiply(void) { WORK(0.16); }
void precondition(void) { WORK(fixed ? 0.07 : rank == 0 ? 0.11 : 0.03); }
void add_scaled(void) { WORK(0.03); }

void dot(void) { MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD); }

void conjugate_gradients(void) {
  for (int iteration = 0; iteration < 3000; iteration++) {
    multiply();
    dot();
    add_scaled();
    precondition();
    dot();
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  conjugate_gradients();
  finish();
}
