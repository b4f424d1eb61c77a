// What `scout run` records of OpenMP, with GCC's runtime and with LLVM's.
#include <sched.h>

#include "recording.hpp"

namespace scout::test {
namespace {

using testing::ContainsRegex;

class Teams : public Recording, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (program_.filename() == "gcc") {
      program_ = recorded_programs / "teams";
    } else if (run({"sh", "-c", R"(clang -O2 -g -fopenmp "$0" -o "$1")", program_sources / "teams.c", program_})
                   .status != 0) {
      GTEST_SKIP() << "there is no clang with OpenMP";
    }
  }

  void record_way(const std::string& way, const std::string& output) const {
    const Outcome outcome = record({program_, way});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, testing::StartsWith(output + '\n'));
    EXPECT_THAT(outcome.err, HasSubstr("recorded a program without MPI, with"));
    expect_sound_trace();
  }

 private:
  fs::path program_ = folder / GetParam();
};

TEST_P(Teams, NameTheFunctionOfALateThread) {
  record_way("uneven", "40");
  EXPECT_EQ(json()["run"]["locations"], 2);
  EXPECT_EQ(sum("visits", "main/uneven/!$omp parallel @uneven@"), 2 * 20);
  EXPECT_GT(sum("omp_ibarrier_wait", "@uneven/!$omp implicit barrier@"), 0.05);
  const nlohmann::json finding = finding_of_kind("late_threads");
  EXPECT_THAT(finding["cause"]["call_path"], ElementsAre("main", "uneven", "!$omp parallel @uneven", "relax"));
  EXPECT_THAT(finding["cause"]["source"].get<std::string>(), HasSubstr("teams.c:"));
  EXPECT_EQ(finding["cause"]["is_estimate"], true);
  // The threads compute for 4 and 20 ms in each of 20 steps. That is CPU time, and so holds on a loaded machine too.
  EXPECT_NEAR(finding["gain"]["seconds"].get<double>(), 20 * 0.008, 0.04);
}

TEST_P(Teams, NameSerialCode) {
  record_way("serial", "40");
  EXPECT_THAT(finding_of_kind("serial_code")["cause"]["call_path"], ElementsAre("main", "serial", "prepare"));
}

TEST_P(Teams, FindTheWaitingForCriticalSectionsAndLocks) {
  record_way("critical", "40");
  EXPECT_GT(sum("omp_lock_contention_critical", "/!$omp critical @"), 0.02);
  experiment = folder / "locks";
  record_way("locks", "40");
  EXPECT_GT(sum("omp_lock_contention_api", "/omp_set_lock @"), 0.02);
  EXPECT_EQ(sum("visits", "/!$omp barrier @"), 2 * 20);
}

TEST_P(Teams, CountTasksAsWorkAndOnlyOnce) {
  record_way("tasks", "120");
  EXPECT_THAT(json()["functions"][0]["call_path"].dump(), ContainsRegex(R"(omp task @[a-z.]+","update"\])"));
  EXPECT_NEAR(json()["time"]["computation"].get<double>(), 20 * 4 * 0.004, 0.08);
}

TEST_P(Teams, RunEveryConstructAsWithoutTheRecorder) {
  record_way("assorted", "298300");
  // In each step, four regions have two threads, two more are nested in one of those, and the last has one thread.
  double members = 0;
  for (const auto& [cell, visits] : result().table("visits"))
    members += cell.substr(cell.rfind('/') + 1).starts_with("!$omp parallel") ? visits : 0;
  EXPECT_EQ(members, 20 * (4 * 2 + 2 * 2 + 1));
}

INSTANTIATE_TEST_SUITE_P(Recording, Teams, testing::Values("gcc", "llvm"), [](const auto& each) { return each.param; });

TEST_F(Recording, TakesOverThreadsThatRanBeforeMpi) {
  // The second has no launcher, and is recorded without MPI at first.
  for (const Words& command : {on_ranks(1, "hybrid", {"uneven"}), Words{recorded_programs / "hybrid", "uneven"}}) {
    experiment = folder / std::to_string(command.size());
    const Outcome outcome = record(command);
    ASSERT_EQ(outcome.status, 0) << outcome;
    expect_sound_trace();
    EXPECT_THAT(outcome.err, HasSubstr("22 MPI calls on 1 rank, with 20 parallel regions"));
    EXPECT_EQ(json()["run"]["locations"], 2);
    EXPECT_EQ(finding_of_kind("late_threads")["cause"]["call_path"].back(), "relax");
  }
}

TEST_F(Recording, FindsThreadsThatShareACore) {
  const std::string cpu = std::to_string(sched_getcpu());
  const Outcome outcome = record({"taskset", "-c", cpu, recorded_programs / "teams", "even"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const nlohmann::json first = json()["findings"][0];
  EXPECT_EQ(first["kind"], "slow_ranks");
  EXPECT_EQ(first["title"], "The 2 threads of rank 0 share one core");
  EXPECT_THAT(first["advice"].get<std::string>(), HasSubstr("OMP_NUM_THREADS=1"));
  EXPECT_GT(first["gain"]["share"], 0.35);
  EXPECT_THAT(result().dimensions().system.locations[1].cpus, testing::StartsWith(cpu + " of "));
  EXPECT_THAT(run_scout({"examine", experiment}).out, HasSubstr("1. The 2 threads of rank 0 share one core"));
}

TEST_F(Recording, ChecksOnlyTheRunTimeAgainstABaselineThatSawFewerThreads) {
  ASSERT_EQ(record(on_ranks(1, "hybrid", {"even"}), {"OMP_THREAD_LIMIT=1"}).status, 0);
  ASSERT_EQ(run_scout({"baseline", experiment, "-o", folder / "base.toml"}).status, 0);
  experiment = folder / "threads";
  ASSERT_EQ(record(on_ranks(1, "hybrid", {"even"})).status, 0);
  const Outcome outcome = run_scout({"check", experiment, "--baseline", folder / "base.toml"});
  EXPECT_LE(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("This run has 2 threads and the baseline 1"));
}

TEST_F(Recording, TakesAProgramWithoutMpiAsTheReferenceOfAScalingStudy) {
  const fs::path alone = experiment;
  ASSERT_EQ(record({recorded_programs / "teams", "even"}, {"OMP_THREAD_LIMIT=1"}).status, 0);
  experiment = folder / "ranks";
  ASSERT_EQ(record(on_ranks(2, "hybrid", {"even"}), {"OMP_THREAD_LIMIT=1"}).status, 0);
  const Outcome outcome = run_scout({"diff", alone, experiment});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("Ranks +1 +2\n"));
  EXPECT_THAT(outcome.out, HasSubstr("Computation scalability"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("Vanished")));  // the call paths match
}

}  // namespace
}  // namespace scout::test
