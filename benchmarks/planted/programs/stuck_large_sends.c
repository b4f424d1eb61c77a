// Fault:    Both ranks send before they receive, which works until the messages outgrow MPI's buffers.
// Fix:      Post the receive first.
// Ranks:    2
// Kind:     stuck
// Path:     /trade(/MPI_Send)?$
// Culprits: 0-1
#include "planted.h"

enum { most = 1 << 20 };
static double out[most], in[most];

void grow(void) { WORK(30); }

void trade(int count) {
  MPI_Request request;
  if (fixed) MPI_Irecv(in, count, MPI_DOUBLE, 1 - rank, 3, WORLD, &request);
  MPI_Send(out, count, MPI_DOUBLE, 1 - rank, 3, WORLD);
  if (!fixed) MPI_Irecv(in, count, MPI_DOUBLE, 1 - rank, 3, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int count = 1; count <= most; count *= 4) {
    grow();
    trade(count);
  }
  finish();
}
