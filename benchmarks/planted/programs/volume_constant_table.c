// Fault:    A table of 16 MB that never changes is broadcast in each step.
// Fix:      Broadcast it once.
// Ranks:    2
// Kind:     communication
// Path:     /share_table(/MPI_Bcast)?$
// Culprits:
#include "planted.h"

enum { entries = 1 << 21 };
static double table[entries];

void look_up(void) { WORK(4); }
void transport(void) { WORK(3); }
void share_table(void) { MPI_Bcast(table, entries, MPI_DOUBLE, 0, WORLD); }

int main(int argc, char** argv) {
  start(argc, argv);
  memset(table, 0, sizeof table);
  for (int step = 0; step < 90; step++) {
    if (!fixed || step == 0) share_table();
    look_up();
    transport();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
