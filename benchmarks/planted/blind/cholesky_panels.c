// Fault:    The owner of a strided panel starts its send, which then stalls while the owner updates its matrix.
// Fix:      Complete the send before the update.
// Ranks:    2
// Kind:     no_progress
// Path:     /(receive_panel|finish_send|start_send)(/|$)
// Culprits:
#include "planted.h"

enum { ROWS = 512, COLUMNS = 128, PANEL_WIDTH = 32 };
static double matrix[ROWS][COLUMNS];
static MPI_Datatype panel;
static MPI_Request sending = MPI_REQUEST_NULL;

void start_send(void) { MPI_Isend(matrix, 1, panel, 1 - rank, 0, WORLD, &sending); }
void finish_send(void) { MPI_Wait(&sending, MPI_STATUS_IGNORE); }

void receive_panel(int owner) {
  MPI_Request request;
  MPI_Irecv(matrix, 1, panel, owner, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void factor_diagonal(void) { WORK(7); }
void update_trailing(int column) { WORK(3.2 - 0.02 * column); }

void check_pivots(void) {
  int failed = 0;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, WORLD);
}

void factorize(void) {
  for (int column = 0; column < 56; column++) {
    const int owner = column % size;
    factor_diagonal();
    if (rank == owner) {
      start_send();
      if (fixed) finish_send();
    } else {
      receive_panel(owner);
    }
    update_trailing(column);
    finish_send();
    check_pivots();
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  MPI_Type_vector(ROWS, PANEL_WIDTH, COLUMNS, MPI_DOUBLE, &panel);
  MPI_Type_commit(&panel);
  factorize();
  MPI_Type_free(&panel);
  finish();
}
