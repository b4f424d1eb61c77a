// Fault:    None. A recursion makes many small tasks, whose parents wait for them.
// Ranks:    0
// Threads:  2
// Kind:     none
#include "planted.h"

void sum_leaf(void) { WORK(0.2); }

void descend(int depth) {
  if (depth == 0) {
    sum_leaf();
    return;
  }
  for (int child = 0; child < 2; child++) {
#pragma omp task
    descend(depth - 1);
  }
#pragma omp taskwait
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 10; step++) {
#pragma omp parallel
#pragma omp single
    descend(10);
  }
  finish();
}
