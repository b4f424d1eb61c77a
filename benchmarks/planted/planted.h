// What the planted programs share: the switch, the work loop and the stopwatch.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

// Computes for that many milliseconds. It is a macro, so that samples fall in the function that uses it.
#define WORK(milliseconds)                                                         \
  for (const double deadline = now() + 1e-3 * (milliseconds); now() < deadline;) { \
    for (volatile int spin = 0; spin < 2000; spin++) {                             \
    }                                                                              \
  }

static int rank, size;
static bool fixed;
static double started;

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// From -1 to 1. Each rank has a sequence of its own, which is the same in every run.
static inline double noise(void) { return 2 * drand48() - 1; }

// Has Open MPI or MPICH send over TCP, as between nodes. A small message in shared memory costs less than recording it.
static inline void use_network(void) {
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self,tcp", 0);
  setenv("OMPI_MCA_btl_tcp_if_include", "lo", 0);
  setenv("MPIR_CVAR_NOLOCAL", "1", 0);
}

static inline void start(int argc, char** argv) {
  if (argc != 2 || (strcmp(argv[1], "faulty") != 0 && strcmp(argv[1], "fixed") != 0)) {
    fprintf(stderr, "usage: %s faulty|fixed\n", argv[0]);
    exit(2);
  }
  fixed = strcmp(argv[1], "fixed") == 0;
  MPI_Init(&argc, &argv);
  started = now();
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  srand48(7919L * (rank + 1));
}

// Each rank prints its own time, since a reduction would add a wait to the program.
static inline void finish(void) {
  const double seconds = now() - started;
  MPI_Finalize();
  printf("rank %d took %.6f s\n", rank, seconds);
}
