#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

/// The example of docs/root-causes.md. Keep the two in step.
class WorkedExample : public testing::Test {
 protected:
  WorkedExample() {
    trace.rank(0).call("assemble", 0, 50).send(50, 50, {.to = 1}).call("solve", 50, 60);
    trace.rank(0).collective("MPI_Allreduce", 60, 90).call("output", 90, 100);
    trace.rank(1).call("assemble", 0, 20).receive(20, 50, {.from = 0}).call("pack", 50, 60).send(60, 60, {.to = 2});
    trace.rank(1).call("solve", 60, 70).collective("MPI_Allreduce", 70, 90).call("log", 90, 96);
    trace.rank(2).call("assemble", 0, 20).receive(20, 60, {.from = 1}).call("solve", 60, 90);
    trace.rank(2).collective("MPI_Allreduce", 90, 90);
  }

  TraceBuilder trace{3};
};

TEST_F(WorkedExample, Waits) {
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Recv@1", 30}, {"main/MPI_Recv@2", 40}}));
  EXPECT_TRUE(result.has("mpi_wait_nxn", {{"main/MPI_Allreduce@0", 30}, {"main/MPI_Allreduce@1", 20}}));
  EXPECT_TRUE(result.has("mpi_wait_indirect_latesender", {{"main/MPI_Recv@2", 30}}));
  EXPECT_TRUE(result.has("mpi_wait_propagating_ls", {{"main/MPI_Recv@1", 30}}));
}

TEST_F(WorkedExample, DelayCosts) {
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("delay_latesender", {{"main/assemble@0", 30}, {"main/pack@1", 10}}));
  EXPECT_TRUE(result.has("delay_latesender_longterm", {{"main/assemble@0", 30}}));
  EXPECT_TRUE(result.has("delay_n2n", {{"main/solve@2", 30}}));
  EXPECT_TRUE(result.has("delay_n2n_longterm", {{"main/assemble@0", 15}, {"main/pack@1", 5}}));
}

TEST_F(WorkedExample, CriticalPathAndImpact) {
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("critical_path",
                         {{"main/assemble@0", 50}, {"main/pack@1", 10}, {"main/solve@2", 30}, {"main/output@0", 10}}));
  EXPECT_TRUE(result.has("critical_path_activities", {{"main/assemble@0", 50},
                                                      {"main/assemble@1", 20},
                                                      {"main/assemble@2", 20},
                                                      {"main/pack@1", 10},
                                                      {"main/solve@0", 10},
                                                      {"main/solve@1", 10},
                                                      {"main/solve@2", 30},
                                                      {"main/output@0", 10}}));
  EXPECT_TRUE(result.has("non_critical_path_activities", {{"main/log@1", 6}}));
  EXPECT_TRUE(result.has("critical_imbalance_impact",
                         {{"main/assemble@0", 57}, {"main/pack@1", 20}, {"main/solve@2", 38}, {"main/output@0", 19}}));
  EXPECT_TRUE(result.has("inter_partition_imbalance", {{"main/pack@1", 20}, {"main/output@0", 14}}));
}

TEST_F(WorkedExample, EachAnalysisCanBeSkippedAlone) {
  const Result without_path = analyze(trace, {.critical_path = false});
  EXPECT_EQ(without_path.total("critical_path"), 0);
  EXPECT_DOUBLE_EQ(without_path.total("delay_n2n_longterm"), 20);
  const Result without_causes = analyze(trace, {.root_causes = false});
  EXPECT_EQ(without_causes.total("critical_path"), 100);
  EXPECT_EQ(without_causes.total("delay_latesender"), 0);
}

TEST(DelayCosts, AreFiledUnderTheKindOfTheFinalWait) {
  struct Case {
    std::string call;
    std::uint32_t root;
    std::string metric;
  };
  for (const auto& [call, root, metric] : {Case{"MPI_Barrier", 0, "delay_barrier"}, Case{"MPI_Bcast", 0, "delay_12n"},
                                           Case{"MPI_Reduce", 1, "delay_n21"}, Case{"MPI_Alltoall", 0, "delay_n2n"},
                                           Case{"MPI_Scan", 0, "delay_scan"}, Case{"MPI_Comm_dup", 0, "delay_mgmt"}}) {
    TraceBuilder trace(3);
    const Part part{.root = root, .communicator = trace.definitions.communicator({1, 2})};
    trace.rank(0).call("read", 0, 30).send(30, 30, {.to = 1});
    trace.rank(1).receive(0, 30, {.from = 0}).compute(30, 40).collective(call, 40, 41, part);
    trace.rank(2).collective(call, 0, 41, part);
    const Result result = analyze(trace);
    EXPECT_TRUE(result.has(metric, {{"main/compute@1", 10}}));
    EXPECT_TRUE(result.has(metric + "_longterm", {{"main/read@0", 30}}));
    EXPECT_TRUE(result.has("mpi_wait_propagating_ls", {}));
  }
}

TEST(DelayCosts, ExplainLateReceiversNonBlockingCollectivesAndFinalize) {
  TraceBuilder trace(2);
  trace.rank(0).send(0, 20, {.to = 1}).icollective("MPI_Ibarrier", 20, 20, 1).wait(20, 35, {1}).finalize(35, 43);
  trace.rank(1).call("first", 0, 19).receive(19, 20, {.from = 0}).call("second", 20, 35);
  trace.rank(1).icollective("MPI_Ibarrier", 35, 35, 1).wait(35, 35, {1}).call("third", 35, 42).finalize(42, 43);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("delay_latereceiver", {{"main/first@1", 19}}));
  EXPECT_TRUE(result.has("delay_nbc", {{"main/second@1", 15}}));
  EXPECT_TRUE(result.has("delay_finalize", {{"main/third@1", 7}}));
}

TEST(DelayCosts, IgnoreWhereTheWaiterWasSlowerAndNeverExceedTheWait) {
  TraceBuilder trace(2);
  trace.rank(0).call("a", 0, 30).call("b", 30, 40).send(40, 40, {.to = 1});
  trace.rank(1).call("c", 0, 20).receive(20, 40, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("delay_latesender", {{"main/a@0", 15}, {"main/b@0", 5}}));
}

TEST(DelayCosts, KeepAnyNumberOfCallPaths) {
  TraceBuilder trace(2);
  for (Ticks time = 0; time < 500; ++time) trace.rank(0).call("f" + std::to_string(time), time, time + 1);
  trace.rank(0).send(500, 500, {.to = 1});
  trace.rank(1).receive(0, 501, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_EQ(result.table("delay_latesender").size(), 500);
  EXPECT_DOUBLE_EQ(result.total("delay_latesender"), 500);
}

TEST(RootCauses, CrossThreadsAndRanks) {
  TraceBuilder trace(2);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).call("serial", 0, 10).fork(10).parallel(10, team).compute(10, 20).end_parallel(20, 50).join(50);
  trace.thread(0, 1).parallel(10, team).compute(10, 50).end_parallel(50, 50);
  trace.rank(0).send(50, 50, {.to = 1});
  trace.rank(1).receive(0, 50, {.from = 0}).call("output", 50, 60);
  const Result result = analyze(trace);
  const std::string compute = "main/!$omp parallel/compute";
  EXPECT_TRUE(result.has("critical_path", {{"main/serial@0", 10}, {compute + "@0.1", 40}, {"main/output@1", 10}}));
  EXPECT_TRUE(result.has("delay_ompbarrier", {{compute + "@0.1", 30}}));
  EXPECT_TRUE(result.has("delay_latesender_longterm", {{compute + "@0.1", 30}}));
  EXPECT_TRUE(result.has("delay_ompidle", {{"main/serial@0", 10}}));
}

TEST(RootCauses, ChargeIdleWorkersToWhatKeptTheirMasterWaiting) {
  TraceBuilder trace(2);
  const OTF2_CommRef team = trace.definitions.team(1, 3);
  trace.rank(0).call("read", 0, 30).send(30, 30, {.to = 1});
  trace.rank(1).receive(0, 30, {.from = 0}).fork(30).parallel(30, team).end_parallel(40, 40).join(40);
  for (const unsigned worker : {1U, 2U}) trace.thread(1, worker).parallel(30, team).end_parallel(40, 40);
  EXPECT_TRUE(analyze(trace).has("delay_ompidle_longterm", {{"main/read@0", 60}}));
}

TEST(CriticalPath, RunsFromInitToTheLastEntryOfFinalize) {
  TraceBuilder trace(2);
  trace.rank(0).call("before", 0, 3).init(3, 10).compute(10, 40).finalize(40, 45).call("after", 45, 50);
  trace.rank(1).init(1, 10).compute(10, 20).finalize(20, 45).call("after", 45, 90);
  EXPECT_TRUE(analyze(trace).has("critical_path", {{"main/MPI_Init@0", 7}, {"main/compute@0", 30}}));
}

TEST(RootCauses, SeeNoCycleIfAScanIsCompletedOutOfRankOrder) {
  TraceBuilder trace(3);
  trace.rank(0).icollective("MPI_Iscan", 0, 1, 1).receive(2, 31, {.from = 1}).wait(32, 33, {1});
  trace.rank(1).icollective("MPI_Iscan", 0, 1, 1).receive(2, 21, {.from = 2}).wait(22, 23, {1}).send(30, 31, {.to = 0});
  trace.rank(2).icollective("MPI_Iscan", 0, 1, 1).wait(10, 11, {1}).send(20, 21, {.to = 1});
  EXPECT_TRUE(analyze(trace, {.time_correction = TimeCorrection::always}).defects().empty());
}

TEST(RootCauses, LookBackToACommunicatorThatManyOthersFollowed) {
  for (const std::uint32_t size : {2U, 6U}) {
    TraceBuilder trace(12 + size);
    const auto barrier_with = [&](std::uint32_t partner, Ticks time) {
      std::vector<std::uint32_t> members{0, partner};
      while (members.size() < size) members.push_back(static_cast<std::uint32_t>(12 + members.size()));
      const Part part{.communicator = trace.definitions.communicator(members)};
      for (const std::uint32_t rank : members) trace.rank(rank).barrier(time, time, part);
    };
    trace.rank(0).call("before", 0, 50);
    barrier_with(1, 50);
    trace.rank(0).call("after", 50, 80);
    for (std::uint32_t partner = 2; partner < 12; ++partner) barrier_with(partner, 80);
    trace.rank(0).send(80, 80, {.to = 1});
    trace.rank(1).receive(50, 80, {.from = 0});
    EXPECT_TRUE(analyze(trace).has("delay_latesender", {{"main/after@0", 30}})) << size << " members";
  }
}

TEST(RootCauses, EndOnWaitsThatCauseEachOther) {
  TraceBuilder trace(4);
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    trace.rank(rank).compute(0, 10).receive(10, 20, {.from = (rank + 3) % 4}).send(30, 31, {.to = (rank + 1) % 4});
  }
  const Result gathered = analyze(trace, {.time_correction = TimeCorrection::never});
  EXPECT_EQ(gathered.total("mpi_latesender"), 40);
  EXPECT_EQ(gathered.defects().at("broken_cycles"), 2);  // one among the delays, one on the ideal network
  const Options spread{.time_correction = TimeCorrection::never, .sweep_placement = SweepPlacement::spread};
  EXPECT_TRUE(analyze(trace, spread, 3).agrees_with(gathered, 0));
  // No clock can put this right, but the attempt must end.
  EXPECT_TRUE(analyze(trace, {.sweep_placement = SweepPlacement::spread}, 3).agrees_with(analyze(trace), 0));
}

}  // namespace
}  // namespace scout::test
