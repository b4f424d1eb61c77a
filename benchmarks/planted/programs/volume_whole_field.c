// Fault:    The ranks swap their whole fields, but read only one plane.
// Fix:      Swap that plane.
// Ranks:    2
// Kind:     communication
// Path:     /swap_fields(/MPI_Sendrecv)?$
// Culprits:
#include "planted.h"

enum { planes = 256, plane = 128 * 128 };
static double field[planes * plane], copy[planes * plane];

void stencil(void) { WORK(10); }

void swap_fields(int count) {
  MPI_Sendrecv(field, count, MPI_DOUBLE, 1 - rank, 0, copy, count, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  memset(field, 0, sizeof field);
  for (int step = 0; step < 50; step++) {
    stencil();
    swap_fields(fixed ? plane : planes * plane);
  }
  finish();
}
