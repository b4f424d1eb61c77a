#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

TEST(LateSender, EndsWhenTheSenderArrives) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 30).send(30, 31, {.to = 1});
  trace.rank(1).receive(10, 32, {.from = 0});
  EXPECT_EQ(analyze(trace).value("mpi_latesender", "main/MPI_Recv", Rank{1}), 20);
}

TEST(LateSender, IsAbsentIfTheSenderComesFirstOrAtTheSameTime) {
  TraceBuilder trace(2);
  trace.rank(0).send(5, 6, {.to = 1}).send(20, 21, {.to = 1});
  trace.rank(1).receive(10, 12, {.from = 0}).receive(20, 22, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {}));
  EXPECT_TRUE(result.has("mpi_cls_count", {}));
}

TEST(LateSender, LastsNoLongerThanItsCall) {
  TraceBuilder trace(2);
  trace.rank(0).send(50, 51, {.to = 1});
  trace.rank(1).receive(10, 32, {.from = 0});
  const Result result = analyze(trace, {.time_correction = TimeCorrection::never});
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Recv@1", 22}}));
  EXPECT_EQ(result.defects().at("message_violations"), 1);
}

TEST(LateSender, LiesInTheWaitOfANonBlockingReceive) {
  TraceBuilder trace(2);
  trace.rank(0).isend(30, 31, 1, {.to = 1}).wait(40, 41, {1});
  trace.rank(1).irecv(2, 3, 1, {.from = 0}).test(5, 6, 1).wait(12, 42, {1});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Wait@1", 18}}));
  EXPECT_TRUE(result.has("comms_send", {{"main/MPI_Isend@0", 1}}));
  EXPECT_TRUE(result.has("comms_recv", {{"main/MPI_Wait@1", 1}}));
}

TEST(LateSender, NeverLiesInATest) {
  TraceBuilder trace(2);
  trace.rank(0).send(30, 31, {.to = 1});
  trace.rank(1).irecv(2, 3, 1, {.from = 0}).wait(12, 32, {1}, "MPI_Test");
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {}));
}

TEST(LateSender, CountsOnceInAWaitForSeveralMessages) {
  TraceBuilder trace(3);
  trace.rank(0).irecv(0, 1, 1, {.from = 1}).irecv(1, 2, 2, {.from = 2}).wait(10, 50, {1, 2});
  trace.rank(1).send(45, 46, {.to = 0});
  trace.rank(2).send(25, 26, {.to = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Waitall@0", 35}}));
  EXPECT_TRUE(result.has("mpi_cls_count", {{"main/MPI_Waitall@0", 1}}));
  EXPECT_TRUE(result.has("mpi_latesender_wo", {}));
}

TEST(LateSender, SurvivesACallNestedInTheWait) {
  TraceBuilder trace(2);
  trace.rank(0).irecv(0, 1, 1, {.from = 1}).irecv(1, 2, 2, {.from = 1, .tag = 1});
  trace.rank(0).enter(10, "MPI_Waitall").complete(41, 1).call("callback", 42, 44).complete(45, 2).leave(46);
  trace.rank(1).send(3, 4, {.to = 0, .tag = 1}).send(40, 41, {.to = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Waitall@0", 30}}));
}

TEST(LateSender, LiesInTheProbeThatPrecedesTheReceive) {
  TraceBuilder trace(2);
  trace.rank(0).send(30, 31, {.to = 1});
  trace.rank(1).call("MPI_Iprobe", 2, 3).call("MPI_Probe", 10, 32).receive(33, 34, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Probe@1", 20}}));
}

TEST(LateSender, LiesInSendrecv) {
  TraceBuilder trace(2);
  trace.rank(0).sendrecv(10, 32, {.to = 1}, {.from = 1});
  trace.rank(1).sendrecv(30, 32, {.to = 0}, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Sendrecv@0", 20}}));
  EXPECT_TRUE(result.has("mpi_latereceiver", {}));
}

TEST(LateReceiver, EndsWhenTheReceiveIsPosted) {
  TraceBuilder trace(2);
  trace.rank(0).send(10, 42, {.to = 1}, "MPI_Ssend");
  trace.rank(1).irecv(35, 36, 1, {.from = 0}).wait(40, 43, {1});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latereceiver", {{"main/MPI_Ssend@0", 25}}));
  EXPECT_TRUE(result.has("mpi_clr_count", {{"main/MPI_Ssend@0", 1}}));
}

TEST(LateReceiver, NeedsASendThatBlocksUntilThen) {
  TraceBuilder trace(2);
  trace.rank(0).send(10, 20, {.to = 1}).send(30, 50, {.to = 1}, "MPI_Bsend");
  trace.rank(1).receive(20, 21, {.from = 0}).receive(40, 51, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latereceiver", {}));
}

TEST(LateReceiver, LiesInTheWaitOfANonBlockingSend) {
  TraceBuilder trace(2);
  trace.rank(0).isend(1, 2, 7, {.to = 1, .bytes = 0}).wait(10, 42, {7});
  trace.rank(1).receive(40, 43, {.from = 0, .bytes = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latereceiver", {{"main/MPI_Wait@0", 30}}));
  EXPECT_TRUE(result.has("mpi_slr_count", {{"main/MPI_Wait@0", 1}}));
}

TEST(LateReceiver, YieldsToAnyLateSenderInTheSameWait) {
  TraceBuilder trace(3);
  trace.rank(0).isend(0, 1, 1, {.to = 1}).irecv(1, 2, 2, {.from = 2}).wait(10, 50, {1, 2});
  trace.rank(1).receive(45, 48, {.from = 0});
  trace.rank(2).send(15, 16, {.to = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Waitall@0", 5}}));
  EXPECT_TRUE(result.has("mpi_latereceiver", {}));
}

TEST(WrongOrder, TellsTheSameSourceFromAnother) {
  TraceBuilder trace(3);
  trace.rank(0).receive(10, 31, {.from = 1}).receive(32, 33, {.from = 2});
  trace.rank(0).receive(50, 58, {.from = 1, .tag = 2}).receive(59, 60, {.from = 1, .tag = 1});
  trace.rank(1).send(30, 31, {.to = 0}).send(40, 41, {.to = 0, .tag = 1}).send(57, 58, {.to = 0, .tag = 2});
  trace.rank(2).send(5, 6, {.to = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender_wo", {{"main/MPI_Recv@0", 27}}));
  EXPECT_TRUE(result.has("mpi_lswo_different", {{"main/MPI_Recv@0", 20}}));
  EXPECT_TRUE(result.has("mpi_lswo_same", {{"main/MPI_Recv@0", 7}}));
  EXPECT_TRUE(result.has("mpi_clswo_count", {{"main/MPI_Recv@0", 2}}));
}

TEST(WrongOrder, IsFoundHoweverLongAfter) {
  TraceBuilder trace(3);
  trace.rank(2).send(0, 1, {.to = 0});
  for (Ticks time = 10; time < 3010; time += 10) {
    trace.rank(1).send(time + 2, time + 3, {.to = 0, .bytes = 0});
    trace.rank(0).receive(time, time + 4, {.from = 1, .bytes = 0});
  }
  trace.rank(0).receive(4000, 4001, {.from = 2});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_lswo_different", {{"main/MPI_Recv@0", 600}}));
  EXPECT_TRUE(result.has("mpi_slswo_count", {{"main/MPI_Recv@0", 300}}));
}

TEST(Matching, FollowsThePostingOrderAndNotTheCompletions) {
  TraceBuilder trace(2);
  trace.rank(0).send(5, 6, {.to = 1, .bytes = 100}).send(30, 31, {.to = 1, .bytes = 1});
  trace.rank(1).irecv(0, 1, 1, {.from = 0}).irecv(1, 2, 2, {.from = 0});
  trace.rank(1).wait(10, 32, {2}).wait(33, 34, {1}, "MPI_Waitany");
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Wait@1", 20}}));
  EXPECT_TRUE(result.has("bytes_rcvd", {{"main/MPI_Wait@1", 1}, {"main/MPI_Waitany@1", 100}}));
}

TEST(Matching, KeepsCommunicatorsApartAndTranslatesTheirRanks) {
  TraceBuilder trace(3);
  const OTF2_CommRef pair = trace.definitions.communicator({2, 0});
  trace.rank(0).send(5, 6, {.to = 2}).send(30, 31, {.to = 0, .communicator = pair});
  trace.rank(2).map_ids().receive(10, 32, {.from = 1, .communicator = pair}).receive(33, 34, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Recv@2", 20}}));
  EXPECT_TRUE(result.defects().empty());
}

TEST(Matching, FindsThePeerInTheOtherGroupOfAnInterCommunicator) {
  TraceBuilder trace(4);
  const OTF2_CommRef bridge = trace.definitions.inter_communicator({0, 1}, {2, 3});
  trace.rank(1).send(30, 31, {.to = 0, .communicator = bridge});
  trace.rank(2).receive(10, 32, {.from = 1, .communicator = bridge});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Recv@2", 20}}));
}

TEST(Matching, TakesEachStartOfAPersistentRequestAnew) {
  TraceBuilder trace(2);
  for (const Ticks time : {0, 100}) {
    trace.rank(0).isend(time + 30, time + 31, 1, {.to = 1}, "MPI_Start").wait(time + 31, time + 32, {1});
    trace.rank(1).irecv(time, time + 1, 1, {.from = 0}, "MPI_Start").wait(time + 10, time + 33, {1});
  }
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Wait@1", 40}}));
  EXPECT_TRUE(result.has("comms_send", {{"main/MPI_Start@0", 2}}));
}

TEST(Matching, LeavesOutCancelledRequests) {
  TraceBuilder trace(2);
  trace.rank(0).isend(0, 1, 1, {.to = 1, .bytes = 500}).cancel(2, 3, 1).send(30, 31, {.to = 1});
  trace.rank(1).irecv(0, 1, 1, {.from = 0}).cancel(2, 3, 1).receive(10, 32, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Recv@1", 20}}));
  EXPECT_TRUE(result.has("bytes_sent", {{"main/MPI_Send@0", 8}}));
  EXPECT_TRUE(result.defects().empty());
}

TEST(Matching, CountsWhatHasNoPartner) {
  TraceBuilder trace(2);
  trace.rank(0).send(30, 31, {.to = 1, .tag = 1}).send(32, 33, {.to = 7}).send(34, 35, {.to = 1, .communicator = 99});
  trace.rank(1).receive(10, 40, {.from = 0, .tag = 2, .bytes = 3});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {}));
  EXPECT_TRUE(result.has("comms_send", {{"main/MPI_Send@0", 3}}));
  EXPECT_TRUE(result.has("bytes_rcvd", {{"main/MPI_Recv@1", 3}}));
  EXPECT_EQ(result.defects().at("unmatched_sends"), 3);
  EXPECT_EQ(result.defects().at("unmatched_receives"), 1);
}

TEST(Matching, SetsASendAsideForAReceiveWithoutARecord) {
  TraceBuilder trace(2);
  trace.rank(0).send(5, 6, {.to = 1}).send(30, 31, {.to = 1});
  trace.rank(1).call("MPI_Mprobe", 1, 7).call("MPI_Mrecv", 7, 8).receive(10, 32, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Recv@1", 20}}));
}

TEST(Matching, AnalysesEmptyMessagesAndThoseToOneself) {
  TraceBuilder trace(1);
  trace.rank(0).isend(0, 1, 1, {.to = 0, .bytes = 0}).receive(2, 3, {.from = 0, .bytes = 0}).wait(4, 5, {1});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("syncs_send", {{"main/MPI_Isend@0", 1}}));
  EXPECT_TRUE(result.has("syncs_recv", {{"main/MPI_Recv@0", 1}}));
  EXPECT_TRUE(result.defects().empty());
}

TEST(Matching, IgnoresRecordsOutsideMpiCalls) {
  TraceBuilder trace(2);
  trace.rank(0).send(5, 6, {.to = 1}, "my_send").send(30, 31, {.to = 1});
  trace.rank(1).receive(10, 32, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Recv@1", 20}}));
  EXPECT_EQ(result.defects().at("records_outside_mpi"), 1);
}

TEST(Matching, MergesTheThreadsOfAProcessByTime) {
  TraceBuilder trace(2);
  trace.rank(0).send(30, 31, {.to = 1});
  trace.thread(0, 1).send(20, 21, {.to = 1});
  trace.rank(1).receive(12, 32, {.from = 0});
  trace.thread(1, 1).receive(10, 22, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Recv@1", 18}, {"MPI_Recv@1.1", 10}}));
}

TEST(Matching, LetsAnotherThreadCompleteARequest) {
  TraceBuilder trace(2);
  trace.rank(0).send(30, 31, {.to = 1});
  trace.rank(1).irecv(1, 2, 5, {.from = 0}).receive(3, 40, {.from = 0});
  trace.thread(1, 1)
      .enter(10, "MPI_Wait")
      .record(OTF2_EvtWriter_MpiIrecv, 32, 0, Definitions::world, 0, 8, 5)
      .leave(32);
  trace.rank(0).send(38, 39, {.to = 1});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Recv@1", 35}, {"MPI_Wait@1.1", 20}}));
}

TEST(LateSender, IsFoundAmongRequestsWhoseIdsAreAlike) {
  TraceBuilder trace(2);
  const std::vector<Request> requests{1, 257, 513, 1ULL << 40 | 1};
  for (std::uint32_t tag = 0; tag < 4; ++tag) {
    trace.rank(0).irecv(tag, tag + 1, requests[tag], {.from = 1, .tag = tag});
    trace.rank(1).send(20 + 20 * tag, 20 + 20 * tag, {.to = 0, .tag = tag});
  }
  for (std::uint32_t tag = 0; tag < 4; ++tag) trace.rank(0).wait(15 + 20 * tag, 21 + 20 * tag, {requests[tag]});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Wait@0", 20}}));
  EXPECT_TRUE(result.defects().empty());
}

}  // namespace
}  // namespace scout::test
