// Fault:    In every step, rank 0 gathers the field, formats it as text and writes it.
// Fix:      Write every 25th step.
// Ranks:    2
// Kind:     file_io
// Path:     /write_snapshot(/|$)
// Culprits: 0
#include "planted.h"

enum { count = 400 };
static double field[count], whole[2 * count];
static char text[1 << 15];

void advance(void) { WORK(10); }
void format_text(void) { WORK(7); }

void write_snapshot(MPI_File file) {
  MPI_Gather(field, count, MPI_DOUBLE, whole, count, MPI_DOUBLE, 0, WORLD);
  if (rank > 0) return;
  format_text();
  MPI_File_write(file, text, sizeof text, MPI_CHAR, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_File file;
  MPI_File_open(WORLD, "snapshots", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  for (int step = 0; step < 50; step++) {
    advance();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MIN, WORLD);
    if (!fixed || step % 25 == 0) write_snapshot(file);
  }
  MPI_File_close(&file);
  finish();
}
