// Ranks:    2
// Kind:     none
#include "planted.h"

enum { STARS = 1200 };
static double position[2 * STARS], velocity[STARS];

void place_stars(void) {
  for (int star = 0; star < STARS; star++) position[rank * STARS + star] = noise();
}

void share_positions(void) { MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, position, STARS, MPI_DOUBLE, WORLD); }

double acceleration(double here) {
  double sum = 0;
  for (int other = 0; other < 2 * STARS; other++) {
    const double distance = position[other] - here;
    sum += distance / (distance * distance + 0.01);
  }
  return sum;
}

void kick(double dt) {
  for (int star = 0; star < STARS; star++) velocity[star] += dt * acceleration(position[rank * STARS + star]);
}

void drift(double dt) {
  for (int star = 0; star < STARS; star++) position[rank * STARS + star] += dt * velocity[star];
}

int main(int argc, char** argv) {
  start(argc, argv);
  place_stars();
  for (int step = 0; step < 240; step++) {
    share_positions();
    kick(1e-4);
    drift(1e-4);
  }
  finish();
}
