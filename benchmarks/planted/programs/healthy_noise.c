// Fault:    None. Every computation varies by up to 15%, at random, and each sum is needed.
// Ranks:    2
// Kind:     none
#include "planted.h"

void forces(void) { WORK(3 * (1 + 0.15 * noise())); }
void constraints(void) { WORK(1.5 * (1 + 0.15 * noise())); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 200; step++) {
    forces();
    constraints();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
