// Fault:    None. The ranks test for the next panel between blocks of useful work.
// Ranks:    2
// Kind:     none
#include "planted.h"

static double out[4096], in[4096];

void update_block(void) { WORK(0.1); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    MPI_Request requests[2];
    MPI_Irecv(in, 4096, MPI_DOUBLE, 1 - rank, step, WORLD, &requests[0]);
    for (int block = 0, done = 0; block < 200; block++) {
      update_block();
      if (block == (rank == 0 ? 120 : 170)) MPI_Isend(out, 4096, MPI_DOUBLE, 1 - rank, step, WORLD, &requests[1]);
      if (!done) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  finish();
}
