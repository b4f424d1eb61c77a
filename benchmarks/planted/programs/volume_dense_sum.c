// Fault:    The forces on all nodes are summed over the ranks, which share only a few nodes.
// Fix:      Sum those of the shared nodes.
// Ranks:    2
// Kind:     communication
// Path:     /sum_forces(/MPI_Allreduce)?$
// Culprits:
#include "planted.h"

enum { nodes = 1 << 21, shared_nodes = 1 << 11 };
static double forces[nodes], sums[nodes];

void element_forces(void) { WORK(5); }
void move_nodes(void) { WORK(1); }
void sum_forces(int count) { MPI_Allreduce(forces, sums, count, MPI_DOUBLE, MPI_SUM, WORLD); }

int main(int argc, char** argv) {
  start(argc, argv);
  memset(forces, 0, sizeof forces);
  for (int step = 0; step < 70; step++) {
    element_forces();
    sum_forces(fixed ? shared_nodes : nodes);
    move_nodes();
  }
  finish();
}
