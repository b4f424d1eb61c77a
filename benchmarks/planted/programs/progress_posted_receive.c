// Fault:    Rank 1 posts a large receive and computes. The sender is held until it is back in MPI.
// Fix:      Test the request during the work.
// Ranks:    2
// Kind:     no_progress
// Path:     /update_interior$
// Culprits: 1
#include "planted.h"

enum { count = 1 << 15 };
static double field[count];

void pack_field(void) { WORK(2); }
void update_surface(void) { WORK(10); }
void apply_field(void) { WORK(2); }

void update_interior(MPI_Request* request) {
  for (int row = 0, done = 0; row < 40; row++) {
    WORK(0.25);
    if (fixed && !done) MPI_Test(request, &done, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    if (rank == 0) {
      pack_field();
      MPI_Send(field, count, MPI_DOUBLE, 1, 0, WORLD);
      update_surface();
    } else {
      MPI_Request request;
      MPI_Irecv(field, count, MPI_DOUBLE, 0, 0, WORLD, &request);
      update_interior(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      apply_field();
    }
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
