// Ranks:    2
// Kind:     none
#include "planted.h"

enum { BLOCKS = 64, FACE = 128 };
static double flux[FACE];

int neighbour(int offset) { return rank + offset >= 0 && rank + offset < size ? rank + offset : MPI_PROC_NULL; }

void solve_block(void) { WORK(0.4 + 0.02 * noise()); }
void scattering_source(void) { WORK(12); }

// The blocks are small, so the pipeline fills at once.
void sweep(int direction) {
  for (int block = 0; block < BLOCKS; block++) {
    MPI_Recv(flux, FACE, MPI_DOUBLE, neighbour(-direction), 0, WORLD, MPI_STATUS_IGNORE);
    solve_block();
    MPI_Send(flux, FACE, MPI_DOUBLE, neighbour(direction), 0, WORLD);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int iteration = 0; iteration < 11; iteration++) {
    double change = 1;
    scattering_source();
    sweep(1);
    sweep(-1);
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  }
  finish();
}
