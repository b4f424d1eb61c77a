#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

TEST(Barrier, HoldsAllUntilTheLastArrivesAndThenLetsThemGoInTurn) {
  TraceBuilder trace(3);
  trace.rank(0).barrier(10, 42);
  trace.rank(1).barrier(25, 45);
  trace.rank(2).barrier(40, 43);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_barrier_wait", {{"main/MPI_Barrier@0", 30}, {"main/MPI_Barrier@1", 15}}));
  EXPECT_TRUE(result.has("mpi_barrier_completion", {{"main/MPI_Barrier@1", 3}, {"main/MPI_Barrier@2", 1}}));
  EXPECT_EQ(result.total("syncs_coll"), 3);
}

TEST(Barrier, ConcernsOnlyItsCommunicator) {
  TraceBuilder trace(4);
  const Part even{.communicator = trace.definitions.communicator({0, 2})};
  const Part odd{.communicator = trace.definitions.communicator({3, 1})};
  trace.rank(0).barrier(10, 21, even);
  trace.rank(2).barrier(20, 21, even);
  trace.rank(1).barrier(50, 51, odd);
  trace.rank(3).barrier(5, 51, odd);
  EXPECT_TRUE(analyze(trace).has("mpi_barrier_wait", {{"main/MPI_Barrier@0", 10}, {"main/MPI_Barrier@3", 45}}));
}

TEST(Barrier, SpansBothGroupsOfAnInterCommunicator) {
  TraceBuilder trace(3);
  const Part bridge{.communicator = trace.definitions.inter_communicator({0, 1}, {2})};
  trace.rank(0).barrier(10, 31, bridge);
  trace.rank(1).barrier(30, 31, bridge);
  trace.rank(2).barrier(25, 31, bridge);
  EXPECT_TRUE(analyze(trace).has("mpi_barrier_wait", {{"main/MPI_Barrier@0", 20}, {"main/MPI_Barrier@2", 5}}));
}

TEST(WaitAtNxN, EndsWhenTheLastArrives) {
  TraceBuilder trace(2);
  trace.rank(0).collective("MPI_Allreduce", 10, 45, {.sent = 16, .received = 32});
  trace.rank(1).collective("MPI_Allreduce", 40, 42);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_wait_nxn", {{"main/MPI_Allreduce@0", 30}}));
  EXPECT_TRUE(result.has("mpi_nxn_completion", {{"main/MPI_Allreduce@0", 3}}));
  EXPECT_TRUE(result.has("bytes_cout", {{"main/MPI_Allreduce@0", 16}, {"main/MPI_Allreduce@1", 8}}));
  EXPECT_TRUE(result.has("bytes_cin", {{"main/MPI_Allreduce@0", 32}, {"main/MPI_Allreduce@1", 8}}));
  EXPECT_EQ(result.total("comms_cxch"), 2);
}

TEST(WaitAtNxN, IsForTheLastWithDataIfSomeLeaveEarly) {
  TraceBuilder trace(3);
  trace.rank(0).collective("MPI_Allgather", 10, 22);
  trace.rank(1).collective("MPI_Allgather", 20, 22);
  trace.rank(2).collective("MPI_Allgather", 50, 51, {.sent = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_wait_nxn", {{"main/MPI_Allgather@0", 10}}));
}

TEST(WaitAtNxN, NeedsData) {
  TraceBuilder trace(2);
  trace.rank(0).collective("MPI_Allreduce", 10, 42, {.sent = 0, .received = 0});
  trace.rank(1).collective("MPI_Allreduce", 40, 42, {.sent = 0, .received = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_wait_nxn", {}));
  EXPECT_EQ(result.total("syncs_coll"), 2);
}

TEST(WaitAtNxN, LiesInAlltoallvOnlyIfItSynchronises) {
  TraceBuilder trace(2);
  trace.rank(0).collective("MPI_Alltoallv", 10, 42).collective("MPI_Alltoallv", 50, 60);
  trace.rank(1).collective("MPI_Alltoallv", 40, 42).collective("MPI_Alltoallv", 70, 71);
  EXPECT_TRUE(analyze(trace).has("mpi_wait_nxn", {{"main/MPI_Alltoallv@0", 30}}));
}

TEST(WaitAtNxN, IsAbsentFromNeighbourhoodCollectives) {
  TraceBuilder trace(2);
  trace.rank(0).collective("MPI_Neighbor_alltoall", 10, 42);
  trace.rank(1).collective("MPI_Neighbor_alltoall", 40, 42);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_wait_nxn", {}));
  EXPECT_EQ(result.total("comms_cxch"), 2);
}

TEST(LateBroadcast, HoldsThoseWhoComeBeforeTheRoot) {
  TraceBuilder trace(3);
  trace.rank(0).collective("MPI_Bcast", 10, 32, {.root = 1, .sent = 0});
  trace.rank(1).collective("MPI_Bcast", 30, 31, {.root = 1, .received = 0});
  trace.rank(2).collective("MPI_Bcast", 50, 51, {.root = 1, .sent = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latebroadcast", {{"main/MPI_Bcast@0", 20}}));
  EXPECT_TRUE(result.has("comms_csrc", {{"main/MPI_Bcast@1", 1}}));
  EXPECT_TRUE(result.has("comms_cdst", {{"main/MPI_Bcast@0", 1}, {"main/MPI_Bcast@2", 1}}));
}

TEST(LateBroadcast, SparesTheRootsOwnGroupOnAnInterCommunicator) {
  TraceBuilder trace(3);
  const OTF2_CommRef bridge = trace.definitions.inter_communicator({0, 1}, {2});
  trace.rank(0).collective("MPI_Bcast", 5, 40, {OTF2_COLLECTIVE_ROOT_THIS_GROUP, 0, 0, bridge});
  trace.rank(1).collective("MPI_Bcast", 30, 31, {OTF2_COLLECTIVE_ROOT_SELF, 8, 0, bridge});
  trace.rank(2).collective("MPI_Bcast", 10, 32, {1, 0, 8, bridge});
  EXPECT_TRUE(analyze(trace).has("mpi_latebroadcast", {{"main/MPI_Bcast@2", 20}}));
}

TEST(EarlyReduce, HoldsTheRootUntilTheLastSender) {
  TraceBuilder trace(3);
  trace.rank(0).collective("MPI_Reduce", 20, 21, {.root = 2, .received = 0});
  trace.rank(1).collective("MPI_Reduce", 40, 41, {.root = 2, .received = 0});
  trace.rank(2).collective("MPI_Reduce", 10, 42, {.root = 2});
  EXPECT_TRUE(analyze(trace).has("mpi_earlyreduce", {{"main/MPI_Reduce@2", 30}}));
}

TEST(EarlyScan, WaitsOnlyForLowerRanks) {
  TraceBuilder trace(4);
  trace.rank(0).collective("MPI_Scan", 20, 21);
  trace.rank(1).collective("MPI_Scan", 5, 22);
  trace.rank(2).collective("MPI_Scan", 50, 51);
  trace.rank(3).collective("MPI_Scan", 10, 52);
  EXPECT_TRUE(analyze(trace).has("mpi_earlyscan", {{"main/MPI_Scan@1", 15}, {"main/MPI_Scan@3", 40}}));
}

TEST(InitAndFinalize, ShowCompletionAndWaiting) {
  TraceBuilder trace(2);
  trace.rank(0).init(0, 10).finalize(20, 52);
  trace.rank(1).init(4, 13).finalize(50, 53);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_init_completion", {{"main/MPI_Init@1", 3}}));
  EXPECT_TRUE(result.has("mpi_finalize_wait", {{"main/MPI_Finalize@0", 30}}));
  EXPECT_TRUE(result.has("syncs_coll", {}));
}

TEST(InitAndFinalize, NeedEveryRank) {
  TraceBuilder trace(3);
  trace.rank(0).finalize(20, 52);
  trace.rank(1).finalize(50, 53);
  EXPECT_TRUE(analyze(trace).has("mpi_finalize_wait", {}));
}

TEST(HandleManagement, WaitsIfItSynchronisesAndIsNeverCounted) {
  TraceBuilder trace(2);
  trace.rank(0).collective("MPI_Comm_split", 10, 42).collective("MPI_Comm_free", 50, 51);
  trace.rank(1).collective("MPI_Comm_split", 40, 42).collective("MPI_Comm_free", 70, 71);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_mgmt_wait", {{"main/MPI_Comm_split@0", 30}}));
  EXPECT_TRUE(result.has("syncs_coll", {}));
}

TEST(HandleManagement, IsIgnoredWithinInit) {
  TraceBuilder trace(2);
  trace.rank(0).enter(0, "MPI_Init").collective("MPI_Comm_dup", 10, 42).leave(43);
  trace.rank(1).enter(0, "MPI_Init").collective("MPI_Comm_dup", 40, 42).leave(43);
  EXPECT_TRUE(analyze(trace).has("mpi_mgmt_wait", {}));
}

TEST(NonBlockingCollective, WaitsUntilTheOthersHaveStarted) {
  TraceBuilder trace(2);
  trace.rank(0).icollective("MPI_Iallreduce", 0, 1, 1).wait(10, 45, {1});
  trace.rank(1).icollective("MPI_Iallreduce", 40, 41, 1).wait(43, 45, {1});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_nbc_wait", {{"main/MPI_Wait@0", 30}}));
  EXPECT_TRUE(result.has("comms_cxch", {{"main/MPI_Wait@0", 1}, {"main/MPI_Wait@1", 1}}));
}

TEST(NonBlockingCollective, SharesOneInstanceWithTheMessagesOfItsWait) {
  TraceBuilder trace(2);
  trace.rank(0).icollective("MPI_Ibarrier", 0, 1, 1).irecv(1, 2, 2, {.from = 1}).wait(10, 45, {1, 2});
  trace.rank(1).send(20, 21, {.to = 0}).icollective("MPI_Ibarrier", 40, 41, 1).wait(43, 45, {1});
  trace.rank(0).icollective("MPI_Ibarrier", 50, 51, 1).irecv(51, 52, 2, {.from = 1}).wait(60, 85, {1, 2});
  trace.rank(1).icollective("MPI_Ibarrier", 70, 71, 1).send(80, 81, {.to = 0}).wait(83, 85, {1});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_nbc_wait", {{"main/MPI_Waitall@0", 30}}));
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Waitall@0", 20}}));
}

TEST(Collective, IsCountedButNotAnalysedIfAMemberIsMissingOrDisagrees) {
  TraceBuilder trace(2);
  trace.rank(0).barrier(10, 42).barrier(50, 90);
  trace.rank(1).collective("MPI_Allreduce", 40, 42);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_barrier_wait", {}));
  EXPECT_TRUE(result.has("mpi_wait_nxn", {}));
  EXPECT_TRUE(result.has("syncs_coll", {{"main/MPI_Barrier@0", 2}}));
  EXPECT_EQ(result.defects().at("inconsistent_collectives"), 1);
  EXPECT_EQ(result.defects().at("incomplete_collectives"), 1);
}

TEST(Collective, WaitsNoLongerThanItLasts) {
  TraceBuilder trace(2);
  trace.rank(0).barrier(10, 30);
  trace.rank(1).barrier(40, 42);
  const Result result = analyze(trace, {.time_correction = TimeCorrection::never});
  EXPECT_TRUE(result.has("mpi_barrier_wait", {{"main/MPI_Barrier@0", 20}}));
  EXPECT_EQ(result.defects().at("collective_violations"), 1);
}

}  // namespace
}  // namespace scout::test
