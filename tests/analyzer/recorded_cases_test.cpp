// Real traces with their expected reports: those in data/, and more if they lie beside the checkout.
#include <sstream>

#include "scout/cube_reader.hpp"
#include "support/files.hpp"
#include "support/result.hpp"

namespace scout::test {
namespace {

/// Compares every cell with the folder's expected.cubex, whose values are without a correction of the clocks.
testing::AssertionResult agrees_with_expected_report(const std::filesystem::path& folder, unsigned threads) {
  const Result result(scout::analyze(folder, {.classic = true, .time_correction = TimeCorrection::never}, threads));
  return result.agrees_with(Result(read_cube(folder / "expected.cubex")), 1e-7)
         << " in " << folder << " with " << threads << " threads";
}

TEST(RecordedCases, AgreeWithTheirExpectedReports) {
  for (const char* name : {"p2p", "probe", "collectives", "nonblocking-collectives", "omp-barriers", "omp-tasks",
                           "omp-locks", "rma-fence", "rma-pscw", "rma-lock"}) {
    for (const unsigned threads : {1U, 3U}) EXPECT_TRUE(agrees_with_expected_report(data_directory / name, threads));
  }
}

class SharedCases : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(cases / "INDEX.tsv")) GTEST_SKIP() << "there is no " << cases;
  }

  const std::filesystem::path cases = shared_directory / "cases";
};

TEST_F(SharedCases, AgreeWithTheirExpectedReports) {
  std::istringstream index(read_text(cases / "INDEX.tsv"));
  std::string line;
  std::getline(index, line);
  unsigned count = 0;
  while (std::getline(index, line)) {
    EXPECT_TRUE(agrees_with_expected_report(cases / line.substr(0, line.find('\t')), 1 + count++ % 3));
  }
  EXPECT_GT(count, 0);
}

TEST_F(SharedCases, AreReplayedExactlyWithNoChange) {
  std::istringstream index(read_text(cases / "INDEX.tsv"));
  std::string line;
  std::getline(index, line);
  while (std::getline(index, line)) {
    const std::string name = line.substr(0, line.find('\t'));
    EXPECT_EQ(analyze_on_threads(cases / name, {}, 2).replay_error, 0) << name;
  }
}

TEST_F(SharedCases, CountersEqualScorePsProfileBelowTheProgram) {
  const std::filesystem::path folder = cases / "recorded/rusage-metrics";
  const auto below_the_program = [](const Result& result) {
    Table table = result.table("ru_utime");
    std::erase_if(table, [](const auto& cell) { return cell.first.find('/') == std::string::npos; });
    return table;
  };
  const Table expected = below_the_program(Result(read_cube(folder / "profile.cubex")));
  EXPECT_FALSE(expected.empty());
  EXPECT_EQ(below_the_program(Result(scout::analyze(folder))), expected);
}

TEST_F(SharedCases, DriftingClocksArePutRight) {
  const std::filesystem::path folder = cases / "recorded/npb-cg-8-drift";
  const Result truth(read_cube(folder / "without-drift.cubex"));
  const Result result(scout::analyze(folder, {.classic = true}));
  EXPECT_EQ(result.summary().correction.value_or(Correction{.violations_left = 1}).violations_left, 0);
  for (const char* metric : {"time", "mpi_latesender", "mpi_latereceiver"}) {
    EXPECT_NEAR(result.total(metric) / truth.total(metric), 1, 0.03) << metric;
  }
}

}  // namespace
}  // namespace scout::test
