// Fault:    One lock guards the whole table, although the threads fill different parts of it.
// Fix:      Give each part a lock.
// Ranks:    1
// Threads:  2
// Kind:     waiting
// Path:     \bfill_table\b
// Culprits:
#include <omp.h>

#include "planted.h"

static omp_lock_t locks[2];

void hash_reads(void) { WORK(0.3); }

void insert(omp_lock_t* lock) {
  omp_set_lock(lock);
  WORK(0.7);
  omp_unset_lock(lock);
}

void fill_table(void) {
#pragma omp parallel for
  for (int batch = 0; batch < 60; batch++) {
    hash_reads();
    insert(&locks[fixed ? batch / 30 : 0]);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  for (int part = 0; part < 2; part++) omp_init_lock(&locks[part]);
  for (int step = 0; step < 25; step++) {
    fill_table();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  finish();
}
