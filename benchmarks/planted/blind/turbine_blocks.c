// Fault:    Whole mesh blocks are dealt out by count, which leaves rank 1 with 61% of the cells.
// Fix:      Split the large blocks, so that each rank has the same number of cells.
// Ranks:    2
// Kind:     uneven_decomposition
// Path:
// Culprits: 1
#include "planted.h"

enum { FACES = 200 };
static double own_faces[FACES], other_faces[FACES];
static double cells;  // relative to the mean

double cost(double milliseconds) { return milliseconds * cells * (1 + 0.04 * noise()); }

double global_sum(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  return value;
}

void exchange_faces(void) {
  MPI_Sendrecv(own_faces, FACES, MPI_DOUBLE, 1 - rank, 0, other_faces, FACES, MPI_DOUBLE, 1 - rank, 0, WORLD,
               MPI_STATUS_IGNORE);
}

void read_mesh(void) { WORK(45); }
void gradients(void) { WORK(cost(3)); }
void limiter(void) { WORK(cost(1.5)); }
void inviscid_flux(void) { WORK(cost(5)); }
void viscous_flux(void) { WORK(cost(3.5)); }
void jacobian(void) { WORK(cost(4)); }
void precondition(void) { WORK(cost(0.9)); }
void multiply(void) { WORK(cost(0.6)); }
void turbulence(void) { WORK(cost(3)); }

void residual(void) {
  gradients();
  limiter();
  exchange_faces();
  inviscid_flux();
  viscous_flux();
}

void krylov_solve(void) {
  for (int iteration = 0; iteration < 6; iteration++) {
    precondition();
    exchange_faces();
    multiply();
    global_sum(1);
  }
}

void newton_step(void) {
  residual();
  jacobian();
  krylov_solve();
}

int main(int argc, char** argv) {
  start(argc, argv);
  cells = fixed ? 1 : rank == 1 ? 1.22 : 0.78;
  read_mesh();
  for (int step = 0; step < 18; step++) {
    newton_step();
    turbulence();
    global_sum(1);
  }
  finish();
}
