// Fault:    A barrier follows each of many independent tasks, whose lengths are random.
// Fix:      Drop the barrier.
// Ranks:    2
// Kind:     needless_sync
// Path:     /report_progress(/MPI_Barrier)?$
// Culprits:
#include "planted.h"

void simulate_history(void) { WORK(1.2 + 1.15 * noise()); }

void report_progress(void) {
  if (!fixed) MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int task = 0; task < 600; task++) {
    simulate_history();
    report_progress();
  }
  MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  finish();
}
