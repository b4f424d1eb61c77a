// Fault:    The whole wave field is written to the restart file after every step.
// Fix:      Write it every thirtieth step.
// Ranks:    2
// Kind:     file_io
// Path:     /write_restart(/|$)
// Culprits:
#include "planted.h"

enum { POINTS = 4000000, HALO = 500 };
static float field[POINTS], ghost[HALO];

void place_source(void) {
  for (int point = 0; point < POINTS; point++) field[point] = (float)point;
}

void update_stress(void) { WORK(4); }
void update_velocity(void) { WORK(3); }

void exchange_halo(void) {
  MPI_Sendrecv(field, HALO, MPI_FLOAT, 1 - rank, 0, ghost, HALO, MPI_FLOAT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

void write_restart(MPI_File file) {
  MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof field, field, POINTS, MPI_FLOAT, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_File file;
  MPI_File_open(WORLD, "restart.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  place_source();
  for (int step = 1; step <= 60; step++) {
    update_stress();
    exchange_halo();
    update_velocity();
    if (!fixed || step % 30 == 0) write_restart(file);
  }
  MPI_File_close(&file);
  finish();
}
