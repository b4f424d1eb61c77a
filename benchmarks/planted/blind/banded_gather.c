// Fault:    Every product gathers the whole vector, though the banded matrix needs only the neighbour's edge.
// Fix:      Exchange only the edge.
// Ranks:    2
// Kind:     communication
// Path:     /import_vector(/|$)
// Culprits:
#include "planted.h"

enum { ROWS = 400000, BAND = 500 };
static double vector[2 * ROWS];

void import_vector(void) {
  if (fixed) {
    double* lower = vector + ROWS - BAND;
    double* upper = vector + ROWS;
    MPI_Sendrecv(rank == 0 ? lower : upper, BAND, MPI_DOUBLE, 1 - rank, 0, rank == 0 ? upper : lower, BAND, MPI_DOUBLE,
                 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, vector, ROWS, MPI_DOUBLE, WORLD);
  }
}

void multiply(void) {
  import_vector();
  WORK(3);
}

void normalize(void) {
  double norm = 1;
  WORK(0.6);
  MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

void guess_vector(void) {
  for (int row = 0; row < ROWS; row++) vector[rank * ROWS + row] = noise();
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  guess_vector();
  for (int iteration = 0; iteration < 110; iteration++) {
    multiply();
    normalize();
  }
  finish();
}
