// A tick is a microsecond here, so a call may take 5 for its transfers, and 1 more for each 1,000 bytes.
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

class HiddenWaits : public testing::Test {
 protected:
  HiddenWaits() { trace.definitions.ticks_per_second = 1'000'000; }

  /// Whether a metric has these values, in ticks.
  testing::AssertionResult has(std::string_view metric, Table expected, const Options& options = {}) const {
    for (auto& cell : expected) cell.second *= 1e-6;
    return analyze(trace, options).has(metric, expected);
  }

  TraceBuilder trace{3};
};

TEST_F(HiddenWaits, AWaitallGoesOnForALatePartner) {
  trace.rank(0).irecv(0, 0, 1, {.from = 1}).isend(0, 0, 2, {.to = 2}).wait(0, 902, {1, 2}).compute(902, 999);
  trace.rank(1).compute(0, 100).send(100, 101, {.to = 0});
  trace.rank(2).call("prepare", 0, 900).receive(900, 902, {.from = 0});
  EXPECT_TRUE(has("mpi_latesender", {{"main/MPI_Waitall@0", 100}}));
  EXPECT_TRUE(has("mpi_late_partner", {{"main/MPI_Waitall@0", 800}}));
  EXPECT_TRUE(has("delay_late_partner", {{"main/prepare@2", 900}}));
  EXPECT_TRUE(has("delay_latesender", {}));
  EXPECT_TRUE(has("critical_path", {{"main/prepare@2", 900}, {"main/MPI_Waitall@0", 2}, {"main/compute@0", 97}}));
  EXPECT_TRUE(has("mpi_late_partner", {}, {.classic = true}));
  EXPECT_TRUE(has("delay_latesender", {{"main/compute@1", 100}}, {.classic = true}));
}

TEST_F(HiddenWaits, ASendrecvWaitsForItsReceiver) {
  trace.rank(0).sendrecv(0, 502, {.to = 1}, {.from = 2});
  trace.rank(1).call("prepare", 0, 500).receive(500, 502, {.from = 0});
  trace.rank(2).send(0, 1, {.to = 0});
  EXPECT_TRUE(has("mpi_late_partner", {{"main/MPI_Sendrecv@0", 500}}));
}

TEST_F(HiddenWaits, AnArrivalDuringATransferIsNoWait) {
  constexpr std::uint64_t large = 1'000'000;
  trace.rank(0).irecv(0, 0, 1, {.from = 1, .bytes = large}).isend(0, 0, 2, {.to = 2}).wait(0, 600, {1, 2});
  trace.rank(1).send(10, 600, {.to = 0, .bytes = large});
  trace.rank(2).compute(0, 590).receive(590, 591, {.from = 0});
  EXPECT_TRUE(has("mpi_latesender", {{"main/MPI_Waitall@0", 10}}));
  EXPECT_TRUE(has("mpi_late_partner", {}));
  EXPECT_TRUE(has("mpi_progress_wait", {}));
}

TEST_F(HiddenWaits, ASenderOfAGatherWaitsForTheLastMemberThatComesDuringItsCall) {
  trace.rank(0).call("prepare", 0, 400).collective("MPI_Gather", 400, 702, {.root = 0});
  trace.rank(1).collective("MPI_Gather", 0, 402, {.root = 0, .received = 0});
  trace.rank(2).compute(0, 700).collective("MPI_Gather", 700, 702, {.root = 0, .received = 0});
  EXPECT_TRUE(has("mpi_late_member", {{"main/MPI_Gather@1", 400}}));
  EXPECT_TRUE(has("mpi_earlyreduce", {{"main/MPI_Gather@0", 300}}));
  EXPECT_TRUE(has("delay_late_member", {{"main/prepare@0", 400}}));
}

TEST_F(HiddenWaits, AReceiverOfABroadcastWaitsForTheRootAndThenForOthers) {
  trace.rank(0).compute(0, 100).collective("MPI_Bcast", 100, 101, {.root = 0});
  trace.rank(1).collective("MPI_Bcast", 0, 502, {.root = 0, .sent = 0});
  trace.rank(2).call("prepare", 0, 500).collective("MPI_Bcast", 500, 502, {.root = 0, .sent = 0});
  EXPECT_TRUE(has("mpi_latebroadcast", {{"main/MPI_Bcast@1", 100}}));
  EXPECT_TRUE(has("mpi_late_member", {{"main/MPI_Bcast@1", 400}}));
  EXPECT_TRUE(has("delay_late_member", {{"main/prepare@2", 500}}));
  EXPECT_TRUE(has("delay_12n", {}));
}

TEST_F(HiddenWaits, ClosingAFileWaitsForItsLastMember) {
  trace.definitions.define(OTF2_GlobalDefWriter_WriteIoHandle, 7, 0, OTF2_UNDEFINED_IO_FILE, 0, 0, Definitions::world,
                           OTF2_UNDEFINED_IO_HANDLE);
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    const Ticks arrival = rank == 2 ? 300 : 100;
    trace.rank(rank).call("prepare", 0, arrival).enter(arrival, "MPI_File_close");
    trace.rank(rank).record(OTF2_EvtWriter_IoDestroyHandle, 350, 7).leave(350);
  }
  EXPECT_TRUE(has("mpi_file_wait", {{"main/MPI_File_close@0", 200}, {"main/MPI_File_close@1", 200}}));
  EXPECT_TRUE(has("delay_file", {{"main/prepare@2", 400}}));
}

TEST_F(HiddenWaits, TestsWithNothingBetweenThemAreOneWait) {
  Timeline& poller = trace.rank(0).irecv(0, 0, 1, {.from = 1}).test(0, 30, 1);
  for (Ticks at = 32; at < 1000; at += 10) poller.test(at, at + 8, 1);
  poller.wait(1002, 1010, {1}, "MPI_Test").compute(1010, 1100);
  trace.rank(1).call("prepare", 0, 1005).send(1005, 1006, {.to = 0});
  const Result result = analyze(trace);
  EXPECT_NEAR(result.total("mpi_polling_wait"), 1005e-6, 1e-12);
  EXPECT_NEAR(result.value("mpi_polling_wait", "main", Rank{0}), 195e-6, 1.5e-6);  // the gaps' part
  EXPECT_TRUE(has("delay_polling", {{"main/prepare@1", 1005}}));
  EXPECT_TRUE(has("critical_path", {{"main/prepare@1", 1005}, {"main/MPI_Test@0", 5}, {"main/compute@0", 90}}));
  EXPECT_EQ(result.table("time"), analyze(trace, {.classic = true}).table("time"));
}

TEST_F(HiddenWaits, SleepingBetweenProbesIsWaiting) {
  trace.rank(0).call("MPI_Iprobe", 0, 0).call("usleep", 0, 400).call("MPI_Iprobe", 400, 400).call("usleep", 400, 800);
  trace.rank(0).call("MPI_Iprobe", 800, 800).receive(800, 801, {.from = 1});
  trace.rank(1).call("prepare", 0, 700).send(700, 701, {.to = 0});
  EXPECT_TRUE(has("mpi_polling_wait", {{"main/usleep@0", 700}}));
}

TEST_F(HiddenWaits, WorkBetweenTestsIsNoWait) {
  Timeline& poller = trace.rank(0).irecv(0, 0, 1, {.from = 1});
  for (Ticks at = 0; at < 1000; at += 100) poller.test(at, at + 1, 1).compute(at + 1, at + 100);
  poller.wait(1000, 1001, {1}, "MPI_Test");
  trace.rank(1).compute(0, 950).send(950, 951, {.to = 0});
  EXPECT_TRUE(has("mpi_polling_wait", {}));
}

TEST_F(HiddenWaits, EitherSideWaitsUntilTheOtherIsBackInMpi) {
  trace.rank(0).irecv(0, 1, 1, {.from = 1}).isend(1, 2, 2, {.to = 2}).call("prepare", 2, 600).wait(600, 603, {1, 2});
  trace.rank(1).call("prepare", 0, 100).send(100, 602, {.to = 0});
  trace.rank(2).call("prepare", 0, 200).receive(200, 603, {.from = 0});
  EXPECT_TRUE(has("mpi_progress_wait", {{"main/MPI_Send@1", 500}, {"main/MPI_Recv@2", 400}}));
  EXPECT_NEAR(analyze(trace).value("delay_progress", "main/prepare", Rank{0}), 900e-6, 5e-6);
}

TEST_F(HiddenWaits, AnUnlockWaitsUntilItsTargetIsBackInMpi) {
  trace.definitions.window(Definitions::world);
  for (std::uint32_t rank = 0; rank < 3; ++rank) trace.rank(rank).window_collective("MPI_Win_create", 0, 1);
  trace.rank(0).lock(1, 1, 1).put(1, 1, 1).unlock(1, 303, 1).send(303, 304, {.to = 1});
  trace.rank(1).call("prepare", 1, 301).receive(301, 305, {.from = 0});
  EXPECT_TRUE(has("mpi_rma_sync_wait_for_progress", {{"main/MPI_Win_unlock@0", 300}}));
  EXPECT_TRUE(has("delay_window_progress", {{"main/prepare@1", 300}}));
}

TEST_F(HiddenWaits, WaitsInEpochsHaveCauses) {
  trace.definitions.window(Definitions::world);
  trace.rank(0).window_collective("MPI_Win_fence", 0, 101).group_sync("MPI_Win_start", 101, 302, {1});
  trace.rank(0).call("fill", 302, 600).group_sync("MPI_Win_complete", 600, 601, {1});
  trace.rank(1).window_collective("MPI_Win_fence", 0, 101).call("prepare", 101, 301);
  trace.rank(1).group_sync("MPI_Win_post", 301, 302, {0}).group_sync("MPI_Win_wait", 302, 601, {0});
  trace.rank(2).compute(0, 100).window_collective("MPI_Win_fence", 100, 101);
  EXPECT_TRUE(has("delay_fence", {{"main/compute@2", 200}}));
  EXPECT_TRUE(has("delay_late_post", {{"main/prepare@1", 200}}));
  EXPECT_TRUE(has("delay_early_wait", {{"main/fill@0", 298}}));
  EXPECT_TRUE(has("delay_fence", {}, {.classic = true}));
  EXPECT_TRUE(
      has("mpi_rma_wait_at_fence", {{"main/MPI_Win_fence@0", 100}, {"main/MPI_Win_fence@1", 100}}, {.classic = true}));
}

TEST_F(HiddenWaits, TheCauseOfWaitingForALockIsWhatItsHolderDoes) {
  trace.rank(0).compute(0, 50).acquire("pthread_mutex_lock", 50, 50, 1, 1).call("update", 50, 400);
  trace.rank(0).release("pthread_mutex_unlock", 400, 400, 1, 1);
  trace.thread(0, 1).call("update", 0, 100).acquire("pthread_mutex_lock", 100, 400, 1, 2);
  trace.thread(0, 1).release("pthread_mutex_unlock", 410, 410, 1, 2);
  EXPECT_TRUE(has("delay_lock", {{"main/update@0", 300}}));
  EXPECT_TRUE(has("delay_lock", {}, {.classic = true}));
}

}  // namespace
}  // namespace scout::test
