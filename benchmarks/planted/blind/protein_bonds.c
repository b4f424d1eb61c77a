// Fault:    The protein lies on rank 1 and the water on rank 0, so rank 1 has all the bonded forces.
// Fix:      Share the bonds evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /bonded_forces(/|$)
// Culprits: 1
#include "planted.h"

enum { GHOSTS = 300 };
static double outgoing[GHOSTS], incoming[GHOSTS];

void swap_ghosts(int tag) {
  MPI_Request requests[2];
  MPI_Irecv(incoming, GHOSTS, MPI_DOUBLE, (rank + size - 1) % size, tag, WORLD, &requests[0]);
  MPI_Isend(outgoing, GHOSTS, MPI_DOUBLE, (rank + 1) % size, tag, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

void send_positions(void) { swap_ghosts(1); }
void return_forces(void) { swap_ghosts(2); }

void read_topology(void) { WORK(30); }
void neighbour_lists(void) { WORK(2); }
void pair_forces(void) { WORK(1.1 + 0.05 * noise()); }
void bonded_forces(void) { WORK(fixed ? 0.35 : rank == 1 ? 0.7 : 0); }
void integrate(void) { WORK(0.2); }

void forces(void) {
  send_positions();
  pair_forces();
  bonded_forces();
  return_forces();
}

int main(int argc, char** argv) {
  start(argc, argv);
  read_topology();
  for (int step = 0; step < 310; step++) {
    if (step % 20 == 0) neighbour_lists();
    forces();
    integrate();
  }
  finish();
}
