// Fault:    None. Two stages of equal cost, in a pipeline that stays full.
// Ranks:    2
// Kind:     none
#include "planted.h"

static char frame[1 << 14];

void decode(void) { WORK(4); }
void filter(void) { WORK(4); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int i = 0; i < 220; i++) {
    if (rank == 0) {
      decode();
      MPI_Ssend(frame, sizeof frame, MPI_BYTE, 1, 0, WORLD);
    } else {
      MPI_Recv(frame, sizeof frame, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
      filter();
    }
  }
  finish();
}
