// What happens between MPI calls, on one rank.
//
// Usage: phases WAY
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "compute.h"

void steady(void) { COMPUTE(0.01, 0.5) }
void varying(int step) { COMPUTE(step % 4 == 0 ? 0.04 : 0, 0.25) }

/// Both functions take the same time in all.
void uneven(void) {
  for (int step = 0; step < 40; ++step) {
    steady();
    varying(step);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

static void probe(int times) {
  for (int found = 0; times > 0; --times) MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void switches(void) {
  MPI_Pcontrol(0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pcontrol(2);
  MPI_Pcontrol(-1, "a region of another tool");
  probe(100);
  MPI_Pcontrol(1);
  usleep(20000);
  MPI_Pcontrol(0);
  probe(100);
  MPI_Pcontrol(1);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (strcmp(argv[1], "uneven") == 0) uneven();
  if (strcmp(argv[1], "switches") == 0) switches();
  MPI_Finalize();
  return 0;
}
