// Time outside MPI and OpenMP: on files, asleep, waiting for a thread, and behind a wrapper.
//
// Usage: outside WAY
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "compute.h"

enum { steps = 20, lines = 50000 };
static int rank = 0;
static volatile int calls = 0;  // keeps the calls from being jumps

__attribute__((noinline)) void small(void) { COMPUTE(0.005, 0.5) }
__attribute__((noinline)) void assemble(void) { COMPUTE(0.02, 0.25) }

__attribute__((noinline)) void meet(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  ++calls;
}

__attribute__((noinline)) void dump(int step) {
  char name[32];
  snprintf(name, sizeof name, "field%d.txt", step);
  FILE* file = fopen(name, "w");
  for (int i = 0; i < lines; ++i) fprintf(file, "%15.9f\n", i * 0.001);
  fclose(file);
}

__attribute__((noinline)) void copy(void) {
  static char block[1 << 16];
  const int from = open("field0.txt", O_RDONLY);
  const int to = open("copy.bin", O_WRONLY | O_CREAT, 0600);
  for (ssize_t size = 0; (size = read(from, block, sizeof block)) > 0 && write(to, block, (size_t)size) == size;)
    continue;
  close(from);
  close(to);
  ++calls;
}

static void* helper(void* unused) {
  assemble();
  ++calls;
  return unused;
}

__attribute__((noinline)) void late(const char* way, int step) {
  pthread_t thread;
  if (strcmp(way, "files") == 0) dump(step);
  if (strcmp(way, "sleep") == 0) usleep(20000);
  if (strcmp(way, "work") == 0) assemble();
  if (strcmp(way, "thread") == 0 && pthread_create(&thread, NULL, helper, NULL) == 0) pthread_join(thread, NULL);
  small();
  ++calls;
}

static int is_over = 0;

/// Like a library's pool of threads, it is there before MPI, and makes no call that is recorded.
static void* pool(void* unused) {
  while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) assemble();
  return unused;
}

__attribute__((noinline)) void spin(void) {
  for (const double end = seconds(CPU) + 0.1; seconds(CPU) < end;)
    for (int i = 0; i < 100; ++i) sched_yield();
}

static int beside_a_pool(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, pool, NULL) != 0) return 1;
  MPI_Init(NULL, NULL);
  for (int step = 0; step < 3 * steps; ++step) small();
  __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
  pthread_join(thread, NULL);
  spin();
  MPI_Finalize();
  return 0;
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "pool") == 0) return beside_a_pool();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < steps; ++step) {
    if (rank == 1) late(argv[1], step);
    meet();
  }
  if (rank == 1 && strcmp(argv[1], "files") == 0) copy();
  MPI_Finalize();
  return 0;
}
