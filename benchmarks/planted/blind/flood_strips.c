// Fault:    The strips are cut at a fixed latitude, which gives rank 0 three quarters of the rows.
// Fix:      Give each rank the same number of rows.
// Ranks:    2
// Kind:     uneven_decomposition
// Path:
// Culprits: 0
#include "planted.h"

enum { ROWS = 400, COLUMNS = 256 };
static double depth[ROWS + 2][COLUMNS], east[ROWS + 2][COLUMNS], north[ROWS + 2][COLUMNS];
static int rows;

void fill_basin(void) {
  for (int i = 0; i <= rows + 1; i++) {
    for (int j = 0; j < COLUMNS; j++) depth[i][j] = 2 + 0.1 * noise();
  }
}

void exchange_rows(void) {
  const int below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int above = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Irecv(depth[0], COLUMNS, MPI_DOUBLE, below, 0, WORLD, &requests[0]);
  MPI_Irecv(depth[rows + 1], COLUMNS, MPI_DOUBLE, above, 1, WORLD, &requests[1]);
  MPI_Isend(depth[rows], COLUMNS, MPI_DOUBLE, above, 0, WORLD, &requests[2]);
  MPI_Isend(depth[1], COLUMNS, MPI_DOUBLE, below, 1, WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

void east_fluxes(void) {
  for (int i = 1; i <= rows; i++) {
    for (int j = 0; j < COLUMNS - 1; j++)
      east[i][j] = (depth[i][j] - depth[i][j + 1]) / (depth[i][j] + depth[i][j + 1]);
  }
}

void north_fluxes(void) {
  for (int i = 0; i <= rows; i++) {
    for (int j = 0; j < COLUMNS; j++) north[i][j] = (depth[i][j] - depth[i + 1][j]) / (depth[i][j] + depth[i + 1][j]);
  }
}

void update_depth(void) {
  for (int i = 1; i <= rows; i++) {
    for (int j = 1; j < COLUMNS; j++)
      depth[i][j] += 0.1 * (east[i][j - 1] - east[i][j] + north[i - 1][j] - north[i][j]);
  }
}

void infiltrate(void) {
  for (int i = 1; i <= rows; i++) {
    for (int j = 0; j < COLUMNS; j++) depth[i][j] -= 1e-5 * depth[i][j] / (1 + depth[i][j]);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  rows = fixed ? ROWS / 2 : rank == 0 ? 3 * ROWS / 4 : ROWS / 4;
  fill_basin();
  for (int step = 0; step < 2300; step++) {
    exchange_rows();
    east_fluxes();
    north_fluxes();
    update_depth();
    infiltrate();
  }
  finish();
}
