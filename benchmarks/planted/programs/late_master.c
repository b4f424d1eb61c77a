// Fault:    The master does its share of the tasks, and also checks every result.
// Fix:      Whoever does a task checks it.
// Ranks:    2
// Kind:     late_ranks
// Path:     /check_result$
// Culprits: 0
#include "planted.h"

enum { master, worker };

void run_task(void) { WORK(6 + noise()); }
void check_result(void) { WORK(4); }

void lead(void) {
  for (int task = 0; task < 65; task++) {
    double result;
    MPI_Send(&task, 1, MPI_INT, worker, 0, WORLD);
    run_task();
    check_result();
    MPI_Recv(&result, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (!fixed) check_result();
  }
  MPI_Send(&(int){-1}, 1, MPI_INT, worker, 0, WORLD);
}

void serve(void) {
  for (int task;;) {
    MPI_Recv(&task, 1, MPI_INT, master, 0, WORLD, MPI_STATUS_IGNORE);
    if (task < 0) return;
    run_task();
    if (fixed) check_result();
    MPI_Send(&(double){1}, 1, MPI_DOUBLE, master, 0, WORLD);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  if (rank == master) {
    lead();
  } else {
    serve();
  }
  finish();
}
