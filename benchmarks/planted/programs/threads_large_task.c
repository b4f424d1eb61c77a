// Fault:    One task has most of the work, so the other thread runs out of tasks.
// Fix:      Split that task too.
// Ranks:    0
// Threads:  2
// Kind:     late_threads
// Path:     \b(factorise|eliminate)\b
// Culprits:
#include "planted.h"

void eliminate(int columns) { WORK(0.01 * columns); }

void factorise(void) {
#pragma omp parallel
#pragma omp single
  {
    for (int part = 0; part < (fixed ? 20 : 1); part++) {
#pragma omp task
      eliminate(fixed ? 100 : 2000);
    }
    for (int front = 0; front < 4; front++) {
#pragma omp task
      eliminate(100);
    }
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    factorise();
  }
  finish();
}
