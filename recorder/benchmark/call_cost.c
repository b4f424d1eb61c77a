// Prints how long cheap MPI calls, parallel regions and file calls take from deep in a call stack. Run it with and
// without `scout run`: the difference is what recording a call costs.
#include <mpi.h>
#include <stdio.h>

enum { repeats = 500000, depth = 20 };

static void barrier(void) { MPI_Barrier(MPI_COMM_SELF); }

static void message(void) {
  int out = 0;
  int in = 0;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
  MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
  MPI_Waitall(2, requests, statuses);
}

static void idle_poll(void) {
  int found = 0;
  MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}

static volatile int frames_left;

static void region(void) {
#pragma omp parallel num_threads(2)
  __asm__ volatile("");
}

static FILE* file;
static void print(void) { fputs("1\n", file); }

__attribute__((noinline)) static void measure(int frames, const char* name, void (*step)(void), int calls) {
  if (frames > 0) {
    measure(frames - 1, name, step, calls);
    frames_left = frames;  // or the call would be a jump
    return;
  }
  const double start = MPI_Wtime();
  for (int i = 0; i < repeats; ++i) step();
  printf("%-26s %5.0f ns per call\n", name, 1e9 * (MPI_Wtime() - start) / repeats / calls);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  measure(depth, "Barrier", barrier, 1);
  measure(depth, "Irecv, Isend and Waitall", message, 3);
  measure(depth, "Iprobe that finds nothing", idle_poll, 1);
  measure(depth, "parallel region", region, 1);
  file = tmpfile();
  measure(depth, "fputs", print, 1);
  MPI_Finalize();
  return 0;
}
