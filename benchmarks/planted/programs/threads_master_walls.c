// Fault:    Within one long parallel region, the master alone sets the boundary values.
// Fix:      Share that loop.
// Ranks:    0
// Threads:  2
// Kind:     late_threads|serial_code
// Path:     \bset_walls\b
// Culprits:
#include "planted.h"

void set_walls(int walls) { WORK(1.5 * walls); }
void update(void) { WORK(8); }

int main(int argc, char** argv) {
  start(argc, argv);
#pragma omp parallel
  for (int step = 0; step < 50; step++) {
    if (fixed) {
      set_walls(4);
    } else {
#pragma omp master
      set_walls(8);
    }
#pragma omp barrier
    update();
#pragma omp barrier
  }
  finish();
}
