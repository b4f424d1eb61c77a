// Fault:    The master aligns its own batch before it hands out the worker's, and then waits for the result.
// Fix:      Hand out the worker's batch first.
// Ranks:    2
// Kind:     serial_chain
// Path:     /(master|worker)(/|$)
// Culprits:
#include "planted.h"

enum { ROUNDS = 45, READS = 256, BATCH = 1, RESULT = 2 };
static int reads[READS], hits[READS];

void build_index(void) { WORK(60); }
void find_seeds(void) { WORK(2 + 0.1 * noise()); }
void extend_seeds(void) { WORK(5 + 0.3 * noise()); }

void align_batch(void) {
  find_seeds();
  extend_seeds();
}

void master(void) {
  for (int round = 0; round < ROUNDS; round++) {
    if (!fixed) align_batch();
    MPI_Send(reads, READS, MPI_INT, 1, BATCH, WORLD);
    if (fixed) align_batch();
    MPI_Recv(hits, READS, MPI_INT, MPI_ANY_SOURCE, RESULT, WORLD, MPI_STATUS_IGNORE);
  }
}

void worker(void) {
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Recv(reads, READS, MPI_INT, 0, BATCH, WORLD, MPI_STATUS_IGNORE);
    align_batch();
    MPI_Send(hits, READS, MPI_INT, 0, RESULT, WORLD);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  build_index();
  if (rank == 0) {
    master();
  } else {
    worker();
  }
  finish();
}
