// Fault:    Rank 0 has three quarters of the cells, in a solver with many small exchanges and sums.
// Fix:      Half of the cells each.
// Ranks:    2
// Kind:     uneven_decomposition
// Path:
// Culprits: 0
#include "planted.h"

static double border[1000], ghost[1000];
static double cells;

void update_interfaces(void) {
  MPI_Request requests[2];
  MPI_Irecv(ghost, 1000, MPI_DOUBLE, 1 - rank, 1, WORLD, &requests[0]);
  MPI_Isend(border, 1000, MPI_DOUBLE, 1 - rank, 1, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}
void global_sum(void) { MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD); }

void assemble(void) { WORK(3 * cells); }
void smooth(void) { WORK(0.3 * cells); }
void multiply(void) { WORK(0.2 * cells); }
void residual(void) { WORK(0.1 * cells); }
void turbulence(void) { WORK(4 * cells); }

void solve(int iterations) {
  assemble();
  for (int i = 0; i < iterations; i++) {
    smooth();
    update_interfaces();
    multiply();
    update_interfaces();
    residual();
    global_sum();
  }
}
void solve_velocity(void) { solve(6); }
void solve_pressure(void) { solve(20); }

int main(int argc, char** argv) {
  start(argc, argv);
  cells = fixed ? 0.5 : rank == 0 ? 0.75 : 0.25;
  for (int step = 0; step < 45; step++) {
    solve_velocity();
    solve_pressure();
    turbulence();
  }
  finish();
}
