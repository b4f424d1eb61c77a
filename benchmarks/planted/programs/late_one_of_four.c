// Fault:    Four ranks sleep while a device works. Then rank 2 resolves the contacts of its partner, rank 3, too.
// Fix:      Ranks 2 and 3 resolve their own, while the devices of ranks 0 and 1 do so for them.
// Ranks:    4
// Cores:    2
// Kind:     late_ranks
// Path:     /resolve_contacts$
// Culprits: 2
#include "planted.h"

void await_device(int milliseconds) { usleep((useconds_t)milliseconds * 1000); }
void resolve_contacts(void) { WORK(fixed ? 30 : rank == 2 ? 60 : 0); }

int main(int argc, char** argv) {
  start(argc, argv);
  for (int step = 0; step < 10; step++) {
    await_device(30);
    if (rank < 2) {
      await_device(30);
    } else {
      resolve_contacts();
    }
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
