// Fault:    Both ranks receive before they send.
// Fix:      One MPI_Sendrecv.
// Ranks:    2
// Kind:     stuck
// Path:     /swap_borders(/MPI_Recv)?$
// Culprits: 0-1
#include "planted.h"

static double border[64], ghost[64];

void relax(void) { WORK(20); }

void swap_borders(void) {
  const int other = 1 - rank;
  if (fixed) {
    MPI_Sendrecv(border, 64, MPI_DOUBLE, other, 7, ghost, 64, MPI_DOUBLE, other, 7, WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(ghost, 64, MPI_DOUBLE, other, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(border, 64, MPI_DOUBLE, other, 7, WORLD);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 15; step++) {
    relax();
    swap_borders();
  }
  finish();
}
