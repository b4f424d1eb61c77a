// Fault:    The bunch circles the ring, and the rank whose arc it is in pushes most of the particles.
// Fix:      Share the particles evenly, wherever they are.
// Ranks:    2
// Kind:     moving_load
// Path:     /push_particles(/|$)
// Culprits:
#include "planted.h"

enum { GRID = 256, LEAVERS = 64, STEPS_PER_ARC = 7 };
static double charge[GRID], leaving[2 * LEAVERS], arriving[2 * LEAVERS];

void load_lattice(void) { WORK(20); }

void push_particles(int step) {
  const bool has_bunch = step / STEPS_PER_ARC % size == rank;
  WORK((fixed ? 1.6 : has_bunch ? 2.5 : 0.7) * (1 + 0.05 * noise()));
}

void migrate(void) { MPI_Alltoall(leaving, LEAVERS, MPI_DOUBLE, arriving, LEAVERS, MPI_DOUBLE, WORLD); }

void poisson(void) { WORK(1.1); }
void wake_fields(void) { WORK(0.4); }

void solve_fields(void) {
  MPI_Allreduce(MPI_IN_PLACE, charge, GRID, MPI_DOUBLE, MPI_SUM, WORLD);
  poisson();
  wake_fields();
}

void track(int steps) {
  for (int step = 0; step < steps; step++) {
    push_particles(step);
    migrate();
    solve_fields();
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  load_lattice();
  track(168);
  finish();
}
