// Fault:    The innermost loop is the parallel one, so a team is started for every short row.
// Fix:      Make the loop over the rows parallel instead.
// Ranks:    0
// Threads:  2
// Kind:     thread_overhead
// Path:     \bsmooth\b
// Culprits:
#include "planted.h"

enum { rows = 2000, columns = 256 };
static double field[rows][columns];

void smooth(void) {
  if (fixed) {
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
      for (int column = 0; column < columns; column++) field[row][column] = 0.5 * field[row][column] + 1;
    }
    return;
  }
  for (int row = 0; row < rows; row++) {
#pragma omp parallel for
    for (int column = 0; column < columns; column++) field[row][column] = 0.5 * field[row][column] + 1;
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 400; step++) {
    smooth();
  }
  finish();
}
