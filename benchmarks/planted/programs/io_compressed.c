// Fault:    In every step, each rank compresses its field into a file. Hardly any of that time is in `write`.
// Fix:      Do so every 25th step.
// Ranks:    2
// Kind:     file_io
// Path:     /archive(/|$)
// Culprits:
#include <zlib.h>

#include "planted.h"

enum { cells = 100000 };
static double field[cells];

void advance(void) {
  WORK(10);
  for (int cell = 0; cell < cells; cell += 8) field[cell] = noise();
}

void archive(void) {
  gzFile file = gzopen(own_file(), "wb");
  gzwrite(file, field, sizeof field);
  gzclose(file);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 50; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    if (!fixed || step % 25 == 0) archive();
  }
  unlink(own_file());
  finish();
}
