// Fault:    Rank 1 has 85% of the points on every level of a recursive multigrid cycle.
// Fix:      Half of the points each.
// Ranks:    2
// Kind:     uneven_decomposition
// Path:
// Culprits: 1
#include "planted.h"

static double border[256];

void exchange(void) {
  MPI_Sendrecv_replace(border, 256, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

void relax(double points) { WORK(5 * points); }
void coarsen(double points) { WORK(3 * points); }
void prolong(double points) { WORK(3 * points); }

void cycle(int level, double points) {
  relax(points);
  exchange();
  if (level == 0) return;
  coarsen(points);
  cycle(level - 1, points / 4);
  prolong(points);
  relax(points);
  exchange();
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int i = 0; i < 50; i++) cycle(4, fixed ? 0.5 : rank == 1 ? 0.85 : 0.15);
  finish();
}
