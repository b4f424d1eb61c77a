// Fault:    Rank 0 builds the whole table of forces in each step, and broadcasts it.
// Fix:      Each rank builds half, and they gather the halves.
// Ranks:    2
// Kind:     late_ranks
// Path:     /tabulate$
// Culprits: 0
#include "planted.h"

static double table[2048];

void tabulate(int entries) { WORK(16.0 * entries / 2048); }
void integrate(void) { WORK(4); }

void update_table(void) {
  if (fixed) {
    tabulate(1024);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, table, 1024, MPI_DOUBLE, WORLD);
  } else {
    if (rank == 0) tabulate(2048);
    MPI_Bcast(table, 2048, MPI_DOUBLE, 0, WORLD);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    update_table();
    integrate();
  }
  finish();
}
