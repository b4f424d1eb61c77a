// Ranks:    2
// Kind:     none
#include "planted.h"

enum { INTERFACE = 300 };
static double own_side[INTERFACE], other_side[INTERFACE];

void converge(MPI_Comm solver) {
  double residual = 1;
  MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, solver);
}

void momentum(void) { WORK(6 + 0.3 * noise()); }
void pressure(void) { WORK(8 + 0.3 * noise()); }
void stiffness(void) { WORK(9.5 + 0.3 * noise()); }
void displace(void) { WORK(4.2); }

// The two solvers run different code, which takes about the same time.
void fluid_step(MPI_Comm solver) {
  momentum();
  pressure();
  converge(solver);
}

void structure_step(MPI_Comm solver) {
  stiffness();
  displace();
  converge(solver);
}

void swap_interface(void) {
  MPI_Sendrecv(own_side, INTERFACE, MPI_DOUBLE, 1 - rank, 0, other_side, INTERFACE, MPI_DOUBLE, 1 - rank, 0, WORLD,
               MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  const bool is_fluid = rank == 0;
  MPI_Comm solver;
  MPI_Comm_split(WORLD, is_fluid, rank, &solver);
  for (int step = 0; step < 50; step++) {
    if (is_fluid) {
      fluid_step(solver);
    } else {
      structure_step(solver);
    }
    swap_interface();
  }
  MPI_Comm_free(&solver);
  finish();
}
