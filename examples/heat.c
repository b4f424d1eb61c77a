// A small MPI program to try scout on: heat that spreads along a rod, with a source in each cell.
//
// Usage: heat STEPS [PERCENT], where rank 1 does PERCENT more work in `react`.
// Build: mpicc -O2 -g -fno-inline -o heat heat.c
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { cells = 20000, iterations = 10 };
static double heat[cells + 2], next[cells + 2], source[cells + 2];

void react(int count) {
  for (int done = 0; done < count; ++done) {
    const int i = 1 + done % cells;
    double root = 1 + heat[i];
    for (int n = 0; n < iterations; ++n) root = 0.5 * (root + (1 + heat[i]) / root);
    source[i] = 1e-3 * root;
  }
}

void diffuse(void) {
  for (int sweep = 0; sweep < iterations; ++sweep) {
    for (int i = 1; i <= cells; ++i) next[i] = 0.25 * (heat[i - 1] + 2 * heat[i] + heat[i + 1]) + source[i];
    for (int i = 1; i <= cells; ++i) heat[i] = next[i];
  }
}

void exchange(int left, int right) {
  MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[cells + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&heat[cells], 1, MPI_DOUBLE, right, 0, &heat[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int extra = argc > 2 && rank == 1 ? atoi(argv[2]) : 0;
  for (int step = argc > 1 ? atoi(argv[1]) : 1000; step > 0; --step) {
    react(cells + cells / 100 * extra);
    diffuse();
    exchange((rank + size - 1) % size, (rank + 1) % size);
  }
  if (rank == 0) printf("temperature %g\n", heat[1]);
  MPI_Finalize();
  return 0;
}
