// Fault:    The position of each drifter is written with a call of its own.
// Fix:      Write all of a rank's positions with one call.
// Ranks:    2
// Kind:     file_io
// Path:     /write_tracks(/|$)
// Culprits:
#include "planted.h"

enum { DRIFTERS = 1200, AXES = 3 };
static double position[DRIFTERS][AXES];
static MPI_File tracks;

void write_records(int step, int first, int count) {
  const MPI_Offset record = ((MPI_Offset)step * size + rank) * DRIFTERS + first;
  MPI_File_write_at(tracks, record * (MPI_Offset)sizeof position[0], position[first], count * AXES, MPI_DOUBLE,
                    MPI_STATUS_IGNORE);
}

void write_tracks(int step) {
  const int count = fixed ? DRIFTERS : 1;
  for (int first = 0; first < DRIFTERS; first += count) write_records(step, first, count);
}

void solve_currents(void) {
  double residual = 1;
  WORK(8 + 0.2 * noise());
  MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, WORLD);
}

void move_drifters(void) {
  for (int drifter = 0; drifter < DRIFTERS; drifter++) {
    for (int axis = 0; axis < AXES; axis++) position[drifter][axis] += noise();
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_File_open(WORLD, "tracks.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &tracks);
  for (int step = 0; step < 65; step++) {
    solve_currents();
    move_drifters();
    write_tracks(step);
  }
  MPI_File_close(&tracks);
  finish();
}
