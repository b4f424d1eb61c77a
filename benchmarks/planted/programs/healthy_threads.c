// Fault:    None. A loop of uneven rows has a dynamic schedule, and little lies between the loops.
// Ranks:    1
// Threads:  2
// Kind:     none
#include "planted.h"

void trace_row(int row) { WORK(0.05 * (1 + row % 7)); }

void render(void) {
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < 200; row++) trace_row(row);
}

void move_camera(void) { WORK(0.2); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    render();
    move_camera();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
