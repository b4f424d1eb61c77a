// Fault:    Each rank counts its new nodes only when it has its predecessor's last number.
// Fix:      Count first, and find the offsets with MPI_Exscan.
// Ranks:    2
// Kind:     serial_chain
// Path:     /number_nodes(/|$)
// Culprits:
#include "planted.h"

void adapt_mesh(void) { WORK(12); }

long count_nodes(void) {
  WORK(5);
  return 1000;
}

void number_nodes(void) {
  long first = 0;
  if (fixed) {
    MPI_Exscan(&(long){count_nodes()}, &first, 1, MPI_LONG, MPI_SUM, WORLD);
    return;
  }
  if (rank > 0) MPI_Recv(&first, 1, MPI_LONG, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
  const long next = first + count_nodes();
  if (rank + 1 < size) MPI_Send(&next, 1, MPI_LONG, rank + 1, 0, WORLD);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 40; step++) {
    adapt_mesh();
    number_nodes();
    MPI_Bcast(&(long){0}, 1, MPI_LONG, size - 1, WORLD);
  }
  finish();
}
