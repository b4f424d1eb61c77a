// Fault:    Each particle that leaves is a non-blocking message of its own.
// Fix:      One message for all of them.
// Ranks:    2
// Kind:     small_messages
// Path:     /migrate(/|$)
// Culprits:
#include "planted.h"

enum { leaving = 2000, values = 8 };
static double out[leaving][values], in[leaving][values];
static MPI_Request requests[2 * leaving];

void push(void) { WORK(5); }
void deposit(void) { WORK(3); }

void migrate(int block) {
  int count = 0;
  for (int i = 0; i < leaving; i += block) {
    MPI_Irecv(in[i], block * values, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[count++]);
    MPI_Isend(out[i], block * values, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[count++]);
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 70; step++) {
    push();
    migrate(fixed ? leaving : 1);
    deposit();
  }
  finish();
}
