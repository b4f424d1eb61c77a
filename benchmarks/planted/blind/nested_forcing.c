// Fault:    The outer grid starts a large send and computes without calling MPI, so the nest waits for its forcing.
// Fix:      Test the request between tiles.
// Ranks:    2
// Kind:     no_progress
// Path:     /(receive_forcing|outer_step)(/|$)
// Culprits:
#include "planted.h"

enum { FORCING = 32768, TILES = 40 };
static double forcing[FORCING];

void advance_tile(void) { WORK(0.2); }
void microphysics(void) { WORK(5 + 0.2 * noise()); }

void outer_step(void) {
  MPI_Request request;
  MPI_Isend(forcing, FORCING, MPI_DOUBLE, 1, 0, WORLD, &request);
  for (int tile = 0; tile < TILES; tile++) {
    int done;
    advance_tile();
    if (fixed) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void receive_forcing(void) { MPI_Recv(forcing, FORCING, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE); }

void nest_step(void) {
  receive_forcing();
  for (int tile = 0; tile < TILES; tile++) advance_tile();
}

void agree_time_step(void) {
  double dt = 1;
  MPI_Allreduce(MPI_IN_PLACE, &dt, 1, MPI_DOUBLE, MPI_MIN, WORLD);
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  for (int step = 0; step < 33; step++) {
    if (rank == 0) {
      outer_step();
    } else {
      nest_step();
    }
    microphysics();
    agree_time_step();
  }
  finish();
}
