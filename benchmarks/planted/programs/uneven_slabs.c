// Fault:    Rank 0 has 70 of the 100 planes. The ranks meet only in a neighbourhood collective.
// Fix:      50 planes each.
// Ranks:    2
// Kind:     uneven_decomposition
// Path:
// Culprits: 0
#include "planted.h"

static double faces[2][400], ghosts[2][400];
static int planes;

void collide(void) { WORK(0.08 * planes); }
void stream(void) { WORK(0.05 * planes); }
void moments(void) { WORK(0.03 * planes); }

int main(int argc, char** argv) {
  start(argc, argv);
  planes = fixed ? 50 : rank == 0 ? 70 : 30;
  MPI_Comm line;
  MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
  for (int step = 0; step < 80; step++) {
    collide();
    MPI_Neighbor_alltoall(faces, 400, MPI_DOUBLE, ghosts, 400, MPI_DOUBLE, line);
    stream();
    moments();
  }
  MPI_Comm_free(&line);
  finish();
}
