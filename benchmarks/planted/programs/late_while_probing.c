// Fault:    Rank 0 expands most of the graph's frontier. Rank 1 probes and sleeps meanwhile.
// Fix:      Share the frontier evenly.
// Ranks:    2
// Kind:     late_ranks
// Path:     /expand_frontier$
// Culprits: 0
#include "planted.h"

static int found[256], visited[256];

void expand_frontier(void) { WORK(fixed ? 21 : rank == 0 ? 36 : 6); }
void mark_visited(void) { WORK(9); }

void await_message(void) {
  MPI_Status status;
  for (int has_come = 0;; usleep(100)) {
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &has_come, &status);
    if (has_come) break;
  }
  MPI_Recv(visited, 256, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int level = 0; level < 20; level++) {
    expand_frontier();
    MPI_Request request;
    MPI_Isend(found, 256, MPI_INT, 1 - rank, level, WORLD, &request);
    await_message();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    mark_visited();
  }
  finish();
}
