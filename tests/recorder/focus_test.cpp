// From a program's MPI_Pcontrol, or an option of `scout run`, to the findings of that part.
#include "recording.hpp"

namespace scout::test {
namespace {

class FocusedRecording : public Recording {
 protected:
  void analyze_again(const Words& options) const {
    const Outcome outcome = run(Words{recorder_build / "scout", experiment} + options);
    ASSERT_EQ(outcome.status, 0) << outcome;
  }
  void expect_first_late_rank(int rank) const {
    EXPECT_EQ(first_finding()["cause"]["ranks"][0], nlohmann::json({rank, rank}));
  }
};

TEST_F(FocusedRecording, FollowsMpiPcontrol) {
  const Outcome outcome = record(on_ranks(2, "stages", {"switched"}));
  EXPECT_THAT(outcome.out, HasSubstr("Only the part with the measurement switched on"));
  expect_first_late_rank(1);
  expect_sound_trace();
  EXPECT_EQ(result().value("visits", "main/MPI_Barrier", Rank{1}), 0);
  EXPECT_EQ(result().value("visits", "main/step/MPI_Allreduce", Rank{0}), 20);

  analyze_again({"--ignore-switch"});
  expect_first_late_rank(0);
  EXPECT_THAT(result().paths(), Not(Contains(HasSubstr("MEASUREMENT OFF"))));
}

TEST_F(FocusedRecording, TakesAFunctionAndProposesTheSteps) {
  const Words command{recorder_build / "scout", "run", "--within", "step", "-o", experiment};
  EXPECT_THAT(run(command + on_ranks(2, "stages"), launch()).out, HasSubstr("Only the part with --within step"));
  expect_first_late_rank(1);

  analyze_again({});
  expect_first_late_rank(0);
  std::istringstream options(json()["main_part"]["options"].get<std::string>());
  analyze_again({std::istream_iterator<std::string>(options), {}});
  expect_first_late_rank(1);
  EXPECT_EQ(result().value("visits", "main/MPI_Barrier", Rank{1}), 0);
}

}  // namespace
}  // namespace scout::test
