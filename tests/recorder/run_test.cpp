// `scout run` on real MPI programs, through the real launcher.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "scout/cube_reader.hpp"
#include "support/command.hpp"
#include "support/result.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Words = std::vector<std::string>;

const fs::path recorded_programs = SCOUT_RECORDED_PROGRAMS;
const fs::path program_sources = source_directory / "tests/recorder/programs";

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words on_ranks(int ranks, const fs::path& program, const Words& arguments = {}) {
  return Words{SCOUT_MPIEXEC, "-np", std::to_string(ranks), recorded_programs / program} + arguments;
}

class Recording : public testing::Test {
 protected:
  [[nodiscard]] Launch launch() const {
    return {.directory = folder.path(),
            .environment = {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                            "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_odls_base_sigkill_timeout=0",
                            "TRACE=" + (data_directory / "example").string()}};
  }
  [[nodiscard]] Words scout_run(const Words& command) const {
    return Words{scout_program, "run", "--output", experiment, "--"} + command;
  }
  [[nodiscard]] Outcome record(const Words& command) const { return run(scout_run(command), launch()); }
  [[nodiscard]] Result result() const { return Result(read_cube(experiment / "scout.cubex")); }
  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(read_text(experiment / "scout.json")); }

  void expect_sound_trace() const {
    EXPECT_EQ(run({"otf2-print", "--silent", "-Werror", experiment / "traces.otf2"}).status, 0);
    EXPECT_THAT(json()["defects"], IsEmpty());
    EXPECT_FALSE(exists(experiment / "logs"));
  }

  /// The program prints how long rank 0 waited.
  void expect_planted_wait(const Outcome& outcome, const std::string& metric, const std::string& path) const {
    ASSERT_EQ(outcome.status, 0) << outcome;
    const double waited = std::stod(outcome.out.substr(outcome.out.find("waited") + 6));
    EXPECT_NEAR(result().value(metric, path, Rank{0}), waited, 0.1 * waited);
    EXPECT_EQ(json()["findings"][0]["cause"]["ranks"], nlohmann::json::parse("[[1, 1]]")) << outcome;
    expect_sound_trace();
  }

  void expect_nothing_recorded(const Outcome& outcome, const std::string& reason) const {
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    EXPECT_FALSE(exists(experiment));
  }

  /// Returns the id of the launcher, once rank 0 waits for a rank that never sends.
  [[nodiscard]] pid_t wait_until_hanging(const Job& job) const {
    for (int i = 0; i < 6000 && !exists(folder / "hanging"); ++i) usleep(10'000);
    const std::string pid = std::to_string(job.pid());
    return std::stoi(read_text(fs::path("/proc") / pid / "task" / pid / "children"));
  }

  TemporaryDirectory folder;
  fs::path experiment = folder / "an experiment";
};

TEST_F(Recording, NamesTheSlowFunctionOfACProgram) {
  const Outcome outcome = record(on_ranks(2, "planted", {"20", "20000"}));
  expect_planted_wait(outcome, "mpi_wait_nxn", "main/converge/MPI_Allreduce");
  EXPECT_THAT(outcome.out, HasSubstr("1. `refine` on rank 1"));
  EXPECT_THAT(outcome.err, HasSubstr("recorded 44 MPI calls on 2 ranks, at an estimated overhead of"));
  EXPECT_THAT(json()["findings"][0]["cause"]["call_path"], ElementsAre("main", "refine"));
  EXPECT_THAT(run_scout({experiment}).out, HasSubstr("1. `refine` on rank 1"));
  EXPECT_THAT(run_scout({"examine", experiment}).out, HasSubstr("1. `refine` on rank 1"));
}

TEST_F(Recording, NamesTheSlowFunctionOfAFortranProgram) {
  if (run({"sh", "-c", SCOUT_MPIF90 " --version"}).status != 0) GTEST_SKIP() << "this MPI has no Fortran compiler";
  ASSERT_EQ(run({SCOUT_MPIF90, "-O2", "-g", program_sources / "planted.f90", "-o", "planted"}, launch()).status, 0);
  const Outcome outcome = record(on_ranks(2, folder / "planted", {"20", "20000"}));
  expect_planted_wait(outcome, "mpi_wait_nxn", "main/planted/converge/MPI_Allreduce");
  EXPECT_THAT(json()["findings"][0]["cause"]["call_path"], ElementsAre("main", "planted", "refine"));
}

TEST_F(Recording, FindsTheCallersOfAPythonProgram) {
  const Words probe{"-c", "from mpi4py import MPI; assert MPI.COMM_WORLD.size == 2"};
  if (run(on_ranks(2, "/usr/bin/python3", probe), launch()).status != 0)
    GTEST_SKIP() << "there is no mpi4py for this MPI";
  const Outcome outcome = record(on_ranks(2, "/usr/bin/python3", {program_sources / "planted.py"}));
  expect_planted_wait(outcome, "mpi_latesender", "planted.py/collect/MPI_Mprobe");
}

TEST_F(Recording, FollowsEveryKindOfCall) {
  const Outcome outcome = record(on_ranks(3, "calls"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_sound_trace();
  const Result report = result();
  // Twice `blocking`, then `with_requests`, `persistent`, `probes` and one message between the halves.
  constexpr int messages = 2 * 7 + 3 * 24 + 3 * 4 + 3 * 3 + 1;
  constexpr int bytes = 2 * (3 * 4 + 3 * 8 + 12) + 3 * 24 * 4 + 3 * 4 * 8 + 3 * 3 * 4 + 4;
  EXPECT_EQ(report.total("comms_send"), messages);
  EXPECT_EQ(report.total("comms_recv"), messages);
  EXPECT_EQ(report.total("bytes_sent"), bytes);
  EXPECT_EQ(report.total("bytes_cout"), report.total("bytes_cin"));
  EXPECT_EQ(report.value("bytes_cin", "main/rooted/MPI_Gatherv", Rank{1}), 4 + 8 + 12);
  EXPECT_EQ(report.value("bytes_cin", "main/communicators/MPI_Bcast", Rank{1}), 4);
  EXPECT_EQ(report.value("visits", "main/files/MPI_File_write_at_all", Rank{2}), 1);
  const std::string events = run({"otf2-print", experiment / "traces.otf2"}).out;
  for (const char* event :
       {"RMA_PUT", "RMA_GET", "RMA_ATOMIC", "RMA_GROUP_SYNC", "RMA_RELEASE_LOCK", "REQUEST_CANCELLED"}) {
    EXPECT_THAT(events, HasSubstr(event));
  }
}

TEST_F(Recording, LeavesAwkwardProgramsUnharmed) {
  const Words ways{"throw", "dlopen", "sleep", "threads", "fork", "often", "copy"};
  const Outcome outcome =
      run(Words{"sh", "-c", "echo input | \"$@\"", "sh"} + scout_run(on_ranks(2, "awkward", ways)), launch());
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::StartsWith("input\nfinished\n"));
  expect_sound_trace();
  // Each rank's main thread sends before each way and at the end, and its nine other threads 20 times each.
  EXPECT_EQ(result().total("comms_recv"), 2 * (7 + 1 + 9 * 20));
  EXPECT_LE(result().dimensions().system.locations.size(), 2 * 4);
}

TEST_F(Recording, FoldsPollsAndKeepsTheirTime) {
  ASSERT_EQ(record(on_ranks(2, "awkward", {"spin"})).status, 0);
  expect_sound_trace();
  EXPECT_LT(file_size(experiment / "traces/0.evt"), 20'000);
  EXPECT_GT(result().value("time", "main/spin_on_requests", Rank{0}), 0.1);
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
    expect_sound_trace();
  }
}

TEST_F(Recording, PassesOnASignalAndAnalysesWhatThereIs) {
  Job job(scout_run(on_ranks(2, "awkward", {"hang"})), launch());
  ASSERT_GT(wait_until_hanging(job), 0);
  kill(job.pid(), SIGTERM);
  EXPECT_THAT(job.wait().err, HasSubstr("2 ranks never reached MPI_Finalize"));
  EXPECT_GT(result().value("time", "main/end_early/MPI_Recv", Rank{0}), 0.1);
}

TEST_F(Recording, CanBeAnalysedAfterScoutItselfWasKilled) {
  Job job(scout_run(on_ranks(2, "awkward", {"hang"})), launch());
  const pid_t launcher = wait_until_hanging(job);
  EXPECT_THAT(run_scout({experiment}).err, HasSubstr("is still being recorded"));
  kill(job.pid(), SIGKILL);
  kill(launcher, SIGTERM);
  job.wait();
  const Outcome outcome = run_scout({experiment});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_GT(result().value("time", "main/end_early/MPI_Recv", Rank{0}), 0.1);
}

TEST_F(Recording, CanLeaveTheAnalysisForLater) {
  const Outcome outcome =
      run_scout(Words{"run", "--no-analysis", "-o", experiment} + on_ranks(1, "planted", {"1", "[1]"}), launch());
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(list_directory(experiment), ElementsAre("samples.tsv", "traces", "traces.def", "traces.otf2"));
  ASSERT_EQ(run_scout({experiment}).status, 0);
  const Result report = result();
  const Region& program = *std::ranges::max_element(report.dimensions().regions, {}, &Region::description);
  EXPECT_EQ(program.description + ' ' + program.name, "program planted");
}

TEST_F(Recording, KeepsEachJobOfAScript) {
  const std::string script = R"("$@" 1 1 && "$@" 5000 1 && "$@" 1 1)";
  ASSERT_EQ(record(Words{"sh", "-c", script, "sh"} + on_ranks(1, "planted")).status, 0);
  EXPECT_EQ(result().value("visits", "main/converge/MPI_Allreduce", Rank{0}), 5000);
  EXPECT_THAT(list_directory(experiment / "other-jobs"), ElementsAre("1", "3"));
}

TEST_F(Recording, StandsAsideIfARankLacksTheRecorder) {
  const Words without{":", "-np", "1", "env", "-u", "LD_PRELOAD", recorded_programs / "awkward"};
  const Outcome outcome = record(on_ranks(1, "awkward") + without);
  EXPECT_EQ(outcome.out, "finished\n");
  expect_nothing_recorded(outcome, "only 1 of 2 ranks had the recorder");
}

TEST_F(Recording, SaysWhyNothingWasRecorded) {
  expect_nothing_recorded(record({"true"}), "never called MPI_Init");
  expect_nothing_recorded(record({"./absent"}), "cannot run ./absent: No such file");
  expect_nothing_recorded(record({recorded_programs / "with-static-mpi"}), "with-static-mpi is linked statically");
  const Outcome other = record({recorded_programs / "with-other-mpi"});
  expect_nothing_recorded(other, "uses another MPI");
  EXPECT_EQ(other.out, "finished\n");
  EXPECT_EQ(record({"sh", "-c", "exit 7"}).status, 7);
}

TEST_F(Recording, LeavesTheRecordingToScoreP) {
  const Outcome outcome = record({recorded_programs / "with-score-p"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("has Score-P in it"));
  EXPECT_THAT(outcome.out, HasSubstr("`assemble` on rank 0"));
  EXPECT_THAT(list_directory(experiment), Not(Contains("logs")));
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

}  // namespace
}  // namespace scout::test
