// Fault:    The halo is exchanged cell by cell.
// Fix:      One message for the whole halo.
// Ranks:    2
// Kind:     small_messages
// Path:     /exchange_halo(/MPI_Sendrecv)?$
// Culprits:
#include "planted.h"

enum { cells = 600, values = 5 };
static double border[cells][values], ghost[cells][values];

void stencil(void) { WORK(6); }

void exchange_halo(int block) {
  for (int cell = 0; cell < cells; cell += block) {
    MPI_Sendrecv(border[cell], block * values, MPI_DOUBLE, 1 - rank, 0, ghost[cell], block * values, MPI_DOUBLE,
                 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  for (int step = 0; step < 80; step++) {
    stencil();
    exchange_halo(fixed ? cells : 1);
  }
  finish();
}
