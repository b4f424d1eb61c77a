// Fault:    None. Four ranks sleep for equally long while their devices work.
// Ranks:    4
// Cores:    2
// Kind:     none
#include "planted.h"

static double border[64];

void await_device(void) { usleep(30000); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 30; step++) {
    await_device();
    MPI_Sendrecv_replace(border, 64, MPI_DOUBLE, (rank + 1) % size, 0, (rank + size - 1) % size, 0, WORLD,
                         MPI_STATUS_IGNORE);
  }
  finish();
}
