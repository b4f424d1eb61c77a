// Fault:    A swarm changes sides every 15 steps. There are only halo exchanges.
// Fix:      Share the swarm anew when it moves.
// Ranks:    2
// Kind:     moving_load
// Path:     /move_swarm$
// Culprits:
#include "planted.h"

static double out[100], in[100];

void move_swarm(double share) { WORK(6 * share); }
void spread_scent(void) { WORK(2); }

void exchange(void) {
  MPI_Request request;
  MPI_Isend(out, 100, MPI_DOUBLE, 1 - rank, 0, WORLD, &request);
  MPI_Recv(in, 100, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 120; step++) {
    move_swarm(fixed ? 0.5 : step / 15 % 2 == rank ? 0.9 : 0.1);
    spread_scent();
    exchange();
  }
  finish();
}
