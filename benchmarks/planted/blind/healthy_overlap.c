// Ranks:    2
// Kind:     none
#include "planted.h"

enum { HALO = 400 };
static double edge[HALO], ghost[HALO];

void read_input(void) {
  double parameters[16] = {0};
  if (rank == 0) WORK(6);
  MPI_Bcast(parameters, 16, MPI_DOUBLE, 0, WORLD);
}

void update_interior(void) { WORK(1.8 + 0.1 * noise()); }
void update_border(void) { WORK(0.3); }
void absorb_waves(void) { WORK(0.2); }

void advance(MPI_Request* halo) {
  MPI_Startall(2, halo);
  update_interior();
  MPI_Waitall(2, halo, MPI_STATUSES_IGNORE);
  update_border();
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  read_input();
  MPI_Request halo[2], reduction = MPI_REQUEST_NULL;
  MPI_Recv_init(ghost, HALO, MPI_DOUBLE, 1 - rank, 0, WORLD, &halo[0]);
  MPI_Send_init(edge, HALO, MPI_DOUBLE, 1 - rank, 0, WORLD, &halo[1]);
  double energy = 0;
  for (int step = 0; step < 290; step++) {
    // The energy is summed behind the step.
    if (step % 10 == 0) MPI_Iallreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, WORLD, &reduction);
    advance(halo);
    absorb_waves();
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&halo[0]);
  MPI_Request_free(&halo[1]);
  finish();
}
