// Fault:    Each rank sweeps all its planes before it passes anything on.
// Fix:      Pass on each plane when it is done.
// Ranks:    2
// Kind:     serial_chain
// Path:     /sweep(/|$)
// Culprits:
#include "planted.h"

enum { planes = 20, edge = 16 };
static double flux[planes * edge];

void solve_planes(int count) { WORK(0.8 * count); }
void update_source(void) { WORK(4); }

void sweep(int block) {
  for (int plane = 0; plane < planes; plane += block) {
    if (rank > 0) MPI_Recv(flux, block * edge, MPI_DOUBLE, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    solve_planes(block);
    if (rank + 1 < size) MPI_Send(flux, block * edge, MPI_DOUBLE, rank + 1, 0, WORLD);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int iteration = 0; iteration < 25; iteration++) {
    update_source();
    sweep(fixed ? 1 : planes);
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  }
  finish();
}
