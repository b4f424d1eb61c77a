// Fault:    Rank 1 leaves the loop when its own residual is small. Rank 0 waits for it in the next sum.
// Fix:      Decide by the global residual.
// Ranks:    2
// Kind:     stuck
// Path:     /(global_residual|gather_solution)(/MPI_\w+)?$
// Culprits: 0-1
#include "planted.h"

void relax(void) { WORK(20); }

double global_residual(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  return own;
}

void gather_solution(void) {
  double part = 0;
  MPI_Sendrecv_replace(&part, 1, MPI_DOUBLE, 1 - rank, 5, 1 - rank, 5, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (double own = rank == 0 ? 1 : 0.1, residual = 1; residual > 1e-4; own /= 2) {
    relax();
    const double global = global_residual(own);
    residual = fixed ? global : own;
  }
  gather_solution();
  finish();
}
