// Fault:    A loop over all pairs is split into halves, of which the first has three quarters of the pairs.
// Fix:      Deal the rows out one by one.
// Ranks:    0
// Threads:  2
// Kind:     late_threads
// Path:     \bpair_forces\b
// Culprits:
#include <omp.h>

#include "planted.h"

enum { rows = 100 };

void add_row(int row) { WORK(0.005 * (rows - row)); }

void pair_forces(void) {
  omp_set_schedule(omp_sched_static, fixed ? 1 : 0);
#pragma omp parallel for schedule(runtime)
  for (int row = 0; row < rows; row++) add_row(row);
}

void move(void) {
#pragma omp parallel
  WORK(3);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    pair_forces();
    move();
  }
  finish();
}
