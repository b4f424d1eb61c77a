// Waits that no classic pattern finds, on 2 ranks. Rank 1 is late, and rank 0 prints for how long it waited.
//
// Usage: hidden WAY
#include <mpi.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank;
static int out[6], in[6];
static double arrival, worked;

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/// Rank 1 comes 0.3 s after rank 0, however late that is.
static void arrive(void) {
  if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 1, WORLD);
  if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, IGNORE), usleep(300000);
  arrival = seconds(CLOCK_MONOTONIC);
}

void neighbours(void) {
  MPI_Comm line, arrow;
  MPI_Request request;
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  MPI_Dist_graph_create_adjacent(WORLD, rank, (int[]){0}, (int[]){1}, 1 - rank, (int[]){1}, (int[]){1}, MPI_INFO_NULL,
                                 0, &arrow);
  MPI_Ineighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, arrow, &request);
  MPI_Wait(&request, IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  arrive();
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
  MPI_Comm_free(&line);
  MPI_Comm_free(&arrow);
}

static MPI_File open_file(MPI_Comm comm, const char* name) {
  MPI_File file;
  MPI_File_open(comm, name, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  return file;
}

void files(void) {
  MPI_File file;
  if (rank == 0) file = open_file(MPI_COMM_SELF, "own.tmp"), MPI_File_close(&file);
  arrive();
  file = open_file(WORLD, "shared.tmp");
  MPI_File_write_at_all(file, 12 * rank, out, 3, MPI_INT, IGNORE);
  MPI_File_sync(file);
  MPI_File_close(&file);
}

/// Between its tests, rank 0 takes this step.
static void await(void (*step)(void)) {
  MPI_Request request;
  if (rank == 0) MPI_Irecv(in, 1, MPI_INT, 1, 0, WORLD, &request);
  arrive();
  if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
  for (int done = rank; !done; step()) MPI_Test(&request, &done, IGNORE);
}  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)

static void nothing(void) {}

static void work(void) {
  const double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.003;
  while (seconds(CLOCK_THREAD_CPUTIME_ID) < end) continue;
}

/// This time is no waiting.
static void timed_work(void) {
  const double begin = seconds(CLOCK_MONOTONIC);
  work();
  worked += seconds(CLOCK_MONOTONIC) - begin;
}

static void work_then_sleep(void) { worked < 0.1 ? timed_work() : (void)usleep(2000); }
static void work_and_sleep(void) { timed_work(), usleep(10000); }
static void work_and_block(void) { timed_work(), poll(NULL, 0, 10); }

void spinning(void) { await(nothing); }
void working(void) { await(work); }
void both(void) { await(work_then_sleep); }
void napping(void) { await(work_and_sleep); }
void blocking(void) { await(work_and_block); }

void sleeping(void) {
  arrive();
  if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
  for (int found = rank; !found; usleep(2000)) MPI_Iprobe(1, 0, WORLD, &found, IGNORE);
  if (rank == 0) MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE);
}

/// The message comes after 0.05 s, and the second test after some work and 0.3 s of sleep.
void oversleeping(void) {
  MPI_Request request;
  int done = 0;
  if (rank == 1) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, IGNORE);
    usleep(50000);
    MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
    return;
  }
  MPI_Irecv(in, 1, MPI_INT, 1, 0, WORLD, &request);
  MPI_Send(NULL, 0, MPI_INT, 1, 1, WORLD);
  while (MPI_Test(&request, &done, IGNORE) == MPI_SUCCESS && !done) work(), usleep(300000);
}  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
#define OFFER(way) \
  if (strcmp(argv[1], #way) == 0) way()
  OFFER(neighbours);
  OFFER(files);
  OFFER(spinning);
  OFFER(working);
  OFFER(both);
  OFFER(napping);
  OFFER(blocking);
  OFFER(sleeping);
  OFFER(oversleeping);
  double last = 0;
  MPI_Reduce(&arrival, &last, 1, MPI_DOUBLE, MPI_MAX, 0, WORLD);
  if (rank == 0) printf("waited %f\n", last - arrival - worked);
  MPI_Finalize();
  return 0;
}
