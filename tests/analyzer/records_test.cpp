// Records that only some writers and versions of OTF2 have, and records that make no sense.
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

TEST(Records, AWaitForAFileRequestIsFileAccess) {
  TraceBuilder trace(2);
  trace.rank(0).init(0, 0).enter(0, "MPI_Wait").record(OTF2_EvtWriter_IoOperationComplete, 30, 0, 8, 1).leave(30);
  trace.rank(0).irecv(30, 30, 1, {.from = 1}).wait(30, 40, {1}).finalize(40, 40);
  trace.rank(1).init(0, 0).send(0, 1, {.to = 0}).finalize(1, 40);
  const Result result = analyze(trace);
  EXPECT_EQ(result.value("time", "main/MPI_Wait", Rank{0}), 40);
  EXPECT_EQ(result.value("time", "main/MPI_Wait/FILE REQUEST", Rank{0}), 30);
  EXPECT_EQ(result.summary().efficiency_times.ideal_window, 30);  // an ideal network makes no disk faster
}

TEST(Records, ThoseThatAreDroppedAreCounted) {
  TraceBuilder trace(1);
  trace.rank(0).test(0, 1, 7).join(2).record(OTF2_EvtWriter_ThreadTeamEnd, 3, trace.definitions.team(0, 1));
  trace.rank(0).irecv(4, 5, 1, {}).enter(6, "MPI_Wait").record(OTF2_EvtWriter_MpiIsendComplete, 7, 1).leave(7);
  EXPECT_EQ(analyze(trace).defects(), (Counts{{"stray_records", 2}, {"unknown_requests", 2}}));
}

TEST(Records, LeavingAContextThatIsNotOpenIsCounted) {
  TraceBuilder trace(1);
  trace.rank(0).without_main().enter_context(0, "main", 2).leave_context(5, "main/solve").leave_context(9, "main");
  EXPECT_EQ(analyze(trace).defects(), (Counts{{"surplus_leaves", 1}}));
}

#if OTF2_VERSION_MAJOR > 3 || OTF2_VERSION_MINOR >= 2

Timeline& probe(Timeline& timeline, Ticks begin, Ticks end, std::uint32_t tag,
                std::uint64_t message = OTF2_UNDEFINED_UINT64) {
  timeline.enter(begin, message == OTF2_UNDEFINED_UINT64 ? "MPI_Probe" : "MPI_Mprobe");
  return timeline.record(OTF2_EvtWriter_MpiProbe, end, 1, Definitions::world, tag, message).leave(end);
}

TEST(ProbeRecords, AProbeBelongsToTheReceiveOfTheMessageThatItFound) {
  TraceBuilder trace(2);
  probe(trace.rank(0), 5, 31, 2).receive(32, 33, {.from = 1, .tag = 1}).receive(34, 35, {.from = 1, .tag = 2});
  trace.rank(1).send(0, 1, {.to = 0, .tag = 1}).send(30, 31, {.to = 0, .tag = 2});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Probe@0", 25}}));
}

TEST(ProbeRecords, AMatchedMessageLeavesItsChannelAtTheProbe) {
  TraceBuilder trace(2);
  probe(trace.rank(0), 0, 11, 0, 77).receive(12, 41, {.from = 1, .bytes = 16});
  trace.rank(0).enter(42, "MPI_Mrecv").record(OTF2_EvtWriter_MpiMrecv, 43, 77, 8).leave(43);
  probe(trace.rank(0), 44, 51, 0, 78).enter(52, "MPI_Imrecv").record(OTF2_EvtWriter_MpiImrecvRequest, 52, 78, 5);
  trace.rank(0).leave(53).test(53, 54, 5).enter(54, "MPI_Wait").record(OTF2_EvtWriter_MpiImrecv, 55, 5, 32).leave(55);
  trace.rank(1).send(10, 11, {.bytes = 8}).send(40, 41, {.bytes = 16}).send(50, 51, {.bytes = 32});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Mprobe@0", 16}, {"main/MPI_Recv@0", 28}}));
  EXPECT_TRUE(result.has("bytes_rcvd", {{"main/MPI_Mrecv@0", 8}, {"main/MPI_Recv@0", 16}, {"main/MPI_Wait@0", 32}}));
  EXPECT_EQ(result.total("syncs_recv"), 0);
  EXPECT_EQ(result.defects(), Counts());
}

TEST(ProbeRecords, AnotherThreadMayReceiveAMatchedMessage) {
  TraceBuilder trace(2);
  probe(trace.rank(0), 0, 11, 0, 77).receive(12, 41, {.from = 1});
  trace.thread(0, 1).enter(12, "MPI_Mrecv").record(OTF2_EvtWriter_MpiMrecv, 13, 77, 8).leave(13);
  trace.rank(1).send(10, 11, {}).send(40, 41, {});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Mprobe@0", 10}, {"main/MPI_Recv@0", 28}}));
  EXPECT_EQ(result.total("bytes_rcvd"), 16);
  EXPECT_EQ(result.total("comms_recv"), 2);
  EXPECT_EQ(result.defects(), Counts());
}

#endif

}  // namespace
}  // namespace scout::test
