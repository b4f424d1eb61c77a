// Fault:    Two solvers of equal cost take turns: each waits for the other's newest result.
// Fix:      Couple them in parallel, on the results of the last step.
// Ranks:    2
// Kind:     serial_chain
// Path:     /receive_interface(/|$)
// Culprits:
#include "planted.h"

static double interface[300];

void fluid(void) { WORK(8); }
void structure(void) { WORK(8); }

void send_interface(void) { MPI_Send(interface, 300, MPI_DOUBLE, 1 - rank, 0, WORLD); }
void receive_interface(void) { MPI_Recv(interface, 300, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 55; step++) {
    if (rank == 0) {
      fluid();
      send_interface();
      receive_interface();
    } else if (fixed) {
      structure();
      receive_interface();
      send_interface();
    } else {
      receive_interface();
      structure();
      send_interface();
    }
  }
  finish();
}
