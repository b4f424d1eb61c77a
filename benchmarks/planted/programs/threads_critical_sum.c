// Fault:    Each element is added to the one matrix in a critical section, which takes most of its time.
// Fix:      Add to a matrix for each thread.
// Ranks:    0
// Threads:  2
// Kind:     waiting
// Path:     \bassemble\b
// Culprits:
#include "planted.h"

void integrate(void) { WORK(0.1); }
void add_to_matrix(void) { WORK(0.4); }

void assemble(void) {
#pragma omp parallel for
  for (int element = 0; element < 100; element++) {
    integrate();
    if (fixed) {
      add_to_matrix();
    } else {
#pragma omp critical
      add_to_matrix();
    }
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 25; step++) {
    assemble();
  }
  finish();
}
