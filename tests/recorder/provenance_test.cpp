// What `scout run` tells of the command, and what it keeps to itself.
#include "recording.hpp"

namespace scout::test {
namespace {

TEST_F(Recording, TellsWhatWasRunButNoSecret) {
  const Words command = Words{"env", "DB=hush-1", "OMP_NUM_THREADS=1"} +
                        on_ranks(1, "hangs", {"none", "--password=hush-2", "https://me:hush-3@example.org", "hush-4"});
  const Outcome outcome = record(command, {"API_TOKEN=hush-4", "OTHER=hush-5"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const nlohmann::json facts = json()["run"];
  EXPECT_THAT(facts["command"].get<std::string>(),
              testing::AllOf(testing::StartsWith("env DB=*** OMP_NUM_THREADS=1 "),
                             testing::EndsWith(" none --password=*** https://***@example.org ***")));
  EXPECT_THAT(facts["date"].get<std::string>(), testing::MatchesRegex("[0-9-]{10}T[0-9:]{8}Z"));
  EXPECT_EQ(facts["hosts"].get<std::string>() + '\n', run({"uname", "-n"}).out);
  EXPECT_THAT(facts["mpi"].get<std::string>(), testing::MatchesRegex("(Open MPI v|MPICH )[0-9][^ ]*"));
  EXPECT_EQ(run({"grep", "-r", "hush-", experiment}).status, 1);
  expect_sound_trace();
}

}  // namespace
}  // namespace scout::test
