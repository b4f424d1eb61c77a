// Fault:    Each site of the boundary is sent in a message of its own.
// Fix:      Send the whole boundary in one message.
// Ranks:    2
// Kind:     small_messages
// Path:     /exchange_boundary(/|$)
// Culprits:
#include "planted.h"

enum { SITES = 400, DIRECTIONS = 5 };
static double boundary[SITES][DIRECTIONS], ghost[SITES][DIRECTIONS];
static MPI_Comm grid;

void shift(const double* from, double* to, int count) {
  int source, destination;
  MPI_Cart_shift(grid, 0, 1, &source, &destination);
  MPI_Sendrecv(from, count, MPI_DOUBLE, destination, 0, to, count, MPI_DOUBLE, source, 0, grid, MPI_STATUS_IGNORE);
}

void exchange_boundary(void) {
  if (fixed) {
    shift(boundary[0], ghost[0], SITES * DIRECTIONS);
    return;
  }
  for (int site = 0; site < SITES; site++) shift(boundary[site], ghost[site], DIRECTIONS);
}

void collide(void) { WORK(3 + 0.1 * noise()); }

void stream(void) {
  exchange_boundary();
  WORK(1.5);
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  const int periodic = 1;
  MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &grid);
  for (int step = 0; step < 80; step++) {
    collide();
    stream();
  }
  MPI_Comm_free(&grid);
  finish();
}
