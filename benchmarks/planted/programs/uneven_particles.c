// Fault:    Rank 1 has 60% of the particles. The field solver is even, and all work is noisy.
// Fix:      Half of the particles each.
// Ranks:    2
// Kind:     uneven_decomposition
// Path:
// Culprits: 1
#include "planted.h"

static double leaving[2][200], coming[2][200];
static double particles;

double load(void) { return particles * (1 + 0.05 * noise()); }

void gather_fields(void) { WORK(7 * load()); }
void push(void) { WORK(9 * load()); }
void collide(void) { WORK(4 * load()); }
void deposit(void) { WORK(8 * load()); }
void solve_fields(void) { WORK(1.5); }

int main(int argc, char** argv) {
  start(argc, argv);
  particles = fixed ? 0.5 : rank == 1 ? 0.6 : 0.4;
  for (int step = 0; step < 50; step++) {
    gather_fields();
    push();
    MPI_Alltoall(leaving, 200, MPI_DOUBLE, coming, 200, MPI_DOUBLE, WORLD);
    collide();
    deposit();
    MPI_Allreduce(MPI_IN_PLACE, leaving, 400, MPI_DOUBLE, MPI_SUM, WORLD);
    solve_fields();
  }
  finish();
}
