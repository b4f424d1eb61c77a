// Fault:    The program's own timer has a barrier, after each of three uneven parts with an even sum.
// Fix:      Time without the barrier.
// Ranks:    2
// Kind:     needless_sync
// Path:     /read_timer(/MPI_Barrier)?$
// Culprits:
#include "planted.h"

static double coast[200], times[3];

double read_timer(void) {
  if (!fixed) MPI_Barrier(WORLD);
  return MPI_Wtime();
}

void ocean(void) { WORK(rank == 0 ? 8 : 4); }
void land(void) { WORK(rank == 0 ? 2 : 4.5); }
void ice(void) { WORK(rank == 0 ? 1 : 2.5); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int day = 0; day < 60; day++) {
    ocean();
    times[0] = read_timer();
    land();
    times[1] = read_timer();
    ice();
    times[2] = read_timer();
    MPI_Sendrecv_replace(coast, 200, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  }
  finish();
}
