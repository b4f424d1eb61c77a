// When the machine fails the analysis.
#include <csignal>

#include "generator/generator.hpp"
#include "support/experiment.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Fault : public ExperimentTest {
 protected:
  void leave_earlier_result() {
    create_directories(output);
    write_text(output / "scout.cubex", earlier_report());
  }

  void expect_only_the_earlier_result() {
    EXPECT_THAT(list_directory(output), ElementsAre("scout.previous"));
    EXPECT_EQ(read_text(output / "scout.previous/scout.cubex"), earlier_report());
  }
};

TEST_F(Fault, AFullDiskLosesNothing) {
  create_directory(output);
  write_text(directory / "earlier", earlier_report());
  const std::string on_a_small_disk = R"(mount -t tmpfs -o size=32k none "$1" && cp "$1/../earlier" "$1/scout.cubex")";
  if (run({"unshare", "--map-root-user", "--mount", "sh", "-c", on_a_small_disk, "sh", output}).status != 0) {
    GTEST_SKIP() << "this user may not mount a file system";
  }
  const Outcome outcome =
      run({"unshare", "--map-root-user", "--mount", "sh", "-c",
           on_a_small_disk + R"(; "$2" --quiet --output "$1" "$3"; echo $?; ls -A "$1"; cat "$1"/scout.previous/*)",
           "sh", output, scout_program, experiment});
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
  EXPECT_EQ(outcome.out, "3\nscout.previous\n" + earlier_report());
}

TEST_F(Fault, AQuotaLosesNothing) {
  leave_earlier_result();
  EXPECT_TRUE(ended_with(run_scout({"--output", output, experiment}, {.ulimit = "-f 16"}), 3, "File too large"));
  expect_only_the_earlier_result();
}

TEST_F(Fault, SigtermLosesNothing) {
  const auto job = catch_at_work(0);
  kill(stopped, SIGTERM);
  kill(stopped, SIGCONT);
  EXPECT_EQ(job->wait().status, 128 + SIGTERM);
  expect_only_the_earlier_result();
}

TEST_F(Fault, AKilledRankEndsTheOthersAndBlocksNoLaterRun) {
  const auto job = catch_at_work(2);
  kill(stopped, SIGKILL);
  EXPECT_NE(job->wait().status, 0);
  EXPECT_FALSE(exists(output / "scout.cubex"));
  EXPECT_EQ(read_text(output / "scout.previous/scout.cubex"), earlier_report());

  EXPECT_TRUE(ended_with(run_scout({"--output", output, experiment}), 0));
  EXPECT_THAT(list_directory(output), testing::Each(testing::Not(testing::StartsWith("."))));
}

TEST_F(Fault, TooLittleMemoryIsCuredByScratchFiles) {
  if (!can_limit_memory) GTEST_SKIP();
  const std::filesystem::path trace = directory / "ring";
  generator::generate({.shape = "ring", .ranks = 8, .events = 8'000'000}, trace);
  const Launch cramped{.ulimit = "-d 32000"};
  leave_earlier_result();

  EXPECT_TRUE(ended_with(run_scout({"--threads", "1", "--output", output, trace}, cramped), 3, "--scratch"));
  expect_only_the_earlier_result();

  const TemporaryDirectory scratch;
  ASSERT_TRUE(
      ended_with(run_scout({"--threads", "1", "--scratch", scratch.path(), "--output", output, trace}, cramped), 0));
  EXPECT_TRUE(report(output / "scout.cubex").agrees_with(Result(scout::analyze(trace))));
  EXPECT_THAT(list_directory(scratch.path()), ElementsAre());
}

TEST_F(Fault, TheMemoryThatARefusalAsksForIsEnough) {
  if (!can_limit_memory) GTEST_SKIP();
  const std::filesystem::path trace = directory / "windows";
  generator::generate({.shape = "one-sided", .events = 6'000'000}, trace);
  const Outcome refusal = run_scout({"--threads", "1", trace}, {.ulimit = "-d 60000"});
  ASSERT_TRUE(ended_with(refusal, 3, "needs up to "));
  const int megabytes = std::stoi(refusal.err.substr(refusal.err.find("up to ") + 6));
  const Launch enough{.ulimit = "-d " + std::to_string(megabytes * 1'000'000 / 1024)};
  EXPECT_TRUE(ended_with(run_scout({"--threads", "1", trace}, enough), 0));
}

TEST_F(Fault, ARefusalAdvisesOnlyWhatWouldHelp) {
  if (!can_limit_memory) GTEST_SKIP();
  const std::filesystem::path trace = directory / "threads";
  generator::generate({.shape = "many-threads", .threads = 4, .events = 6'000'000}, trace);
  const TemporaryDirectory scratch;
  const Launch few_addresses{.ulimit = "-v 100000"};
  for (const Outcome& refusal : {run_scout({"--threads", "1", trace}, few_addresses),
                                 run_scout({"--threads", "1", "--scratch", scratch.path(), trace}, few_addresses)}) {
    EXPECT_TRUE(ended_with(refusal, 3, "aise ulimit -v"));
    EXPECT_THAT(refusal.err, testing::Not(testing::HasSubstr("--scratch"))) << "files take addresses too";
  }
}

TEST_F(Fault, AScratchDirectoryThatCannotBeIsNamed) {
  EXPECT_TRUE(ended_with(run_scout({"--scratch", experiment / "traces.def/tables", experiment}), 3, "tables"));
}

}  // namespace
}  // namespace scout::test
