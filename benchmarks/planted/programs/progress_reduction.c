// Fault:    Rank 1 starts a large MPI_Iallreduce and computes. Rank 0 needs the sum at once.
// Fix:      Test the request during the work.
// Ranks:    2
// Kind:     no_progress
// Path:     /prepare_batch$
// Culprits: 1
#include "planted.h"

enum { count = 1 << 14 };
static double gradient[count], sum[count];

void back_propagate(void) { WORK(12); }
void update_weights(void) { WORK(5); }

void prepare_batch(MPI_Request* request) {
  for (int sample = 0, done = 0; sample < 100; sample++) {
    WORK(0.05);
    if (fixed && !done) MPI_Test(request, &done, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 40; step++) {
    MPI_Request request;
    back_propagate();
    MPI_Iallreduce(gradient, sum, count, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    if (rank == 1) prepare_batch(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0) update_weights();
    MPI_Bcast(&(double){0}, 1, MPI_DOUBLE, 0, WORLD);
  }
  finish();
}
