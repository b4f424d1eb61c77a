#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

class OneSided : public testing::Test {
 protected:
  OneSided() { trace.definitions.window(); }

  TraceBuilder trace{3};
};

TEST_F(OneSided, CreateAndFreeWaitForTheLastMember) {
  trace.rank(0).window_collective("MPI_Win_create", 10, 31).window_collective("MPI_Win_free", 60, 61);
  trace.rank(1).window_collective("MPI_Win_create", 30, 31).window_collective("MPI_Win_free", 60, 61);
  trace.rank(2).window_collective("MPI_Win_create", 30, 31).window_collective("MPI_Win_free", 55, 61);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_rma_wait_at_create", {{"main/MPI_Win_create@0", 20}}));
  EXPECT_TRUE(result.has("mpi_rma_wait_at_free", {{"main/MPI_Win_free@2", 5}}));
}

TEST_F(OneSided, AFenceIsEarlyUntilItsTransfersAreDone) {
  trace.rank(0).window_collective("MPI_Win_fence", 10, 41);
  trace.rank(1).put(20, 25, 0).window_collective("MPI_Win_fence", 40, 41);
  trace.rank(2).window_collective("MPI_Win_fence", 35, 41);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_rma_wait_at_fence", {{"main/MPI_Win_fence@0", 30}, {"main/MPI_Win_fence@2", 5}}));
  EXPECT_TRUE(result.has("mpi_rma_early_fence", {{"main/MPI_Win_fence@0", 15}}));
  EXPECT_EQ(result.total("mpi_rma_pairsync_count"), 9);
  EXPECT_TRUE(result.has("mpi_rma_pairsync_unneeded_count",
                         {{"main/MPI_Win_fence@0", 2}, {"main/MPI_Win_fence@1", 3}, {"main/MPI_Win_fence@2", 3}}));
}

TEST_F(OneSided, AFenceThatDoesNotSynchroniseHasNoWait) {
  trace.rank(0).window_collective("MPI_Win_fence", 10, 11);
  trace.rank(1).window_collective("MPI_Win_fence", 40, 41);
  trace.rank(2).window_collective("MPI_Win_fence", 35, 41);
  EXPECT_TRUE(analyze(trace).has("mpi_rma_wait_at_fence", {}));
}

TEST_F(OneSided, ALatePostHoldsWhicheverCallIsRunning) {
  trace.rank(0).group_sync("MPI_Win_post", 30, 31, {1, 2}).group_sync("MPI_Win_wait", 50, 51, {1, 2});
  trace.rank(1).group_sync("MPI_Win_start", 10, 32, {0}).put(33, 34, 0).group_sync("MPI_Win_complete", 35, 36, {0});
  trace.rank(2).group_sync("MPI_Win_start", 10, 11, {0}).put(25, 34, 0).group_sync("MPI_Win_complete", 35, 36, {0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_rma_sync_late_post", {{"main/MPI_Win_start@1", 20}}));
  EXPECT_TRUE(result.has("mpi_rma_comm_late_post", {{"main/MPI_Put@2", 5}}));
}

TEST_F(OneSided, AnEarlyWaitEndsWithTheLastComplete) {
  trace.rank(0).group_sync("MPI_Win_post", 0, 1, {1, 2}).group_sync("MPI_Win_wait", 10, 52, {1, 2});
  trace.rank(1).group_sync("MPI_Win_start", 2, 3, {0}).put(20, 22, 0).group_sync("MPI_Win_complete", 50, 51, {0});
  trace.rank(2).group_sync("MPI_Win_start", 2, 3, {0}).group_sync("MPI_Win_complete", 5, 6, {0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_rma_early_wait", {{"main/MPI_Win_wait@0", 40}}));
  EXPECT_TRUE(result.has("mpi_rma_late_complete", {{"main/MPI_Win_wait@0", 28}}));
  EXPECT_TRUE(
      result.has("mpi_rma_pairsync_unneeded_count", {{"main/MPI_Win_wait@0", 1}, {"main/MPI_Win_complete@2", 1}}));
}

TEST_F(OneSided, AnExclusiveLockHoldsUpEveryCallOfTheNextEpoch) {
  trace.rank(1).lock(0, 1, 0).unlock(29, 30, 0);
  trace.rank(2).lock(10, 12, 0, OTF2_LOCK_SHARED).get(15, 20, 0).unlock(22, 35, 0);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_rma_sync_lock_competition", {{"main/MPI_Win_lock@2", 2}, {"main/MPI_Win_unlock@2", 8}}));
  EXPECT_TRUE(result.has("mpi_rma_comm_lock_competition", {{"main/MPI_Get@2", 5}}));
}

TEST_F(OneSided, TheCriticalPathGoesThroughTheCallsThatReleaseALock) {
  trace.rank(0).lock(0, 1, 0).unlock(20, 24, 0);
  trace.rank(1).lock(2, 3, 0).unlock(10, 30, 0);
  trace.rank(2).lock(25, 32, 0).unlock(40, 2000, 0);
  const Table path = analyze(trace).table("critical_path");
  EXPECT_EQ(path.at("main/MPI_Win_unlock@0"), 4);
  EXPECT_EQ(path.at("main/MPI_Win_unlock@1"), 6);  // what follows its own wait
  EXPECT_EQ(path.at("main/MPI_Win_lock@2"), 2);
}

TEST_F(OneSided, SharedLocksAndOtherTargetsDoNotCompete) {
  trace.rank(0).lock(0, 1, 1).unlock(29, 30, 1);
  trace.rank(1).lock(0, 1, 0, OTF2_LOCK_SHARED).unlock(29, 30, 0);
  trace.rank(2).lock(10, 31, 0, OTF2_LOCK_SHARED).unlock(32, 35, 0);
  EXPECT_TRUE(analyze(trace).has("mpi_rma_sync_lock_competition", {}));
}

TEST_F(OneSided, LockAllWaitsForTheLastOfItsTargets) {
  trace.rank(0).lock(0, 1, 1).unlock(19, 20, 1);
  trace.rank(1).lock(0, 1, 0).unlock(29, 30, 0);
  trace.rank(2).lock(10, 31, OTF2_UNDEFINED_UINT32, OTF2_LOCK_SHARED).unlock(32, 35, OTF2_UNDEFINED_UINT32);
  EXPECT_TRUE(analyze(trace).has("mpi_rma_sync_lock_competition", {{"main/MPI_Win_lock_all@2", 20}}));
}

TEST_F(OneSided, BytesCountAtTheOrigin) {
  trace.rank(1).put(0, 1, 0, 100).get(1, 2, 0, 20).atomic(2, 3, 2, 4, 5);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("bytes_put", {{"main/MPI_Put@1", 100}, {"main/MPI_Accumulate@1", 4}}));
  EXPECT_TRUE(result.has("bytes_get", {{"main/MPI_Get@1", 20}, {"main/MPI_Accumulate@1", 5}}));
}

}  // namespace
}  // namespace scout::test
