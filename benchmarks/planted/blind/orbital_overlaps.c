// Fault:    Each element of the overlap matrix is summed in a reduction of its own.
// Fix:      Sum the whole matrix in one reduction.
// Ranks:    2
// Kind:     small_messages
// Path:     /overlap_matrix(/|$)
// Culprits:
#include "planted.h"

enum { BANDS = 24, WAVES = 512 };
static double orbital[BANDS][WAVES], overlap[BANDS][BANDS];

void sum_over_ranks(double* values, int count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

double dot(const double* a, const double* b) {
  double sum = 0;
  for (int wave = 0; wave < WAVES; wave++) sum += a[wave] * b[wave];
  return sum;
}

void overlap_matrix(void) {
  for (int i = 0; i < BANDS; i++) {
    for (int j = 0; j < BANDS; j++) {
      overlap[i][j] = dot(orbital[i], orbital[j]);
      if (!fixed) sum_over_ranks(&overlap[i][j], 1);
    }
  }
  if (fixed) sum_over_ranks(overlap[0], BANDS * BANDS);
}

void guess_orbitals(void) {
  for (int band = 0; band < BANDS; band++) {
    for (int wave = 0; wave < WAVES; wave++) orbital[band][wave] = noise();
  }
}

void apply_hamiltonian(void) { WORK(11 + 0.3 * noise()); }
void rotate_orbitals(void) { WORK(4); }

void orthonormalize(void) {
  overlap_matrix();
  rotate_orbitals();
}

void update_density(void) {
  double electrons = 1;
  WORK(4);
  sum_over_ranks(&electrons, 1);
}

int main(int argc, char** argv) {
  use_network();
  start(argc, argv);
  guess_orbitals();
  for (int iteration = 0; iteration < 27; iteration++) {
    apply_hamiltonian();
    orthonormalize();
    update_density();
  }
  finish();
}
