// Ranks:    2
// Kind:     none
#include "planted.h"

enum { LEVELS = 4, EDGE = 256 };
static double edge[EDGE], ghost[EDGE];

// Each level has a quarter of the points of the one above.
double points(int level) { return 1.0 / (1 << 2 * level); }

void exchange_edge(int level) {
  MPI_Sendrecv(edge, EDGE >> level, MPI_DOUBLE, 1 - rank, level, ghost, EDGE >> level, MPI_DOUBLE, 1 - rank, level,
               WORLD, MPI_STATUS_IGNORE);
}

void smooth(int level) {
  exchange_edge(level);
  WORK(points(level) * (4 + 0.15 * noise()));
}

void restrict_residual(int level) { WORK(1.5 * points(level)); }
void prolong(int level) { WORK(points(level)); }

void v_cycle(int level) {
  smooth(level);
  if (level == LEVELS - 1) return;
  restrict_residual(level);
  v_cycle(level + 1);
  prolong(level);
  smooth(level);
}

void build_levels(void) { WORK(40); }

int main(int argc, char** argv) {
  start(argc, argv);
  build_levels();
  for (int cycle = 0; cycle < 46; cycle++) {
    double norm = 1;
    v_cycle(0);
    MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
