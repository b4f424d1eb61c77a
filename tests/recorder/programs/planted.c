// Rank 1 computes longer than the others in `refine`, which calls no MPI, and they wait for it in `converge`.
// The ranks have little work in common: on a loaded machine, its uneven progress would be a second cause.
// Rank 0 prints how long it waited, by its own measurement.
//
// Usage: planted STEPS MICROSECONDS_PER_UNIT [anything, to end on SIGURG as PETSc does]
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "compute.h"

void smooth(double duration) { COMPUTE(duration, 0.5) }
void refine(double duration) { COMPUTE(duration, 0.25) }

/// Returns how much earlier than the last rank this one came.
double converge(void) {
  const double arrival = seconds(CLOCK_MONOTONIC);
  double last = 0;
  MPI_Allreduce(&arrival, &last, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return last - arrival;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc > 3) signal(SIGURG, _Exit);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double delay = 1e-6 * atof(argv[2]);
  double waited = 0;
  for (int step = atoi(argv[1]); step > 0; --step) {
    smooth(0.2 * delay);
    refine(rank == 1 ? 2 * delay : 0.1 * delay);
    waited += converge();
  }
  if (rank == 0) printf("waited %f\n", waited);
  MPI_Finalize();
  return 0;
}
