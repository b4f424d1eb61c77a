// Fault:    The ligands are independent and take random times, but a barrier follows each to keep the log in order.
// Fix:      Remove the barrier.
// Ranks:    2
// Kind:     needless_sync
// Path:     /log_progress(/|$)
// Culprits:
#include "planted.h"

static int docked;

void prepare_receptor(void) { WORK(25); }
void search_poses(void) { WORK(0.9 + 0.85 * noise()); }

double score_pose(void) {
  WORK(0.15);
  return noise();
}

double dock(void) {
  search_poses();
  return score_pose();
}

void log_progress(void) {
  if (!fixed) MPI_Barrier(WORLD);
  docked++;
}

int main(int argc, char** argv) {
  start(argc, argv);
  prepare_receptor();
  double best = 0, overall;
  while (docked < 500) {
    const double score = dock();
    if (score < best) best = score;
    log_progress();
  }
  MPI_Reduce(&best, &overall, 1, MPI_DOUBLE, MPI_MIN, 0, WORLD);
  finish();
}
