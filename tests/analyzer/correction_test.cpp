#include "generator/generator.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

/// Times are in microseconds here, so a message takes at least one tick.
class ClockCorrection : public testing::Test {
 protected:
  ClockCorrection() { trace.definitions.ticks_per_second = 1'000'000; }

  static double ticks(const Result& result, const char* metric, const char* path, unsigned rank, unsigned thread = 0) {
    return 1e6 * result.value(metric, path, Rank{rank}, thread);
  }

  TraceBuilder trace{3};
};

// The example of docs/root-causes.md.
TEST_F(ClockCorrection, MovesAReceiveBehindItsSendAndSpreadsTheJump) {
  trace.rank(0).send(100'000, 100'010, {.to = 1});
  trace.rank(1).receive(45'000, 90'000, {.from = 0}).compute(90'000, 1'090'000);
  const Result result = analyze(trace);
  EXPECT_NEAR(ticks(result, "mpi_latesender", "main/MPI_Recv", 1), 50'000, 0.5);
  EXPECT_NEAR(ticks(result, "time", "main/MPI_Recv", 1), 50'001, 0.5);
  EXPECT_NEAR(ticks(result, "time", "main/compute", 1), 999'990, 1.5);
  const Correction correction = result.summary().correction.value_or(Correction{});
  EXPECT_EQ(correction.violations, 1);
  EXPECT_EQ(correction.violations_left, 0);
  EXPECT_NEAR(correction.largest_violation, 0.01, 1e-9);
  EXPECT_NEAR(correction.largest_shift, 0.010001, 1e-9);
}

TEST_F(ClockCorrection, NeverPushesASendPastItsReceive) {
  trace.rank(0).send(100'000, 100'010, {.to = 1});
  trace.rank(1).compute(0, 40'000).send(40'000, 40'000, {.to = 2}).receive(50'000, 90'000, {.from = 0});
  trace.rank(2).receive(41'000, 41'001, {.from = 1});
  const Result result = analyze(trace);
  EXPECT_NEAR(ticks(result, "time", "main/compute", 1), 41'000, 0.5);
  EXPECT_NEAR(ticks(result, "mpi_latesender", "main/MPI_Recv", 1), 47'200, 0.5);
}

TEST_F(ClockCorrection, PassesAJumpOnAlongMessages) {
  trace.rank(0).send(100'000, 100'010, {.to = 1});
  trace.rank(1).receive(45'000, 90'000, {.from = 0}).send(90'000, 90'010, {.to = 2});
  trace.rank(2).receive(90'000, 95'000, {.from = 1});
  EXPECT_NEAR(ticks(analyze(trace), "time", "main", 2), 100'002, 0.5);
}

TEST_F(ClockCorrection, HoldsACollectiveUntilThoseItDependsOnHaveCome) {
  trace.rank(0).collective("MPI_Scan", 50'000, 50'010);
  trace.rank(1).collective("MPI_Scan", 90'000, 90'010);
  trace.rank(2).collective("MPI_Scan", 60'000, 70'000);
  const Result result = analyze(trace);
  EXPECT_NEAR(ticks(result, "time", "main", 0), 50'010, 0.5);
  EXPECT_NEAR(ticks(result, "time", "main", 2), 90'001, 0.5);
}

TEST_F(ClockCorrection, TakesTheWorkersAlongWithTheirMaster) {
  const OTF2_CommRef team = trace.definitions.team(1, 2);
  trace.rank(0).send(100'000, 100'010, {.to = 1});
  trace.rank(1).receive(45'000, 90'000, {.from = 0});
  trace.rank(1).fork(90'000).parallel(90'000, team).end_parallel(95'000, 95'000).join(95'000);
  trace.thread(1, 1).parallel(90'000, team).end_parallel(94'000, 95'000);
  EXPECT_NEAR(ticks(analyze(trace), "omp_ibarrier_wait", "main/!$omp parallel/!$omp implicit barrier", 1, 1), 1000,
              1.5);
}

TEST_F(ClockCorrection, LeavesATrifleAloneUnlessAsked) {
  trace.rank(0).send(100'000, 100'010, {.to = 1});
  trace.rank(1).receive(45'000, 99'995, {.from = 0});
  const Result by_default = analyze(trace);
  EXPECT_FALSE(by_default.summary().correction);
  EXPECT_EQ(by_default.defects().at("message_violations"), 1);
  EXPECT_NEAR(ticks(analyze(trace, {.time_correction = TimeCorrection::always}), "time", "main", 1), 100'001, 0.5);
}

TEST(DriftingClocks, GiveNearlyTheWaitsOfTrueOnes) {
  const TemporaryDirectory directory;
  generator::Recipe recipe{.shape = "halo", .ranks = 8, .events = 100'000};
  generator::generate(recipe, directory / "true");
  recipe.drift = 0.005;
  generator::generate(recipe, directory / "drifting");
  const auto error = [truth =
                          Result(scout::analyze(directory / "true")).table("mpi_latesender")](const Result& result) {
    double sum = 0;
    for (Table waits = result.table("mpi_latesender"); const auto& [cell, wait] : truth)
      sum += std::abs(waits[cell] - wait) / wait;
    return sum / static_cast<double>(truth.size());
  };

  const Result corrected(scout::analyze(directory / "drifting"));
  const Result as_recorded(scout::analyze(directory / "drifting", {.time_correction = TimeCorrection::never}));
  EXPECT_LT(error(corrected), error(as_recorded) / 2);
}

}  // namespace
}  // namespace scout::test
