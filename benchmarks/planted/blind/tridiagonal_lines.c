// Fault:    Each rank eliminates all of its lines before it passes any on, so the ranks solve in turn.
// Fix:      Pipeline the lines in small batches.
// Ranks:    2
// Kind:     serial_chain
// Path:     /(solve_lines|eliminate|substitute)(/|$)
// Culprits:
#include "planted.h"

enum { LINES = 240 };
static double carry[LINES];

int neighbour(int offset) { return rank + offset >= 0 && rank + offset < size ? rank + offset : MPI_PROC_NULL; }

void eliminate(int lines) {
  MPI_Recv(carry, lines, MPI_DOUBLE, neighbour(-1), 0, WORLD, MPI_STATUS_IGNORE);
  WORK(0.025 * lines);
  MPI_Send(carry, lines, MPI_DOUBLE, neighbour(1), 0, WORLD);
}

void substitute(int lines) {
  MPI_Recv(carry, lines, MPI_DOUBLE, neighbour(1), 1, WORLD, MPI_STATUS_IGNORE);
  WORK(0.015 * lines);
  MPI_Send(carry, lines, MPI_DOUBLE, neighbour(-1), 1, WORLD);
}

void solve_lines(void) {
  const int batch = fixed ? 10 : LINES;
  for (int line = 0; line < LINES; line += batch) eliminate(batch);
  for (int line = 0; line < LINES; line += batch) substitute(batch);
}

void explicit_terms(void) { WORK(6 + 0.2 * noise()); }

void check_residual(void) {
  double residual = 1;
  MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, WORLD);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 28; step++) {
    explicit_terms();
    solve_lines();
    check_residual();
  }
  finish();
}
