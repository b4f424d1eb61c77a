// Fault:    The sunlit columns lie on rank 0, which so has most of the shortwave radiation.
// Fix:      Deal the sunlit columns out evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /shortwave(/|$)
// Culprits: 0
#include "planted.h"

enum { HALO = 400 };
static double edge[HALO], ghost[HALO];

void update_halo(void) {
  MPI_Sendrecv(edge, HALO, MPI_DOUBLE, (rank + 1) % size, 0, ghost, HALO, MPI_DOUBLE, (rank + size - 1) % size, 0,
               WORLD, MPI_STATUS_IGNORE);
}

void advect(void) { WORK(1.2 + 0.05 * noise()); }
void pressure_gradient(void) { WORK(0.6); }

void dynamics(void) {
  for (int substep = 0; substep < 3; substep++) {
    update_halo();
    advect();
    pressure_gradient();
  }
}

void gas_optics(double sunlit) { WORK(6 * sunlit); }
void two_stream(double sunlit) { WORK(9 * sunlit); }

void shortwave(void) {
  const double sunlit = fixed ? 1 : rank == 0 ? 1.8 : 0.2;
  gas_optics(sunlit);
  two_stream(sunlit);
}

void longwave(void) { WORK(6); }

void radiation(void) {
  shortwave();
  longwave();
}

void convection(void) { WORK(1.5 + 0.2 * noise()); }
void boundary_layer(void) { WORK(1); }

void physics(int step) {
  convection();
  if (step % 4 == 0) radiation();
  boundary_layer();
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 44; step++) {
    dynamics();
    physics(step);
  }
  update_halo();
  finish();
}
