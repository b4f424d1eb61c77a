// Makes every kind of MPI call that the recorder follows, on 3 ranks, and checks what they deliver.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define EXPECT(condition) ((condition) ? 0 : (printf("wrong: %s\n", #condition), MPI_Abort(WORLD, 1)))

enum { ranks = 3 };
static int rank, left, right;
static int out[16], in[16];

void blocking(MPI_Comm comm) {
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, right, 1, in, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
  EXPECT(in[0] == left && status.MPI_SOURCE == left && status.MPI_TAG == 1);
  MPI_Barrier(comm);
  MPI_Sendrecv_replace(in, 2, MPI_INT, left, 2, right, 2, comm, MPI_STATUS_IGNORE);
  EXPECT(in[0] == rank);
  if (rank == 0) MPI_Ssend(out, 3, MPI_INT, 1, 3, comm);
  if (rank == 1) MPI_Recv(in, 8, MPI_INT, MPI_ANY_SOURCE, 3, comm, MPI_STATUS_IGNORE);
}

void to_nobody(void) {
  MPI_Request requests[2];
  MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
  MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Irecv(in, 1, MPI_INT, left, 99, WORLD, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

void with_requests(void) {
  for (int way = 0; way < 8; ++way) {
    MPI_Request requests[6];
    int indices[6];
    for (int i = 0; i < 3; ++i) MPI_Irecv(&in[i], 1, MPI_INT, MPI_ANY_SOURCE, 10 + way, WORLD, &requests[i]);
    for (int i = 3; i < 6; ++i) MPI_Isend(&rank, 1, MPI_INT, right, 10 + way, WORLD, &requests[i]);
    for (int done = 0; done < 6;) {
      int now = 1;
      if (way == 0) MPI_Wait(&requests[done], MPI_STATUS_IGNORE);
      if (way == 1) MPI_Test(&requests[done], &now, MPI_STATUS_IGNORE);
      if (way == 2) MPI_Waitany(6, requests, indices, MPI_STATUS_IGNORE);
      if (way == 3) MPI_Testany(6, requests, indices, &now, MPI_STATUS_IGNORE);
      if (way == 4) MPI_Waitsome(6, requests, &now, indices, MPI_STATUSES_IGNORE);
      if (way == 5) MPI_Testsome(6, requests, &now, indices, MPI_STATUSES_IGNORE);
      if (way == 6) MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
      if (way == 7) MPI_Testall(6, requests, &now, MPI_STATUSES_IGNORE);
      done += way < 6 ? now : 6 * now;
    }
    EXPECT(in[2] == left);
  }
}

void persistent(void) {
  MPI_Request requests[2];
  MPI_Recv_init(in, 2, MPI_INT, left, 20, WORLD, &requests[0]);
  MPI_Send_init(out, 2, MPI_INT, right, 20, WORLD, &requests[1]);
  for (int i = 0; i < 4; ++i) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

void probes(void) {
  MPI_Request requests[4];
  MPI_Message message;
  for (int i = 0; i < 3; ++i) MPI_Isend(out, 1, MPI_INT, right, 30, WORLD, &requests[i]);
  MPI_Probe(left, 30, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(in, 1, MPI_INT, left, 30, WORLD, MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_ANY_SOURCE, 30, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Improbe(left, 30, WORLD, &found, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, 1, MPI_INT, &message, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/// Arguments that MPI ignores on a rank are invalid there.
void rooted(void) {
  const int counts[ranks] = {1, 2, 3}, at[ranks] = {0, 1, 3};
  const int is_root = rank == 1;
  MPI_Datatype at_root = is_root ? MPI_INT : MPI_DATATYPE_NULL, at_others = is_root ? MPI_DATATYPE_NULL : MPI_INT;
  MPI_Bcast(in, 2, MPI_INT, 1, WORLD);
  MPI_Gatherv(is_root ? MPI_IN_PLACE : out, rank + 1, at_others, in, is_root ? counts : NULL, at, at_root, 1, WORLD);
  MPI_Scatter(out, 1, at_root, is_root ? MPI_IN_PLACE : in, 1, at_others, 1, WORLD);
}

void among_all(void) {
  const int counts[ranks] = {1, 1, 1}, at[ranks] = {0, 4, 8};
  const MPI_Datatype types[ranks] = {MPI_INT, MPI_INT, MPI_INT};
  MPI_Request requests[2];
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
  MPI_Alltoallw(out, counts, at, types, in, counts, at, types, WORLD);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Scan(&rank, in, 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Iallreduce(&rank, in, 1, MPI_INT, MPI_SUM, WORLD, &requests[0]);
  MPI_Ibarrier(WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  EXPECT(in[0] == 3);
}

void communicators(void) {
  MPI_Comm copy, half, bridge, merged, pair;
  MPI_Request request;
  MPI_Comm_idup(WORLD, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  blocking(copy);
  MPI_Comm_split(copy, rank % 2, -rank, &half);  // ranks 2 and 0; rank 1
  MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_MAX, half);
  MPI_Intercomm_create(half, 0, WORLD, rank == 1 ? 2 : 1, 40, &bridge);
  if (rank == 1) MPI_Send(out, 1, MPI_INT, 1, 41, bridge);
  if (rank == 0) MPI_Recv(in, 1, MPI_INT, 0, 41, bridge, MPI_STATUS_IGNORE);
  MPI_Bcast(in, 1, MPI_INT, rank == 2 ? MPI_ROOT : rank == 0 ? MPI_PROC_NULL : 0, bridge);
  MPI_Intercomm_merge(bridge, rank % 2, &merged);
  MPI_Barrier(merged);
  // Rank 0 makes one communicator with each of the others.
  MPI_Group all, group;
  MPI_Comm_group(WORLD, &all);
  for (int other = 1; other < ranks; ++other) {
    if (rank != 0 && rank != other) continue;
    MPI_Group_incl(all, 2, (int[]){0, other}, &group);
    MPI_Comm_create_group(WORLD, group, 42, &pair);
    MPI_Barrier(pair);
    MPI_Comm_free(&pair);
  }
  MPI_Barrier(MPI_COMM_SELF);
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&copy);
}

void one_sided(void) {
  int* memory;
  MPI_Win win;
  MPI_Group all, from, to;
  MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &win);
  MPI_Win_fence(0, win);
  MPI_Put(&rank, 1, MPI_INT, right, 0, 1, MPI_INT, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  EXPECT(memory[0] == left);
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, &left, &from);
  MPI_Group_incl(all, 1, &right, &to);
  MPI_Win_post(from, 0, win);
  MPI_Win_start(to, 0, win);
  MPI_Get(in, 2, MPI_INT, right, 0, 2, MPI_INT, win);
  MPI_Win_complete(win);
  MPI_Win_wait(win);
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
  MPI_Accumulate(out, 4, MPI_INT, 0, 0, 4, MPI_INT, MPI_SUM, win);
  MPI_Win_unlock(0, win);
  MPI_Win_free(&win);
}

void files(void) {
  MPI_File file;
  MPI_File_open(WORLD, "calls.tmp", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);  // in Open MPI, the rank that writes for all may not be done yet
  MPI_File_read_at(file, 4 * rank, in, 1, MPI_INT, MPI_STATUS_IGNORE);
  EXPECT(in[0] == rank);
  MPI_Request request;
  MPI_File_iwrite_at(file, 4 * rank, &rank, 1, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  // Rank 0 tests in vain until the others join in, if the MPI makes it wait for them.
  if (rank > 0) usleep(20000);
  MPI_File_iread_at_all(file, 4 * rank, in, 1, MPI_INT, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

void errors(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  EXPECT(MPI_Send(out, 1, MPI_INT, ranks, 0, WORLD) != MPI_SUCCESS);
  EXPECT(MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 0, WORLD) != MPI_SUCCESS);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  left = (rank + ranks - 1) % ranks;
  right = (rank + 1) % ranks;
  blocking(WORLD);
  to_nobody();
  with_requests();
  persistent();
  probes();
  rooted();
  among_all();
  communicators();
  one_sided();
  files();
  errors();
  MPI_Finalize();
  return 0;
}
