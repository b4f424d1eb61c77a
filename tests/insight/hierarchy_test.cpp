#include "insight/hierarchy.hpp"

#include <gmock/gmock.h>

#include "insight/regression/checks.hpp"
#include "scout/cube_reader.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

Result derived_from(const TraceBuilder& trace) {
  const Result result = analyze(trace);
  return Result(derive_hierarchy(result.dimensions(), result.analysis().values));
}

TEST(Hierarchy, SplitsTimeByPurpose) {
  TraceBuilder trace(2);
  trace.rank(0).init(0, 5).compute(5, 30).send(30, 31, {.to = 1}).call("MPI_File_write_at_all", 31, 40);
  trace.rank(1).init(0, 5).compute(5, 10).receive(10, 32, {.from = 0}).call("MPI_Comm_rank", 32, 34);
  const Result report = derived_from(trace);
  EXPECT_EQ(report.total("time"), 74);
  EXPECT_EQ(report.table("comp"), (Table{{"main/compute@0", 25}, {"main/compute@1", 5}}));
  EXPECT_EQ(report.total("mpi"), 44);
  EXPECT_EQ(report.total("mpi_management"), 12);
  EXPECT_EQ(report.table("mpi_point2point"), (Table{{"main/MPI_Send@0", 1}, {"main/MPI_Recv@1", 22}}));
  EXPECT_EQ(report.total("mpi_io_collective"), 9);
  EXPECT_EQ(report.total("mpi_file_cwops"), 1);
  EXPECT_EQ(report.total("bytes"), 16);
  EXPECT_EQ(report.table("mpi_wait_terminal"), (Table{{"main/MPI_Recv@1", 20}}));
  EXPECT_EQ(report.table("delay"), (Table{{"main/compute@0", 20}}));
  EXPECT_EQ(report.table("imbalance_above"), (Table{{"main/compute@0", 10}}));
  EXPECT_FALSE(report.dimensions().find_metric("omp_time"));
}

TEST(Hierarchy, CountsWaitingForACollectiveRequestAsCollective) {
  TraceBuilder trace(2);
  trace.rank(0).icollective("MPI_Iallreduce", 0, 0, 1).wait(0, 32, {1});
  trace.rank(1).compute(0, 30).icollective("MPI_Iallreduce", 30, 30, 1).wait(30, 32, {1});
  const Result report = derived_from(trace);
  EXPECT_EQ(report.table("mpi_collective"), (Table{{"main/MPI_Wait@0", 30}}));
  EXPECT_EQ(report.table("mpi_point2point"), (Table{{"main/MPI_Wait@0", 2}, {"main/MPI_Wait@1", 2}}));
  EXPECT_EQ(report.table("imbalance_below_singularity"), (Table{{"main/compute@0", 15}}));
}

TEST(Hierarchy, AddsIdleThreadsOnceHoweverOftenItIsDerived) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).call("setup", 0, 50).fork(50).parallel(50, team).compute(50, 60).end_parallel(60, 90).join(90);
  trace.thread(0, 1).parallel(50, team).compute(50, 90).end_parallel(90, 90);
  const Result result = analyze(trace);
  Report derived = derive_hierarchy(result.dimensions(), result.analysis().values);
  normalise(derived);
  const Result again(derive_hierarchy(derived.dimensions, derived.values));
  EXPECT_EQ(again.table("omp_idle_threads"), (Table{{"main/setup@0.1", 50}}));
  EXPECT_EQ(again.total("time"), 180);
  EXPECT_EQ(again.total("omp_ibarrier"), 30);
}

TEST(Hierarchy, KeepsIdleWorkersBesidePosixThreads) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).call("pthread_create", 0, 1).call("setup", 1, 50).fork(50);
  trace.rank(0).parallel(50, team).compute(50, 90).end_parallel(90, 90).join(90);
  trace.thread(0, 1).parallel(50, team).compute(50, 90).end_parallel(90, 90);
  trace.thread(0, 2).begin_thread(1).call("log", 1, 11).end_thread(11);
  trace.thread(0, 3).call("poll", 1, 21);
  const Result result = analyze(trace);
  const Values& values = result.analysis().values;

  const Result derived(derive_hierarchy(result.dimensions(), values));
  EXPECT_EQ(derived.table("omp_idle_threads"), (Table{{"main/pthread_create@0.1", 1}, {"main/setup@0.1", 49}}));
  const Assessment assessment = assess(result.dimensions(), values, result.summary());
  EXPECT_EQ(assessment.allocation, 90 + 90 + 10 + 20);
  EXPECT_EQ(assessment.waiting, 50);
  EXPECT_DOUBLE_EQ(assessment.findings.at(0).share, 49.0 / 210);

  Measurement run{"run", derive_hierarchy(result.dimensions(), values), result.summary()};
  normalise(run.report);
  const Budget budget{.metric = "omp_idle_threads", .max = {{10, Measure::Unit::seconds, "10 s"}}};
  EXPECT_THAT(check_budgets(run, {&budget, 1}).at(0).result, testing::StartsWith("50.0 s"));
}

TEST(Hierarchy, EqualsThatOfScalasca) {
  if (!exists(shared_directory)) GTEST_SKIP();
  for (const char* name : {"npb-bt-16", "lulesh-8x2"}) {
    const std::filesystem::path directory = shared_directory / "cases/recorded" / name;
    const Report input = read_cube(directory / "scalasca.cubex");
    const Report actual = derive_hierarchy(input.dimensions, input.values);
    const Report expected = read_cube(directory / "scalasca-trace.cubex");
    for (std::size_t id = 0; const MetricDefinition& metric : expected.dimensions.metrics) {
      const std::size_t ours = actual.dimensions.find_metric(metric.name).value_or(actual.values.size());
      Cells difference = to_exclusive(expected.values[id++], expected.dimensions.tree);
      for (const Cell& cell : actual.values.at(ours)) difference.push_back({cell.path, cell.location, -cell.value});
      merge_duplicates(difference);
      for (const Cell& cell : difference) ASSERT_NEAR(cell.value, 0, 1e-8) << name << " " << metric.name;
    }
  }
}

}  // namespace
}  // namespace scout::test
