// Ranks:    2
// Kind:     none
#include "planted.h"

enum { MODES = 32768 };
static double slab[MODES], pencil[MODES];

void transform_planes(void) { WORK(3 + 0.1 * noise()); }
void transform_lines(void) { WORK(1.5); }
void nonlinear_terms(void) { WORK(2.5); }
void transpose(double* from, double* to) {
  MPI_Alltoall(from, MODES / size, MPI_DOUBLE, to, MODES / size, MPI_DOUBLE, WORLD);
}

void to_physical(void) {
  transform_lines();
  transpose(pencil, slab);
  transform_planes();
}

void to_spectral(void) {
  transform_planes();
  transpose(slab, pencil);
  transform_lines();
}

void write_result(void) {
  MPI_File file;
  MPI_File_open(WORLD, "modes.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof pencil, pencil, MODES, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 58; step++) {
    to_physical();
    nonlinear_terms();
    to_spectral();
  }
  write_result();
  finish();
}
