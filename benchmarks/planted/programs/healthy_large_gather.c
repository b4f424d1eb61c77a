// Fault:    None. The root collects 2 MB from each rank now and then, and hands out as much.
// Ranks:    2
// Kind:     none
#include "planted.h"

enum { count = 1 << 18 };
static double part[count], whole[2 * count];

void forecast(void) { WORK(30); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int cycle = 0; cycle < 30; cycle++) {
    MPI_Scatter(whole, count, MPI_DOUBLE, part, count, MPI_DOUBLE, 0, WORLD);
    forecast();
    MPI_Gather(part, count, MPI_DOUBLE, whole, count, MPI_DOUBLE, 0, WORLD);
  }
  finish();
}
