// Users keep reports, baselines and rules for years. version-1/ holds what release 1.0 wrote for data/example, and
// those files never change: a new version of a format gets a folder of its own.
#include <nlohmann/json.hpp>

#include "regression/runs.hpp"

namespace scout::test {
namespace {

const std::filesystem::path stored = source_directory / "tests/regression/version-1";

using Version1 = ExperimentTest;

TEST_F(Version1, ReportOpensWithItsValuesAndItsSummary) {
  const Outcome outcome = run_scout({"examine", stored / "scout.cubex", "--output", output});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("`assemble` on rank 0"));
  const auto then = nlohmann::json::parse(read_text(stored / "scout.json"));
  const auto now = nlohmann::json::parse(read_text(output / "scout.json"));
  EXPECT_EQ(now["run"]["events"], then["run"]["events"]);
  EXPECT_EQ(now["efficiency"]["parallel"], then["efficiency"]["parallel"]);
  EXPECT_NEAR(now["metrics"]["mpi_latesender"], then["metrics"]["mpi_latesender"], 1e-12);
}

TEST_F(Version1, JsonHasNoKeyThatHasGoneOrChangedItsType) {
  ASSERT_EQ(run_scout({experiment}).status, 0);
  const auto then = nlohmann::json::parse(read_text(stored / "scout.json"));
  const auto now = nlohmann::json::parse(read_text(experiment / "scout.json")).flatten();
  EXPECT_EQ(then["format_version"], 1);
  const auto leaves = then.flatten();
  for (const auto& [pointer, value] : leaves.items()) {
    // How long a list is, and what is null, depends on the findings.
    const auto is_later_item = testing::ContainsRegex("/[1-9]");
    if (value.is_null() || testing::Value(pointer, is_later_item)) continue;
    ASSERT_TRUE(now.contains(pointer)) << pointer;
    EXPECT_STREQ(now[pointer].type_name(), value.type_name()) << pointer;
  }
}

TEST_F(Version1, Hdf5OpensAndHasNoDatasetThatHasGoneOrChangedItsType) {
  ASSERT_EQ(run_scout({experiment, "--hdf5"}).status, 0);
  const Outcome outcome = run({"/usr/bin/python3", "-c", R"(
import sys, h5py
then, now = (h5py.File(name) for name in sys.argv[1:])
assert then.attrs["format_version"] == 1
names = []
then.visit(names.append)
datasets = [name for name in names if isinstance(then[name], h5py.Dataset)]
assert datasets
for name in datasets:
    assert (then[name][()].ndim, then[name].dtype.kind) == (now[name].ndim, now[name].dtype.kind), name
)",
                               stored / "scout.h5", experiment / "scout.h5"});
  if (outcome.err.find("No module named 'h5py'") != std::string::npos) GTEST_SKIP() << "needs h5py";
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(Version1, BaselineAndRulesStillJudge) {
  const Outcome outcome =
      run_scout({"check", experiment, "--baseline", stored / "baseline.toml", "--rules", stored / "rules.toml"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("pass  run time: 75.8 ms"));
  EXPECT_THAT(outcome.out, HasSubstr("pass  waiting: 55.2 ms"));
  EXPECT_THAT(outcome.out, HasSubstr("pass  mpi_latesender under `pipeline`"));
  EXPECT_THAT(outcome.out, HasSubstr("FAIL  efficient enough"));
}

TEST_F(Version1, BaselineIsNotFailedByWaitsThatItCouldNotSee) {
  TraceBuilder trace(2);
  for (std::uint32_t rank = 0; rank < 2; ++rank) trace.rank(rank).without_main().begin_program(0, "app", {}).init(0, 0);
  trace.rank(0).irecv(0, 0, 1, {.from = 1}).test(0, 99, 1).wait(99, 100, {1}, "MPI_Test");
  trace.rank(1).call("prepare", 0, 99).send(99, 100, {.to = 0});
  for (std::uint32_t rank = 0; rank < 2; ++rank) trace.rank(rank).finalize(100, 100).end_program(100);
  const std::string polling = trace.write(directory / "polling");
  const auto check = [&](const std::string& version) {
    write_text(directory / "baseline.toml", "format = 'scout baseline'\n" + version + R"(
program = "app"
ranks = 2
threads = 2
runs = 1
run_time = [100, 0]
waiting = [0, 0]
[functions]
prepare = { mean = [49.5, 0], slowest = [99, 0] }
)");
    return run_scout({"check", polling, "--baseline", directory / "baseline.toml"});
  };
  EXPECT_TRUE(ended_with(check("format_version = 1"), 0));
  EXPECT_THAT(check("format_version = 2\nhidden_waits = true").out, HasSubstr("FAIL  waiting: 49.5 s"));
}

}  // namespace
}  // namespace scout::test
