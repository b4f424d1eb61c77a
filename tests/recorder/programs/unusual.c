// Calls that few programs make, on 2 ranks. It prints the name of each way that this MPI has.
//
// Usage: unusual WAY
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define EXPECT(condition) ((condition) ? 0 : (printf("wrong: %s\n", #condition), MPI_Abort(WORLD, 1)))

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4
#else
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Bcast_init MPIX_Bcast_init
#endif

static int rank, other;
static int out[4], in[8];

/// Takes the first message of its channel without an ordinary completion.
void lose_receive(int way) {
  MPI_Request request;
  if (way == 0) {
    EXPECT(MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE) != MPI_SUCCESS);
    return;
  }
  MPI_Irecv(in, way < 3 ? 1 : 2, MPI_INT, way == 3 ? MPI_ANY_SOURCE : 1, 0, WORLD, &request);
  if (way == 1) EXPECT(MPI_Wait(&request, IGNORE) != MPI_SUCCESS);
  if (way == 2) EXPECT(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
  for (int done = way < 5; !done;) MPI_Request_get_status(request, &done, IGNORE);
  if (way == 6) MPI_Wait(&request, IGNORE);
  if (way >= 3 && way < 6) MPI_Request_free(&request);
  EXPECT(way < 3 || request == MPI_REQUEST_NULL);
}

void receives(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  for (int way = 0; way < 7; ++way) {
    MPI_Barrier(WORLD);
    if (rank == 0) {
      lose_receive(way);
      MPI_Recv(in + 4, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    } else {
      usleep(2000);
      MPI_Send(out, 2, MPI_INT, 0, 0, WORLD);
      usleep(50000);
      MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
    }
  }
}

void persistent(void) {
  MPI_Request requests[2];
  MPI_Allreduce_init(&rank, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Bcast_init(out, 4, MPI_INT, 0, WORLD, MPI_INFO_NULL, &requests[1]);
  for (int step = 0; step < 3; ++step) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(in[0] == 1);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

#if MPI_VERSION >= 4
void large(void) {
  const MPI_Count counts[2] = {1, 1};
  const MPI_Aint at[2] = {0, 1};
  if (rank == 0) MPI_Send_c(out, 3, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv_c(in, 8, MPI_INT, 0, 0, WORLD, IGNORE);
  MPI_Alltoallv_c(out, counts, at, MPI_INT, in, counts, at, MPI_INT, WORLD);
}
#endif

#ifdef HAS_MPI_4
void exchange(void) {
  MPI_Comm copy;
  MPI_Request request;
  MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &copy, &request);
  MPI_Wait(&request, IGNORE);
  MPI_Isendrecv(&rank, 1, MPI_INT, other, 5, in, 1, MPI_INT, other, 5, copy, &request);
  MPI_Wait(&request, IGNORE);
  EXPECT(in[0] == other);
}

void unknown(void) {
  MPI_Request request;
  if (rank == 0) MPI_Psend_init(out, 1, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Precv_init(in, 1, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  if (rank == 0) MPI_Pready(0, request);
  MPI_Wait(&request, IGNORE);
  MPI_Request_free(&request);
  if (rank == 0) puts("MPI_Pready,MPI_Precv_init,MPI_Psend_init");
}
#else
void unknown(void) {
  char port[MPI_MAX_PORT_NAME];
  MPI_Comm joined;
  if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
  MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
  (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &joined);
  MPI_Barrier(joined);
  MPI_Comm_disconnect(&joined);
  if (rank == 0) puts("MPI_Barrier,MPI_Comm_accept,MPI_Comm_connect");
}
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  other = 1 - rank;
#define OFFER(way) \
  if (strcmp(argv[1], #way) == 0 && (way(), rank == 0)) puts(#way)
  OFFER(receives);
  OFFER(persistent);
  OFFER(unknown);
#if MPI_VERSION >= 4
  OFFER(large);
#endif
#ifdef HAS_MPI_4
  OFFER(exchange);
#endif
  MPI_Finalize();
  return 0;
}
