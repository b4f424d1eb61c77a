// What the planted programs share: the switch, the work loop and the stopwatch.
#pragma once

#ifndef WITHOUT_MPI
#include <mpi.h>
#endif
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

// The same in time on the CPU, which takes longer on a core that is shared.
#define CPU_WORK(milliseconds)                                                       \
  for (const double goal = cpu_time() + 1e-3 * (milliseconds); cpu_time() < goal;) { \
    for (volatile int spin = 0; spin < 50000; spin++) {                              \
    }                                                                                \
  }

static int rank, size = 1;
static bool fixed;
static double started;

static inline double seconds_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline double now(void) { return seconds_on(CLOCK_MONOTONIC); }
static inline double cpu_time(void) { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

static inline const char* own_file(void) {
  static char name[32];
  snprintf(name, sizeof name, "output.%d", rank);
  return name;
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
#ifndef WITHOUT_MPI
#ifdef _OPENMP
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
#else
  MPI_Init(&argc, &argv);
#endif
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
#endif
  started = now();
  srand48(7919L * (rank + 1));
}

// Each rank prints its own time, since a reduction would add a wait to the program.
static inline void finish(void) {
  const double seconds = now() - started;
#ifndef WITHOUT_MPI
  MPI_Finalize();
#endif
  printf("rank %d took %.6f s\n", rank, seconds);
}
