// Fault:    The whole opacity table is broadcast in every step, though only its first row changes.
// Fix:      Broadcast the table once, and after that only the first row.
// Ranks:    2
// Kind:     communication
// Path:     /share_opacities(/|$)
// Culprits:
#include "planted.h"

enum { TEMPERATURES = 2048, GROUPS = 1024 };
static double opacity[TEMPERATURES][GROUPS];

void broadcast(double* values, int count) { MPI_Bcast(values, count, MPI_DOUBLE, 0, WORLD); }

void share_opacities(int step) { broadcast(opacity[0], fixed && step > 0 ? GROUPS : TEMPERATURES * GROUPS); }

void tabulate(void) {
  for (int row = 0; row < TEMPERATURES; row++) {
    for (int group = 0; group < GROUPS; group++) opacity[row][group] = row + group;
  }
}

void hydrodynamics(void) { WORK(4 + 0.2 * noise()); }
void diffuse_groups(void) { WORK(6 + 0.2 * noise()); }

void radiation(int step) {
  share_opacities(step);
  diffuse_groups();
}

void total_energy(void) {
  double energy = 1;
  MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  if (rank == 0) tabulate();
  for (int step = 0; step < 42; step++) {
    hydrodynamics();
    radiation(step);
    total_energy();
  }
  finish();
}
