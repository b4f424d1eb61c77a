// Fault:    The flame lies on rank 1, which so has most of the chemistry.
// Fix:      Share the reacting cells evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /chemistry$
// Culprits: 1
#include "planted.h"

void advect(void) { WORK(4); }
void diffuse(void) { WORK(3); }
void chemistry(void) { WORK(fixed ? 7 : rank == 1 ? 13 : 1); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 50; step++) {
    advect();
    chemistry();
    diffuse();
    double time_step = 1;
    MPI_Allreduce(MPI_IN_PLACE, &time_step, 1, MPI_DOUBLE, MPI_MIN, WORLD);
  }
  finish();
}
