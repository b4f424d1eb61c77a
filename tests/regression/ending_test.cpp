// What `scout run` stores about how a run ended shows in every result.
#include "regression/runs.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;

class Ending : public RegressionTest {
 protected:
  /// A run that is healthy but for its properties.
  fs::path record_with(const std::string& properties) {
    fs::path run = record({.seconds = 60});
    write_text(run / "scout.run", properties);
    return run;
  }
};

TEST_F(Ending, AnIncompleteRunIsPartialEveryTime) {
  const fs::path run = record_with("SCOUT::INCOMPLETE=rank 1 called MPI_Abort\n");
  for (const auto& command : std::vector<std::vector<std::string>>{{run}, {run}, {"examine", run}}) {
    const Outcome outcome = run_scout(command);
    EXPECT_EQ(outcome.status, 4);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("PARTIAL: rank 1 called MPI_Abort."), Not(HasSubstr("healthy"))));
  }
  EXPECT_THAT(read_text(run / "scout.json"), AllOf(HasSubstr("\"partial\": true"), HasSubstr("incomplete_runs")));
  EXPECT_TRUE(exists(run / "scout.partial.cubex"));
}

TEST_F(Ending, IsReadFromThePropertiesOfTheArchive) {
  const fs::path run = copy_data("example", directory / "run");
  const std::string key = "OTF2::MPI_COMMUNICATION_COMPLETE";  // whose value is "true"
  std::string anchor = read_text(run / "traces.otf2");
  write_text(run / "traces.otf2", anchor.replace(anchor.find(key), key.size(), "SCOUT::INCOMPLETE"));
  EXPECT_TRUE(ended_with(run_scout({run}), 4, "partial: true"));
}

TEST_F(Ending, AFailureOrAnUnknownCallIsNeverHealthy) {
  ASSERT_THAT(run_scout({record_with("")}).out, HasSubstr("healthy"));
  EXPECT_THAT(run_scout({record_with("SCOUT::EXIT_STATUS=5\n")}).out,
              AllOf(HasSubstr("FAILED with exit status 5"), HasSubstr("failed runs: 1"), Not(HasSubstr("healthy"))));
  EXPECT_THAT(run_scout({record_with("SCOUT::UNKNOWN_CALLS=MPI_Pready,MPI_Parrived\n")}).out,
              AllOf(HasSubstr("2 (first: MPI_Pready,"), Not(HasSubstr("healthy"))));
}

}  // namespace
}  // namespace scout::test
