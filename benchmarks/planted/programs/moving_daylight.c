// Fault:    Only sunlit columns need the short-wave radiation, and the sun circles the globe three times.
// Fix:      Pair each column with its antipode.
// Ranks:    2
// Kind:     moving_load
// Path:     /short_wave$
// Culprits:
#include <math.h>

#include "planted.h"

void dynamics(void) { WORK(4 + 0.2 * noise()); }
void long_wave(void) { WORK(1.5); }
void short_wave(double sunlit) { WORK(8 * sunlit); }

void physics(int hour) {
  long_wave();
  short_wave(fixed ? 0.5 : 0.5 + 0.5 * sin(2 * M_PI * (hour / 24.0 + rank / 2.0)));
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int hour = 0; hour < 72; hour++) {
    double energy = 1;
    MPI_Request request;
    dynamics();
    physics(hour);
    MPI_Iallreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  finish();
}
