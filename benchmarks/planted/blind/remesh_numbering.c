// Fault:    Each rank waits for the last vertex number of the rank before it, and only then refines its own cells.
// Fix:      Refine at once, and find the first vertex numbers with a scan.
// Ranks:    2
// Kind:     serial_chain
// Path:     /refine_mesh(/|$)
// Culprits:
#include "planted.h"

void assemble(void) { WORK(14 + 0.4 * noise()); }
void smooth(void) { WORK(2); }
void estimate_error(void) { WORK(5); }

void solve(void) {
  for (int iteration = 0; iteration < 8; iteration++) {
    double norm = 1;
    smooth();
    MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
}

// Returns the number of new vertices.
long split_cells(void) {
  WORK(11);
  return 5000;
}

void refine_mesh(void) {
  long first = 0, next;
  if (fixed) {
    const long vertices = split_cells();
    MPI_Scan(&vertices, &next, 1, MPI_LONG, MPI_SUM, WORLD);
  } else {
    if (rank > 0) MPI_Recv(&first, 1, MPI_LONG, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    next = first + split_cells();
    if (rank < size - 1) MPI_Send(&next, 1, MPI_LONG, rank + 1, 0, WORLD);
  }
  // The last rank knows the total.
  MPI_Bcast(&next, 1, MPI_LONG, size - 1, WORLD);
}

void adapt(void) {
  estimate_error();
  refine_mesh();
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int cycle = 0; cycle < 12; cycle++) {
    assemble();
    solve();
    adapt();
  }
  finish();
}
