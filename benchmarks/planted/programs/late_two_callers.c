// Fault:    Rank 1 holds the overlap of two grids, and interpolates there in both halves of a step.
// Fix:      Share the overlap evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /interpolate$
// Culprits: 1
#include "planted.h"

void interpolate(void) { WORK(fixed ? 3 : rank == 1 ? 5.5 : 0.5); }
void momentum(void) { WORK(4); }
void poisson(void) { WORK(5); }

void reduce_norm(void) { MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_MAX, WORLD); }

void predictor(void) {
  momentum();
  interpolate();
  reduce_norm();
}

void corrector(void) {
  interpolate();
  poisson();
  reduce_norm();
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 45; step++) {
    predictor();
    corrector();
  }
  finish();
}
