// Fault:    A collective checkpoint of 16 MB is written after every step.
// Fix:      Write one, after the last step.
// Ranks:    2
// Kind:     file_io
// Path:     /checkpoint(/|$)
// Culprits:
#include "planted.h"

enum { count = 1 << 20, steps = 150 };
static double state[count];

void advance(void) { WORK(3.5); }

void checkpoint(MPI_File file) {
  MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof state, state, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_File file;
  MPI_File_open(WORLD, "state", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  for (int step = 1; step <= steps; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MIN, WORLD);
    if (!fixed || step == steps) checkpoint(file);
  }
  MPI_File_close(&file);
  finish();
}
