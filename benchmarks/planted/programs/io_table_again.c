// Fault:    In every step, each rank reads and parses the same table again.
// Fix:      Read it once.
// Ranks:    2
// Kind:     file_io
// Path:     /load_table(/|$)
// Culprits:
#include "planted.h"

enum { entries = 50000 };
static double table[entries];

void make_table(void) {
  FILE* file = fopen(own_file(), "w");
  for (int entry = 0; entry < entries; entry++) fprintf(file, "%.15e\n", noise());
  fclose(file);
}

void load_table(void) {
  FILE* file = fopen(own_file(), "r");
  char line[64];
  for (int entry = 0; entry < entries && fgets(line, sizeof line, file); entry++) table[entry] = strtod(line, NULL);
  fclose(file);
}

void react(void) { WORK(10); }

int main(int argc, char** argv) {
  start(argc, argv);
  make_table();
  for (int step = 0; step < 50; step++) {
    if (!fixed || step == 0) load_table();
    react();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
  unlink(own_file());
  finish();
}
