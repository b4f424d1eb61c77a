// Fault:    Each rank pins itself to the first core of the node, as if it were the only one there.
// Fix:      Pin it to the core with its number.
// Ranks:    2
// Options:  --bind-to none
// Kind:     slow_ranks
// Path:
// Culprits: 0-1
#include <sched.h>

#include "planted.h"

void pin(int place) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  for (size_t core = 0; core < CPU_SETSIZE; core++) {
    if (CPU_ISSET(core, &cores) && place-- != 0) CPU_CLR(core, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

void advance(void) { CPU_WORK(60); }

int main(int argc, char** argv) {
  start(argc, argv);
  pin(fixed ? rank : 0);
  for (int step = 0; step < 8; step++) {
    advance();
    MPI_Barrier(WORLD);
  }
  finish();
}
