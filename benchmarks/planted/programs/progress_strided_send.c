// Fault:    Rank 0 starts to send a strided panel and computes. The panel leaves only when it waits.
// Fix:      Test the request during the work.
// Ranks:    2
// Kind:     no_progress
// Path:     /update_trailing$
// Culprits: 0
#include "planted.h"

enum { rows = 256, columns = 32 };
static double matrix[rows][2 * columns];
static MPI_Datatype panel;

void factor_panel(void) { WORK(6); }
void swap_rows(void) { WORK(7); }
void apply_panel(void) { WORK(7); }

void update_trailing(MPI_Request* request) {
  for (int block = 0, done = 0; block < 80; block++) {
    WORK(0.1);
    if (fixed && !done) MPI_Test(request, &done, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_Type_vector(rows, columns, 2 * columns, MPI_DOUBLE, &panel);
  MPI_Type_commit(&panel);
  for (int step = 0; step < 42; step++) {
    if (rank == 0) {
      MPI_Request request;
      factor_panel();
      MPI_Isend(matrix, 1, panel, 1, step, WORLD, &request);
      update_trailing(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      swap_rows();
      MPI_Recv(matrix, 1, panel, 0, step, WORLD, MPI_STATUS_IGNORE);
      apply_panel();
    }
    MPI_Bcast(&(int){0}, 1, MPI_INT, 1, WORLD);
  }
  MPI_Type_free(&panel);
  finish();
}
