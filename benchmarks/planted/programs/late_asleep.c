// Fault:    Rank 1 sleeps while the device does the work of both ranks. A small function follows.
// Fix:      Give each rank a device.
// Ranks:    2
// Kind:     late_ranks
// Path:     /await_device(/|$)
// Culprits: 1
#include "planted.h"

void advance(void) { WORK(10); }
void await_device(void) { usleep(fixed ? 15000 : rank == 1 ? 30000 : 0); }
void unpack(void) { WORK(fixed ? 0.5 : rank == 1 ? 1 : 0); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 25; step++) {
    advance();
    await_device();
    unpack();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
