// Fault:    Each rank writes its probes to its own file, one value at a time.
// Fix:      One write for all probes of a step.
// Ranks:    2
// Kind:     file_io
// Path:     /write_probes(/|$)
// Culprits:
#include "planted.h"

enum { probes = 2000 };
static double values[probes];

void advance(void) { WORK(12); }

void write_probes(MPI_File file, int block) {
  for (int i = 0; i < probes; i += block) MPI_File_write(file, &values[i], block, MPI_DOUBLE, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_File file;
  MPI_File_open(MPI_COMM_SELF, rank == 0 ? "probes.0" : "probes.1",
                MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  for (int step = 0; step < 50; step++) {
    advance();
    write_probes(file, fixed ? probes : 1);
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MIN, WORLD);
  }
  MPI_File_close(&file);
  finish();
}
