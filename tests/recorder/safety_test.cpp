// What `scout run` does when the run or its file system goes wrong, and how it treats files that are not its own.
#include <csignal>

#include "recording.hpp"

namespace scout::test {
namespace {

Words on_file_system(const std::string& kind, int rank = 1) {
  return {"LD_PRELOAD=" + (recorded_programs / "libfile-system.so").string(),
          "ASAN_OPTIONS=verify_asan_link_order=0",
          "UCX_MEM_EVENTS=no",
          "OMPI_MCA_memory=^patcher",  // or they take over mmap
          "FILE_SYSTEM=" + kind,
          "FAULTY_RANK=" + std::to_string(rank)};
}

TEST_F(Recording, ComputesTheSameWhateverTheFileSystemAnswers) {
  for (const std::string kind : {"lost-replies", "unreadable"}) {
    for (const int rank : {0, 1}) {
      experiment = folder / (kind + std::to_string(rank));
      const Outcome outcome = record(on_ranks(2, "awkward"), on_file_system(kind, rank));
      EXPECT_THAT(outcome.out, testing::StartsWith("finished\n")) << outcome;
      EXPECT_EQ(outcome.status, kind == "unreadable" && rank == 0 ? 3 : 0) << outcome;
    }
  }
}

TEST_F(Recording, WritesItsLogsThroughToANetworkFileSystem) {
  const Outcome outcome = record(on_ranks(2, "awkward", {"threads"}), on_file_system("cached"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_sound_trace();
}

TEST_F(Recording, SaysThatALogLacksItsEnd) {
  const Outcome outcome = record(on_ranks(2, "awkward"), on_file_system("unreachable"));
  EXPECT_EQ(outcome.status, 4) << outcome;
  EXPECT_EQ(property("INCOMPLETE"), "1 rank never reached MPI_Finalize, or a log lacks its end");
  EXPECT_EQ(run_scout({experiment}).status, 4);
}

TEST_F(Recording, MissesTheLogOfAThread) {
  const std::string script = R"("$@" && rm "$SCOUT_LOGS/1/0.1")";
  EXPECT_EQ(record(Words{"sh", "-c", script, "sh"} + on_ranks(2, "awkward", {"threads"})).status, 4);
  EXPECT_THAT(property("INCOMPLETE"), HasSubstr("a log lacks its end"));
}

TEST_F(Recording, TakesNoNamesFromAProgramThatWasRebuiltMeanwhile) {
  const fs::path program = folder / "app";
  copy_file(recorded_programs / "planted", program);
  const Outcome outcome =
      record(Words{"sh", "-c", R"(app=$1; shift; "$@" && cp "$0" "$app")", recorded_programs / "hidden", program} +
             on_ranks(2, program, {"20", "20000"}));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr(program.string() + " is no longer the file that ran"));
  EXPECT_THAT(first_finding()["cause"]["call_path"], ElementsAre("main"));
}

TEST_F(Recording, LeavesHalfOfAQuotaToTheProgram) {
  const Outcome outcome = record(on_ranks(2, "awkward", {"often", "results"}), on_file_system("quota"));
  EXPECT_EQ(outcome.status, 4) << outcome;
  EXPECT_THAT(property("INCOMPLETE"), HasSubstr("Disk quota exceeded"));
  EXPECT_GT(result().total("syncs_coll"), 10'000);
}

TEST_F(Recording, LetsTheProgramFinishWhenTheLogCannotGrow) {
  const Outcome outcome = record(on_ranks(2, "awkward", {"limit", "often"}));
  EXPECT_EQ(outcome.status, 4) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("finished"));
  EXPECT_THAT(outcome.err, HasSubstr("the recording stopped before the program did: File too large"));
  EXPECT_GT(result().total("syncs_coll"), 1000);
}

TEST_F(Recording, KeepsTheFinalWaitOfAProgramThatDies) {
  for (const std::string way : {"abort", "crash", "kill"}) {
    experiment = folder / way;
    const Outcome outcome = record(on_ranks(2, "awkward", {way}));
    EXPECT_THAT(outcome.err, HasSubstr("the program ended with status " + std::to_string(outcome.status)));
    EXPECT_TRUE(way != "abort" || outcome.status == 42) << outcome;
    EXPECT_GT(result().value("time", "main/end_early/MPI_Recv", Rank{0}), 0.1) << way;
    EXPECT_EQ(run({"otf2-print", "--silent", "-Werror", experiment / "traces.otf2"}).status, 0);
    EXPECT_EQ(property("EXIT_STATUS"), std::to_string(outcome.status));
    EXPECT_EQ(run_scout({experiment}).status, 4) << way;
  }
}

TEST_F(Recording, RemembersAnAbortWithCodeZero) {
  const Outcome outcome = record(on_ranks(2, "awkward", {"abort0"}));
  EXPECT_NE(outcome.status, 0) << outcome;
  EXPECT_EQ(property("INCOMPLETE"), "rank 1 called MPI_Abort with code 0");
  EXPECT_EQ(run_scout({experiment}).status, 4);
  EXPECT_EQ(json()["partial"], true);
}

TEST_F(Recording, PassesOnASignalAndAnalysesWhatThereIs) {
  Job job(scout_run(on_ranks(2, "awkward", {"hang"})), launch());
  ASSERT_GT(wait_until_hanging(job), 0);
  kill(job.pid(), SIGTERM);
  EXPECT_THAT(job.wait().err, HasSubstr("2 ranks never reached MPI_Finalize"));
  EXPECT_GT(result().value("time", "main/end_early/MPI_Recv", Rank{0}), 0.1);
  EXPECT_EQ(property("INCOMPLETE"), "the run was ended by SIGTERM");
}

TEST_F(Recording, CanBeAnalysedAfterScoutItselfWasKilled) {
  Job job(scout_run(on_ranks(2, "awkward", {"hang"})), launch());
  const pid_t launcher = wait_until_hanging(job);
  EXPECT_THAT(run_scout({experiment}).err, HasSubstr("is still being recorded"));
  kill(job.pid(), SIGKILL);
  job.wait();
  EXPECT_THAT(run_scout({experiment}).err, HasSubstr("is still being recorded"));
  kill(launcher, SIGTERM);
  const Outcome outcome = run_scout({experiment});
  ASSERT_EQ(outcome.status, 4) << outcome;
  EXPECT_GT(result().value("time", "main/end_early/MPI_Recv", Rank{0}), 0.1);
}

TEST_F(Recording, WaitsForRanksThatOutliveTheCommand) {
  // The launcher does not get the descriptor of the lock, as under a batch system.
  const std::string script = R"(for n in 3 4 5 6 7 8 9; do eval "exec $n>&-"; done
                                "$@" & echo $! > launcher; until test -e hanging; do sleep 0.1; done)";
  const Outcome outcome = record(Words{"sh", "-c", script, "sh"} + on_ranks(2, "awkward", {"hang"}));
  EXPECT_THAT(outcome.err, HasSubstr("is still being recorded"));
  kill(std::stoi(read_text(folder / "launcher")), SIGTERM);
  EXPECT_EQ(run_scout({experiment}).status, 4);
}

TEST_F(Recording, KeepsEachJobOfAScript) {
  const std::string script = R"("$@" 1 1 && "$@" 5000 1 && "$@" 1 1)";
  ASSERT_EQ(record(Words{"sh", "-c", script, "sh"} + on_ranks(1, "planted")).status, 4);
  EXPECT_EQ(property("INCOMPLETE"), "this is only one of the command's 3 MPI jobs");
  EXPECT_EQ(result().value("visits", "main/converge/MPI_Allreduce", Rank{0}), 5000);
  EXPECT_THAT(list_directory(experiment / "other-jobs"), ElementsAre("1", "3"));
}

TEST_F(Recording, KeepsEachJobThatScorePTraced) {
  const Outcome outcome = record({"sh", "-c", R"("$0" && "$0" && "$0"; exit 5)", recorded_programs / "with-score-p"});
  EXPECT_EQ(outcome.status, 5) << outcome;
  EXPECT_THAT(read_text(experiment / "scout.run"),
              testing::EndsWith("SCOUT::EXIT_STATUS=5\nSCOUT::INCOMPLETE=this is only one of the command's 3 MPI jobs\n"
                                "SCOUT::PROGRAM=with-score-p\n"));
  const Words others = list_directory(experiment / "other-jobs");
  ASSERT_EQ(others.size(), 2);
  for (const std::string& job : others) EXPECT_TRUE(exists(experiment / "other-jobs" / job / "traces.otf2"));
}

TEST_F(Recording, KnowsOfAJobThatItCouldNotRecord) {
  const Words script{"sh", "-c", R"("$0" && "$@")", recorded_programs / "with-other-mpi"};
  EXPECT_EQ(record(script + on_ranks(1, "planted", {"1", "1"})).status, 4);
  EXPECT_THAT(property("INCOMPLETE"), HasSubstr("uses another MPI"));
}

TEST_F(Recording, NeverOverwritesAnExperiment) {
  create_directory(experiment);
  write_text(experiment / "traces.otf2", "precious");
  const Outcome outcome = record({"touch", "ran"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("never overwritten"));
  EXPECT_THAT(list_directory(experiment), ElementsAre("traces.otf2"));
  EXPECT_FALSE(exists(folder / "ran"));

  create_directory(folder / "scout_run_1");
  EXPECT_EQ(run_scout({"run", recorded_programs / "with-score-p"}, launch()).status, 0);
  EXPECT_TRUE(exists(folder / "scout_run_2/scout.cubex"));
}

TEST_F(Recording, KeepsWhatTheProgramWritesIntoTheExperiment) {
  const std::string script = R"sh(mkdir -p "$(dirname "$0")" && echo mine > "$0" && "$@")sh";
  for (const std::string name : {"logs/1/rank.0/stdout", "traces/shot.dat", "samples.tsv", "scout.json"}) {
    experiment = folder / fs::path(name).filename();
    const Outcome outcome = record(Words{"sh", "-c", script, experiment / name} + on_ranks(1, "planted", {"1", "1"}));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(run_scout({experiment}).status, 0) << name;
    EXPECT_EQ(read_text(experiment / name), "mine\n");
  }
  for (const std::string name : {"logs", "scout.logs"}) {
    experiment = folder / name;
    EXPECT_EQ(record({"sh", "-c", script, experiment / name / "app.log", "true"}).status, 3);
    EXPECT_THAT(list_directory(experiment / name), ElementsAre("app.log"));
  }
}

TEST_F(Recording, GetsWholeNodesFromSlurmForTheAnalysis) {
  write_text(folder / "scout", "#!/bin/sh\n");
  write_text(folder / "srun", "#!/bin/sh\necho \"$*\"; env | grep _PER_TASK=; true\n");
  for (const char* name : {"scout", "srun"}) permissions(folder / name, fs::perms::owner_all);
  const Outcome outcome = run({source_directory / "scripts/batch/slurm-one-job.sh", "./app"},
                              launch({"PATH=" + folder.path().string() + ":/usr/bin:/bin", "SLURM_JOB_ID=1",
                                      "SLURM_JOB_NUM_NODES=2", "SLURM_CPUS_PER_TASK=4", "SLURM_TRES_PER_TASK=cpu=4"}));
  EXPECT_THAT(outcome.out, HasSubstr("--whole")) << outcome;
  EXPECT_THAT(outcome.out, Not(HasSubstr("_PER_TASK")));
}

}  // namespace
}  // namespace scout::test
