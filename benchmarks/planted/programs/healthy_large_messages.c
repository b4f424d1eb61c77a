// Fault:    None. The ranks swap 4 MB that they need, at the full speed of the memory.
// Ranks:    2
// Kind:     none
#include "planted.h"

enum { count = 1 << 19 };
static double out[count], in[count];

void transform(void) { WORK(20); }

void transpose(void) {
  MPI_Request requests[2];
  MPI_Irecv(in, count, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[0]);
  MPI_Isend(out, count, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  memset(out, 0, sizeof out);
  for (int step = 0; step < 45; step++) {
    transform();
    transpose();
  }
  finish();
}
