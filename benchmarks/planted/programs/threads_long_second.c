// Fault:    The second thread has five times the work of the one that calls MPI, which then packs a halo.
// Fix:      Give both threads as many cells.
// Ranks:    1
// Threads:  2
// Kind:     late_threads
// Path:     \brelax\b
// Culprits:
#include <omp.h>

#include "planted.h"

static double halo[64];

void relax_cells(int cells) { WORK(0.004 * cells); }

void relax(void) {
#pragma omp parallel
  relax_cells(fixed ? 3000 : omp_get_thread_num() == 1 ? 5000 : 1000);
}

void pack_halo(void) { WORK(0.3); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 50; step++) {
    relax();
    pack_halo();
    MPI_Sendrecv_replace(halo, 64, MPI_DOUBLE, rank, 0, rank, 0, WORLD, MPI_STATUS_IGNORE);
  }
  finish();
}
