// Fault:    The root alone sorts the tracers, while the other rank is held in a large gather.
// Fix:      Each rank sorts its own.
// Ranks:    2
// Kind:     late_ranks
// Path:     /sort_tracers$
// Culprits: 0
#include "planted.h"

enum { count = 1 << 15 };
static double mine[count], all[2 * count];

void move_tracers(void) { WORK(10); }
void sort_tracers(void) { WORK(fixed ? 7 : rank == 0 ? 14 : 0); }
void collect(void) { MPI_Gather(mine, count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, WORLD); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 40; step++) {
    move_tracers();
    sort_tracers();
    collect();
  }
  finish();
}
