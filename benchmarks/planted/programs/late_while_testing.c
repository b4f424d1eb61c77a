// Fault:    Rank 1 traces most of the rays. Rank 0 spins on MPI_Test meanwhile.
// Fix:      Share the rays evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /trace_rays$
// Culprits: 1
#include "planted.h"

static double out[128], in[128];

void trace_rays(void) { WORK(fixed ? 10 : rank == 1 ? 17 : 3); }
void shade(void) { WORK(3); }

void spin_until(MPI_Request* request) {
  for (int done = 0; !done;) MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int frame = 0; frame < 45; frame++) {
    MPI_Request request;
    MPI_Irecv(in, 128, MPI_DOUBLE, 1 - rank, frame, WORLD, &request);
    trace_rays();
    MPI_Send(out, 128, MPI_DOUBLE, 1 - rank, frame, WORLD);
    spin_until(&request);
    shade();
  }
  finish();
}
