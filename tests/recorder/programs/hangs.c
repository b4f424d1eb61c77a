// Ways to hang, and some to only seem so. Each rank creates the file `ready.RANK` before it takes its way.
//
// Usage: hangs WAY [unsampled]
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "compute.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define LARGE (1 << 20)

static int rank, ranks, next, previous;
static int out[LARGE], in[LARGE];

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

void receives(void) {
  MPI_Recv(in, 1, MPI_INT, previous, 7, WORLD, IGNORE);
  MPI_Send(out, 1, MPI_INT, next, 7, WORLD);
}

void sends(void) {
  MPI_Send(out, LARGE, MPI_INT, next, 3, WORLD);
  MPI_Recv(in, LARGE, MPI_INT, previous, 3, WORLD, IGNORE);
}

void wrong_tag(void) {
  if (rank == 0) MPI_Recv(in, 1, MPI_INT, 1, 7, WORLD, IGNORE);
  if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 8, WORLD);
}

static MPI_Comm reversed;
static MPI_Win window;

/// On a loaded machine this takes long, so it comes before the ranks are ready.
static void set_up(const char* way) {
  if (strcmp(way, "wrong_communicator") == 0) MPI_Comm_split(WORLD, 0, -rank, &reversed);
  if (strcmp(way, "fence") != 0) return;
  MPI_Win_create(in, sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &window);
  MPI_Win_fence(0, window);
}

void wrong_communicator(void) {
  if (rank == 0) MPI_Sendrecv(out, 1, MPI_INT, 0, 1, in, 1, MPI_INT, 0, 2, reversed, IGNORE);
  if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 2, WORLD), MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
}

void missing_member(void) {
  if (rank != 1) MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

void mismatch(void) {
  if (rank == 2) MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
  if (rank != 2) MPI_Barrier(WORLD);
}

/// Of the requests of rank 0, only the one with tag 2 cannot complete, and the one with tag 9 is not waited for.
void waitall(void) {
  MPI_Request requests[4];
  if (rank == 0) {
    MPI_Irecv(&in[9], 1, MPI_INT, 2, 9, WORLD, &requests[3]);
    MPI_Isend(out, 1, MPI_INT, 2, 5, WORLD, &requests[0]);
    MPI_Irecv(&in[1], 1, MPI_INT, 2, 1, WORLD, &requests[1]);
    MPI_Irecv(&in[2], 1, MPI_INT, 1, 2, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  }
  if (rank == 2) MPI_Send(out, 1, MPI_INT, 0, 1, WORLD);
  MPI_Ibarrier(WORLD, requests);
  MPI_Wait(requests, IGNORE);
}

void polls(void) {
  MPI_Request request;
  if (rank == 0) MPI_Irecv(in, 1, MPI_INT, 1, 4, WORLD, &request);
  for (int done = rank; !done;) MPI_Test(&request, &done, IGNORE);
  for (int found = 0; !found; usleep(1000)) MPI_Iprobe(0, 5, WORLD, &found, IGNORE);
}

void fence(void) {
  if (rank == 0) MPI_Win_fence(0, window);
  if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 6, WORLD, IGNORE);
}

void iterate(void) { COMPUTE(1e9, 0.5) }

void endless(void) {
  if (rank == 1) iterate();
  MPI_Barrier(WORLD);
}

void asleep(void) {
  while (rank == 1) pause();
}

void all_asleep(void) {
  for (;;) pause();
}

void all_killed(void) { raise(SIGKILL); }

void dozing(void) {
  while (rank == 1) usleep(10000);
}

/// Rank 0 has nothing to do, and waits for all of the run.
void healthy(void) {
  while (rank > 0) {
    COMPUTE(0.005 * rank, 0.5)
    MPI_Sendrecv(out, 1, MPI_INT, 3 - rank, 0, in, 1, MPI_INT, 3 - rank, 0, WORLD, IGNORE);
  }
  MPI_Barrier(WORLD);
}

/// For longer than a launcher may outlive its ranks.
void linger(void) {
  for (int tenth = 0; tenth < 65; ++tenth) usleep(100000);
}

void crash(void) {
  if (rank == 1) raise(SIGSEGV);
  MPI_Barrier(WORLD);
}

/// Unseen for as long as a large core takes to dump.
void slow_crash(void) {
  signal(SIGSEGV, SIG_DFL);  // the handler of MPI would be seen to run
  poll(NULL, 0, 5000);
  raise(SIGSEGV);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/// Without samples, a rank that spins in MPI is seen no more than one that sleeps there.
static void take_the_signals_of_samples(void) {
  signal(SIGURG, SIG_IGN);
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) signal(number, SIG_IGN);
}

static void get_ready(void) {
  char name[32];
  snprintf(name, sizeof name, "ready.%d", rank);  // NOLINT(clang-analyzer-security.insecureAPI.*)
  fclose(fopen(name, "w"));
}

void without_mpi(void) {
  COMPUTE(0.25, 0.5)
  get_ready();
  all_asleep();
}

int main(int argc, char** argv) {
#define OFFER(way) \
  if (strcmp(argv[1], #way) == 0) way()
  OFFER(without_mpi);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  next = (rank + 1) % ranks;
  previous = (rank + ranks - 1) % ranks;
  set_up(argv[1]);
  if (argc > 2) take_the_signals_of_samples();
  get_ready();
  OFFER(receives);
  OFFER(sends);
  OFFER(wrong_tag);
  OFFER(wrong_communicator);
  OFFER(missing_member);
  OFFER(mismatch);
  OFFER(waitall);
  OFFER(polls);
  OFFER(fence);
  OFFER(endless);
  OFFER(asleep);
  OFFER(all_asleep);
  OFFER(all_killed);
  OFFER(dozing);
  OFFER(healthy);
  OFFER(linger);
  OFFER(crash);
  OFFER(slow_crash);
  MPI_Finalize();
  return 0;
}
