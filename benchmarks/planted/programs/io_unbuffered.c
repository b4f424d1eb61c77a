// Fault:    Each particle is written with a system call of its own.
// Fix:      Write them all with one.
// Ranks:    2
// Kind:     file_io
// Path:     /log_particles(/|$)
// Culprits:
#include <fcntl.h>

#include "planted.h"

enum { particles = 15000 };
static double positions[particles][3];

void push(void) { WORK(10); }

void log_particles(int file) {
  const int at_once = fixed ? particles : 1;
  lseek(file, 0, SEEK_SET);
  for (int first = 0; first < particles; first += at_once) {
    if (write(file, positions[first], (size_t)at_once * sizeof positions[0]) < 0) exit(1);
  }
}

int main(int argc, char** argv) {
  start(argc, argv);
  const int file = open(own_file(), O_WRONLY | O_CREAT, 0666);
  for (int step = 0; step < 50; step++) {
    push();
    MPI_Allreduce(MPI_IN_PLACE, &(double){1}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    log_particles(file);
  }
  close(file);
  unlink(own_file());
  finish();
}
