// Fault:    Four layers of a model run on four ranks, which sleep while a device works on one whole batch.
// Fix:      Split the batch in twelve, so that the layers overlap.
// Ranks:    4
// Cores:    2
// Kind:     serial_chain
// Path:     /forward(/|$)
// Culprits:
#include "planted.h"

enum { batch = 12, width = 32 };
static float activations[batch * width];

void await_device(int samples) { usleep((useconds_t)samples * 3000); }

void forward(int samples) {
  if (rank > 0) MPI_Recv(activations, samples * width, MPI_FLOAT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
  await_device(samples);
  if (rank + 1 < size) MPI_Send(activations, samples * width, MPI_FLOAT, rank + 1, 0, WORLD);
}

int main(int argc, char** argv) {
  start(argc, argv);
  const int samples = fixed ? 1 : batch;
  for (int step = 0; step < 6; step++) {
    await_device(6);
    for (int done = 0; done < batch; done += samples) forward(samples);
    MPI_Bcast(&(float){0}, 1, MPI_FLOAT, size - 1, WORLD);
  }
  finish();
}
