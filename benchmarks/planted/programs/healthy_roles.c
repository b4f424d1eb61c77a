// Fault:    None. One rank is the ocean and one the air. They run different functions, for equally long.
// Ranks:    2
// Kind:     none
#include "planted.h"

static double fluxes[400];

void currents(void) { WORK(9); }
void sea_ice(void) { WORK(3); }
void winds(void) { WORK(5); }
void clouds(void) { WORK(7); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 75; step++) {
    if (rank == 0) {
      currents();
      sea_ice();
    } else {
      winds();
      clouds();
    }
    MPI_Sendrecv_replace(fluxes, 400, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  }
  finish();
}
