// Fault:    A rank that waits for its halo tests the requests, and sleeps for 5 ms if they are not done.
// Fix:      Wait for the requests.
// Ranks:    2
// Kind:     slow_polling
// Path:     /MPI_Testall$
// Culprits:
#include <unistd.h>

#include "planted.h"

static double edge[64], halo[64];

void relax(void) { WORK(4); }

void exchange(void) {
  MPI_Request requests[2];
  MPI_Irecv(halo, 64, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[0]);
  MPI_Isend(edge, 64, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[1]);
  for (int done = fixed; !done;) {
    MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    if (!done) usleep(5000);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 120; step++) {
    relax();
    exchange();
  }
  finish();
}
