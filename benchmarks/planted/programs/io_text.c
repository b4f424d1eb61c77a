// Fault:    In every step, each rank prints its field as text.
// Fix:      Print it every 25th step.
// Ranks:    2
// Kind:     file_io
// Path:     /dump_field(/|$)
// Culprits:
#include "planted.h"

enum { cells = 50000 };
static double field[cells];

void advance(void) {
  WORK(10);
  for (int cell = 0; cell < cells; cell += 8) field[cell] = noise();
}

void dump_field(void) {
  FILE* file = fopen(own_file(), "w");
  for (int cell = 0; cell < cells; cell++) fprintf(file, "%d %.12e\n", cell, field[cell]);
  fclose(file);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 50; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (!fixed || step % 25 == 0) dump_field();
  }
  unlink(own_file());
  finish();
}
