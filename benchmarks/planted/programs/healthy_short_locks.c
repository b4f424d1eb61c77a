// Fault:    None. The threads often enter a critical section and take a lock, but only for a moment.
// Ranks:    0
// Threads:  2
// Kind:     none
#include <omp.h>

#include "planted.h"

static omp_lock_t lock;
static int hits, done;

void track(void) { WORK(0.2); }

void simulate(void) {
#pragma omp parallel for
  for (int particle = 0; particle < 1000; particle++) {
    track();
#pragma omp critical
    hits++;
    omp_set_lock(&lock);
    done++;
    omp_unset_lock(&lock);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  omp_init_lock(&lock);
  for (int step = 0; step < 10; step++) {
    simulate();
  }
  finish();
}
