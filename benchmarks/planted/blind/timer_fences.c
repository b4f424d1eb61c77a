// Fault:    The timers put a barrier after each model, though the land and the sea balance each other over a step.
// Fix:      Read the clock without a barrier.
// Ranks:    2
// Kind:     needless_sync
// Path:     /timer_stop(/|$)
// Culprits:
#include "planted.h"

enum { LAND, SEA, AIR, TIMERS };
static double elapsed[TIMERS];

void timer_start(int timer) { elapsed[timer] -= now(); }

void timer_stop(int timer) {
  if (!fixed) MPI_Barrier(WORLD);
  elapsed[timer] += now();
}

// Each rank has as many surface cells as the other; they are either land or sea.
void land_model(double land_share) { WORK(6 * land_share + 0.1 * noise()); }
void sea_model(double land_share) { WORK(6 * (1 - land_share) + 0.1 * noise()); }
void air_model(void) { WORK(3); }

void couple(void) {
  double heat = 1;
  MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

void advance(double land_share) {
  timer_start(LAND);
  land_model(land_share);
  timer_stop(LAND);
  timer_start(SEA);
  sea_model(land_share);
  timer_stop(SEA);
  timer_start(AIR);
  air_model();
  timer_stop(AIR);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 58; step++) {
    advance(rank == 0 ? 0.75 : 0.25);
    couple();
  }
  finish();
}
