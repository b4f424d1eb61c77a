// A start-up in which rank 0 is late, time steps in which rank 1 is, and a last output by rank 0.
//
// Usage: stages [switched]
#include <mpi.h>

#include "compute.h"

static int rank;

__attribute__((noinline)) void plan(void) { COMPUTE(rank == 0 ? 0.8 : 0, 0.5) }
__attribute__((noinline)) void relax(void) { COMPUTE(rank == 1 ? 0.02 : 0.002, 0.25) }
__attribute__((noinline)) void dump(void) { COMPUTE(rank == 0 ? 0.4 : 0, 0.125) }

__attribute__((noinline)) void step(void) {
  double sum = 1;
  relax();
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) MPI_Pcontrol(0);
  plan();
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1) MPI_Pcontrol(1);
  for (int i = 0; i < 20; ++i) step();
  if (argc > 1) MPI_Pcontrol(0);
  dump();
  MPI_Finalize();
  return 0;
}
