// Fault:    Each bin of a histogram has its own MPI_Allreduce.
// Fix:      One reduction of all bins.
// Ranks:    2
// Kind:     small_messages
// Path:     /sum_histogram(/MPI_Allreduce)?$
// Culprits:
#include "planted.h"

enum { bins = 500 };
static double histogram[bins];

void sample(void) { WORK(12); }

void sum_histogram(int block) {
  for (int bin = 0; bin < bins; bin += block)
    MPI_Allreduce(MPI_IN_PLACE, &histogram[bin], block, MPI_DOUBLE, MPI_SUM, WORLD);
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  for (int sweep = 0; sweep < 55; sweep++) {
    sample();
    sum_histogram(fixed ? bins : 1);
  }
  finish();
}
