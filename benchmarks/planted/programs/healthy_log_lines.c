// Fault:    None. Each rank flushes a line to its log in every step, and writes its field at the end.
// Ranks:    2
// Kind:     none
#include "planted.h"

static double field[100000];

void advance(void) { WORK(5); }

void log_step(FILE* file, int step) {
  fprintf(file, "step %d: residual %g\n", step, noise());
  fflush(file);
}

int main(int argc, char** argv) {
  start(argc, argv);
  FILE* file = fopen(own_file(), "w");
  for (int step = 0; step < 200; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    log_step(file, step);
  }
  fwrite(field, sizeof field, 1, file);
  fclose(file);
  unlink(own_file());
  finish();
}
