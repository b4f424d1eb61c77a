// Fault:    None. Thousands of small messages and harmless barriers, which cost little beside the work.
// Ranks:    2
// Kind:     none
#include "planted.h"

static double border[8];

void relax(void) { WORK(0.4); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 2200; step++) {
    relax();
    MPI_Sendrecv_replace(border, 8, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
  }
  finish();
}
