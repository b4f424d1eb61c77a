// Fault:    None. Even work, and one small collective write at the end.
// Ranks:    2
// Kind:     none
#include "planted.h"

static double state[1 << 14];

void advance(void) { WORK(9); }

void write_result(void) {
  MPI_File file;
  MPI_File_open(WORLD, "result", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof state, state, sizeof state, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 100; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MIN, WORLD);
  }
  write_result();
  finish();
}
