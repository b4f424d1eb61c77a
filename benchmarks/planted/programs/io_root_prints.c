// Fault:    In every step, rank 0 gathers the field and prints it for all, while the other rank waits.
// Fix:      Print it every 25th step.
// Ranks:    2
// Kind:     file_io
// Path:     /plot(/|$)
// Culprits: 0
#include "planted.h"

enum { cells = 20000 };
static double field[cells];

void advance(void) {
  WORK(10);
  for (int cell = 0; cell < cells; cell += 8) field[cell] = noise();
}

void plot(void) {
  static double whole[2 * cells];
  MPI_Gather(field, cells, MPI_DOUBLE, whole, cells, MPI_DOUBLE, 0, WORLD);
  if (rank > 0) return;
  FILE* file = fopen(own_file(), "w");
  for (int cell = 0; cell < 2 * cells; cell++) fprintf(file, "%d %.12e\n", cell, whole[cell]);
  fclose(file);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 50; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (!fixed || step % 25 == 0) plot();
  }
  unlink(own_file());
  finish();
}
