// Fault:    All wall cells lie on rank 0. The code is deeply nested, and calls MPI through wrappers.
// Fix:      Share the wall cells evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /wall_function$
// Culprits: 0
#include "planted.h"

static double border[512], ghost[512];
static MPI_Request requests[2];

void comm_post(void) {
  MPI_Irecv(ghost, 512, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[0]);
  MPI_Isend(border, 512, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[1]);
}
void comm_wait(void) { MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); }
void update_ghosts(void) {
  comm_post();
  comm_wait();
}

void gradients(void) { WORK(1.5); }
void fluxes(void) { WORK(2); }
void wall_function(void) { WORK(fixed ? 2 : rank == 0 ? 4 : 0); }
void inlet(void) { WORK(0.3); }

void boundaries(void) {
  inlet();
  wall_function();
}

void stage(void) {
  gradients();
  boundaries();
  fluxes();
  update_ghosts();
}

void runge_kutta(void) {
  for (int i = 0; i < 3; i++) stage();
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 40; step++) runge_kutta();
  finish();
}
