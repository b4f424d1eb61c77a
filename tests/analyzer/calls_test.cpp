// From records to calls: the call tree, time and visits, whoever wrote the trace.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;

TEST(Calls, HaveInclusiveTimeAndVisits) {
  TraceBuilder trace(1);
  trace.rank(0).enter(10, "solve").compute(12, 15).compute(20, 24).leave(30).compute(30, 31);
  const Result result = analyze(trace);
  EXPECT_TRUE(
      result.has("time", {{"main@0", 31}, {"main/solve@0", 20}, {"main/solve/compute@0", 7}, {"main/compute@0", 1}}));
  EXPECT_EQ(result.value("visits", "main/solve/compute", Rank{0}), 2);
}

TEST(Calls, AreNumberedByFirstAppearanceAfterTheDefinedOnes) {
  TraceBuilder trace(2);
  trace.definitions.define(OTF2_GlobalDefWriter_WriteCallpath, 0, OTF2_UNDEFINED_CALLPATH,
                           trace.definitions.region("unused"));
  trace.rank(0).enter(5, "b").call("b", 6, 7).leave(8);
  trace.rank(1).call("a", 1, 2).call("b", 3, 4);
  EXPECT_THAT(analyze(trace, {}, 2).paths(), ElementsAre("unused", "main", "main/b", "main/b/b", "main/a"));
}

TEST(Calls, EndWithTheStreamAndIgnoreASurplusLeave) {
  TraceBuilder trace(1);
  trace.rank(0).without_main().leave(1).enter(10, "solve").enter(12, "step").compute(15, 30);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("time", {{"solve@0", 20}, {"solve/step@0", 18}, {"solve/step/compute@0", 15}}));
  EXPECT_EQ(result.defects().at("unclosed_calls"), 2);
  EXPECT_EQ(result.defects().at("surplus_leaves"), 1);
}

TEST(Calls, OfAnUndefinedRegionAreUnknown) {
  TraceBuilder trace(1);
  trace.rank(0).record(OTF2_EvtWriter_Enter, 1, 4'000'000'000).record(OTF2_EvtWriter_Leave, 5, 4'000'000'000);
  const Result result = analyze(trace);
  EXPECT_EQ(result.value("time", "main/UNKNOWN", Rank{0}), 4);
  EXPECT_TRUE(result.defects().contains("undefined_references"));
}

TEST(Calls, HangUnderTheProgramOfTheirCommandLine) {
  TraceBuilder trace(3);
  trace.rank(0).begin_program(0, "/bin/app", {"-x"}).compute(0, 5).end_program(6);
  trace.rank(1).begin_program(0, "/bin/app", {"-x"}).end_program(7);
  trace.rank(2).begin_program(0, "/bin/app", {"-y"}).end_program(8);
  const Result result = analyze(trace);
  EXPECT_THAT(result.paths(), ElementsAre("app", "app/compute", "app"));
  EXPECT_EQ(result.dimensions().region_of(PathId{2}).canonical_name, "/bin/app -y");
}

TEST(BufferFlush, FollowsTheRecordThatTriggeredIt) {
  TraceBuilder trace(1);
  trace.rank(0).record(OTF2_EvtWriter_BufferFlush, 10, 13).enter(10, "solve");
  trace.rank(0).record(OTF2_EvtWriter_BufferFlush, 20, 25).leave(20).compute(30, 31);
  const Result result = analyze(trace);
  EXPECT_EQ(result.value("time", "main/solve/TRACE BUFFER FLUSH", Rank{0}), 3);
  EXPECT_EQ(result.value("time", "main/TRACE BUFFER FLUSH", Rank{0}), 5);
}

TEST(MeasurementOff, IsACall) {
  TraceBuilder trace(1);
  trace.rank(0).record(OTF2_EvtWriter_MeasurementOnOff, 5, OTF2_MEASUREMENT_ON);
  trace.rank(0).record(OTF2_EvtWriter_MeasurementOnOff, 10, OTF2_MEASUREMENT_OFF);
  trace.rank(0).record(OTF2_EvtWriter_MeasurementOnOff, 12, OTF2_MEASUREMENT_OFF);
  trace.rank(0).record(OTF2_EvtWriter_MeasurementOnOff, 30, OTF2_MEASUREMENT_ON);
  EXPECT_TRUE(analyze(trace, {.classic = true}).has("time", {{"main@0", 30}, {"main/MEASUREMENT OFF@0", 20}}));
}

TEST(Samples, KeepOpenTheFramesThatDidNotChange) {
  TraceBuilder trace(1);
  trace.rank(0).without_main().sample(0, "main/solve", 3).sample(10, "main/solve", 1).sample(20, "main/output", 2);
  trace.rank(0).enter_context(25, "main/output/write", 2).leave_context(28, "main/output/write").sample(30, "main", 1);
  const Result result = analyze(trace);
  EXPECT_TRUE(
      result.has("time", {{"main@0", 30}, {"main/solve@0", 20}, {"main/output@0", 10}, {"main/output/write@0", 3}}));
  EXPECT_EQ(result.total("visits"), 4);
}

TEST(Clocks, FollowTheOffsetsAndTheResolution) {
  TraceBuilder trace(2);
  trace.definitions.ticks_per_second = 10;
  trace.rank(0).send(300, 310, {.to = 1});
  // This clock runs at half the speed. The receive lies beyond the last offset, and lasts from 100 to 320.
  trace.rank(1).clock_offset(0, 0).clock_offset(20, 20).receive(50, 160, {.from = 0});
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/MPI_Recv@1", 20}}));
  EXPECT_EQ(result.value("time", "main/MPI_Recv", Rank{1}), 22);
}

TEST(Clocks, MayStartBeforeTheGlobalOffset) {
  TraceBuilder trace(2);
  trace.definitions.global_offset = 20;
  trace.rank(0).send(30, 31, {.to = 1});
  trace.rank(1).receive(10, 32, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {{"main/MPI_Recv@1", 20}}));
}

TEST(Regions, ThatAreDefinedTwiceAreOne) {
  TraceBuilder trace(2);
  for (const unsigned rank : {0U, 1U}) {
    trace.definitions.define_region({"compute"});
    trace.rank(rank).compute(0, 10);
  }
  EXPECT_THAT(analyze(trace).paths(), ElementsAre("main", "main/compute"));
}

TEST(Regions, KeepTheFirstDefinitionOfASparseId) {
  TraceBuilder trace(1);
  constexpr OTF2_RegionRef id = 4'000'000'000;
  for (const char* text : {"first", "second"}) {
    const OTF2_StringRef name = trace.definitions.string(text);
    trace.definitions.define(OTF2_GlobalDefWriter_WriteRegion, id, name, name, 0, 200, 200, 0, 0, 0, 0);
  }
  trace.rank(0).record(OTF2_EvtWriter_Enter, 1, id).record(OTF2_EvtWriter_Leave, 5, id);
  const Result result = analyze(trace);
  EXPECT_THAT(result.paths(), ElementsAre("main", "main/first"));
  EXPECT_EQ(result.dimensions().region_of(PathId{1}).role, "unknown");
  EXPECT_EQ(result.dimensions().region_of(PathId{1}).paradigm, "unknown");
  EXPECT_EQ(result.defects().at("duplicate_definitions"), 1);
}

TEST(Regions, OfAUserStayUserCodeWhateverTheirName) {
  TraceBuilder trace(2);
  trace.definitions.define_region({"MPI_Recv", OTF2_PARADIGM_USER});
  trace.rank(0).send(30, 31, {.to = 1});
  trace.rank(1).receive(10, 32, {.from = 0});
  EXPECT_TRUE(analyze(trace).has("mpi_latesender", {}));
}

TEST(Locations, OfAcceleratorsHaveTheirTimeAndThoseOfMetricsAreLeftOut) {
  TraceBuilder trace(1);
  trace.rank(0).compute(0, 10);
  trace.thread(0, 1, OTF2_LOCATION_TYPE_METRIC);
  trace.thread(0, 2, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM).call("kernel", 2, 50);
  trace.thread(0, 3).call("helper", 1, 4);
  const Result result = analyze(trace);
  ASSERT_EQ(result.dimensions().system.locations.size(), 3);
  EXPECT_TRUE(result.dimensions().system.locations[2].is_accelerator);
  EXPECT_EQ(result.value("time", "kernel", Rank{0}, 2), 48);
  EXPECT_TRUE(result.has("critical_path", {{"main/compute@0", 10}}));
  EXPECT_EQ(result.defects().at("skipped_locations"), 1);
}

TEST(Counters, AreInclusiveLikeTime) {
  TraceBuilder trace(1);
  const OTF2_MetricRef cycles = trace.definitions.counter("PAPI_TOT_CYC");
  trace.rank(0).reading(1, cycles, 1000).enter(1, "solve").reading(2, cycles, 1100).enter(2, "step");
  trace.rank(0).reading(3, cycles, 1400).leave(3).reading(4, cycles, 1450).leave(4);
  EXPECT_TRUE(analyze(trace).has("PAPI_TOT_CYC", {{"main@0", 450}, {"main/solve@0", 450}, {"main/solve/step@0", 300}}));
}

TEST(Counters, AreRenamedIfTheirNameIsTakenAndSkippedIfTheyDoNotAccumulate) {
  TraceBuilder trace(1);
  const OTF2_MetricRef time = trace.definitions.counter("time");
  trace.definitions.counter("temperature", OTF2_METRIC_ABSOLUTE_POINT);
  trace.rank(0).reading(1, time, 10).enter(1, "solve").reading(4, time, 17).leave(4);
  const Result result = analyze(trace);
  EXPECT_EQ(result.value("counter_time", "main/solve", Rank{0}), 7);
  EXPECT_FALSE(result.dimensions().find_metric("temperature"));
  EXPECT_EQ(result.defects().at("skipped_counters"), 1);
}

TEST(RecordedTrace, KeepsItsTopology) {
  const Result result(scout::analyze(data_directory / "cartesian"));
  const System& system = result.dimensions().system;
  ASSERT_FALSE(system.topologies.empty());
  EXPECT_EQ(system.processes.size(), 6);
  EXPECT_EQ(system.topologies.back().dimensions.size(), 2);
  EXPECT_EQ(system.topologies.back().coordinates.size(), 6);
}

}  // namespace
}  // namespace scout::test
