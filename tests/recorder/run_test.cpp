// What `scout run` records, and from which programs and launchers.
#include "recorder/convert/names.hpp"
#include "recording.hpp"

namespace scout::test {
namespace {

TEST_F(Recording, NamesTheSlowFunctionOfACProgram) {
  const Outcome outcome = record(on_ranks(2, "planted", {"20", "20000"}));
  expect_planted_wait(outcome, "mpi_wait_nxn", "main/converge/MPI_Allreduce");
  EXPECT_THAT(outcome.out, HasSubstr(". `refine` on rank 1"));
  EXPECT_THAT(outcome.err, HasSubstr("recorded 44 MPI calls on 2 ranks, at an estimated overhead of"));
  EXPECT_THAT(first_finding()["cause"]["call_path"], ElementsAre("main", "refine"));
  EXPECT_THAT(run_scout({experiment}).out, HasSubstr(". `refine` on rank 1"));
  EXPECT_THAT(run_scout({"examine", experiment}).out, HasSubstr(". `refine` on rank 1"));
}

TEST_F(Recording, NamesTheSlowFunctionOfAFortranProgram) {
  if (run({"sh", "-c", mpif90 + " --version"}).status != 0) GTEST_SKIP() << "this MPI has no Fortran compiler";
  ASSERT_EQ(run({mpif90, "-O2", "-g", program_sources / "planted.f90", "-o", "planted"}, launch()).status, 0);
  const Outcome outcome = record(on_ranks(2, folder / "planted", {"20", "20000"}));
  expect_planted_wait(outcome, "mpi_wait_nxn", "main/planted/converge/MPI_Allreduce");
  EXPECT_THAT(first_finding()["cause"]["call_path"], ElementsAre("main", "planted", "refine"));
}

TEST_F(Recording, FindsTheCallersOfAPythonProgram) {
  const Words probe{"-c", "from mpi4py import MPI; assert MPI.COMM_WORLD.size == 2"};
  if (run(on_ranks(2, python, probe), launch()).status != 0) GTEST_SKIP() << "there is no mpi4py for this MPI";
  const Outcome outcome = record(on_ranks(2, python, {program_sources / "planted.py"}));
  EXPECT_EQ(property("PROGRAM"), "python3 planted.py");
  expect_planted_wait(outcome, "mpi_latesender", "planted.py/collect/MPI_Mprobe");

  // Its buffers go through the large-count calls, where the MPI has them.
  experiment = folder / "buffers";
  write_text(folder / "ring.py", "from mpi4py import MPI\nMPI.COMM_WORLD.Sendrecv_replace(bytearray(9), 0, 0, 0)\n");
  ASSERT_EQ(record(on_ranks(1, python, {"-m", "mpi4py", "ring.py"})).status, 0);
  EXPECT_EQ(result().total("bytes_rcvd"), 9);
  EXPECT_EQ(property("PROGRAM"), "python3 ring.py");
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

TEST_F(Recording, CountsWaitsAndTestsOfFileRequestsAsFileIo) {
  const Outcome outcome = record(on_ranks(3, "calls"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_sound_trace();
  const Result report = result();
  for (const Rank rank : {Rank{0}, Rank{1}, Rank{2}}) {
    EXPECT_EQ(report.value("visits", "main/files/MPI_Wait/FILE REQUEST", rank), 1);
    const double tests = report.value("visits", "main/files/MPI_Test", rank);
    EXPECT_GE(tests, 1);
    EXPECT_EQ(report.value("visits", "main/files/MPI_Test/FILE REQUEST", rank), tests);
  }
}

TEST_F(Recording, MatchesTheMessagesAfterAReceiveThatIsFreedOrTruncated) {
  const Outcome outcome = record(on_ranks(2, "unusual", {"receives"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_sound_trace();
  const Result report = result();
  EXPECT_EQ(report.total("comms_recv"), 2 * 7);
  EXPECT_GT(report.value("mpi_latesender", "main/receives/MPI_Recv", Rank{0}), 0);
}

TEST_F(Recording, FollowsPersistentCollectives) {
  const Outcome outcome = record(on_ranks(2, "unusual", {"persistent"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_sound_trace();
  EXPECT_EQ(result().total("bytes_cin"), 3 * (2 * 2 * 4 + 2 * 16));
}

TEST_F(Recording, FollowsLargeCounts) {
  const Outcome outcome = record(on_ranks(2, "unusual", {"large"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  if (!outcome.out.starts_with("large")) GTEST_SKIP() << "this MPI has no large-count calls";
  expect_sound_trace();
  EXPECT_EQ(result().value("bytes_rcvd", "main/large/MPI_Recv", Rank{1}), 12);
  EXPECT_EQ(result().total("bytes_cin"), 2 * 2 * 4);
}

TEST_F(Recording, FollowsANonBlockingExchange) {
  const Outcome outcome = record(on_ranks(2, "unusual", {"exchange"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  if (!outcome.out.starts_with("exchange")) GTEST_SKIP() << "this MPI has no MPI_Isendrecv";
  expect_sound_trace();
  EXPECT_EQ(result().total("bytes_sent"), 2 * 4);
  EXPECT_EQ(result().total("bytes_rcvd"), 2 * 4);
}

TEST_F(Recording, ReportsCallsThatItDoesNotUnderstand) {
  const Outcome outcome = record(on_ranks(2, "unusual", {"unknown"}));
  const std::string calls = outcome.out.substr(0, outcome.out.find('\n'));
  ASSERT_THAT(calls, testing::StartsWith("MPI_")) << outcome;
  EXPECT_EQ(property("UNKNOWN_CALLS"), calls);
  const std::string last = calls.substr(calls.rfind(',') + 1);
  EXPECT_THAT(outcome.err, HasSubstr(last));
  EXPECT_THAT(run({"otf2-print", "-G", experiment / "traces.otf2"}).out,
              testing::ContainsRegex('"' + last + "\"[^\n]*Paradigm: \"?MPI"));
}

TEST_F(Recording, FollowsAProgramThatOpensMpiItself) {
  const Outcome outcome = record(on_ranks(2, "opener"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("recorded 4 MPI calls on 2 ranks"));
}

TEST_F(Recording, LeavesAProgramItsSignals) {
  for (const Words& ways : {Words{"signalfd"}, Words{"handle", "reset"}}) {
    experiment = folder / ways[0];
    const Outcome outcome = record(on_ranks(2, "awkward", ways));
    ASSERT_EQ(outcome.status, 0) << outcome;
  }
}

TEST_F(Recording, GoesOnSamplingAProgramThatHandlesItsSignal) {
  const Outcome outcome = record(on_ranks(2, "planted", {"20", "20000", "handle SIGURG"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_GT(result().value("time", "main/refine", Rank{1}), 0.4);
}

class OpenMpiRecording : public Recording {
  void SetUp() override {
    if (run({mpiexec, "--version"}).out.find("Open") == std::string::npos) GTEST_SKIP() << "the MPI is not Open MPI";
  }
};

TEST_F(OpenMpiRecording, ReachesTheRanksOfOtherNodes) {
  // It runs the command here, with as little environment as a login has, and a temporary directory of its own.
  write_text(folder / "agent",
             "#!/bin/sh\nshift\nmkdir node\nexec env -i HOME=. PATH=/usr/bin:/bin TMPDIR=\"$PWD/node\" sh -c \"$*\"\n");
  permissions(folder / "agent", fs::perms::owner_all);
  const std::string agent = (folder / "agent").string();
  const Outcome outcome =
      record({mpiexec, "--host", "127.0.0.2:2", "--bind-to", "none", "-np", "2", recorded_programs / "awkward"},
             {"OMPI_MCA_plm_rsh_agent=" + agent, "PRTE_MCA_plm_ssh_agent=" + agent});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(exists(folder / "node"));
  EXPECT_THAT(outcome.err, HasSubstr("on 2 ranks"));
  expect_sound_trace();
}

TEST_F(OpenMpiRecording, FindsAProgramInTheLaunchersPath) {
  const Outcome outcome = record({mpiexec, "--path", recorded_programs, "-np", "1", "planted", "1", "1"});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(ProgramName, IsThatOfTheScriptForAnInterpreter) {
  const auto name = [](std::string command) {
    std::ranges::replace(command, ' ', '\0');
    return recorder::program_name(command);
  };
  EXPECT_EQ(name("./bin/heat input.py"), "heat");
  EXPECT_EQ(name("/usr/bin/python3.11 -u -W ignore cases/a.py secret"), "python3.11 a.py");
  EXPECT_EQ(name("python3 -m mpi4py -rc threads=0 b.py"), "python3 b.py");
  EXPECT_EQ(name("python3 -m mpi4py -m solver.cli secret"), "python3 -m solver.cli");
  EXPECT_EQ(name("python3 -mcProfile -o out b.py"), "python3 -m cProfile b.py");
  EXPECT_EQ(name("julia --project -t 4 run.jl"), "julia run.jl");
  EXPECT_NE(name("python3 -c a()"), name("python3 -c b()"));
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

TEST_F(Recording, CanLeaveTheAnalysisForLater) {
  const Outcome outcome = run(
      Words{recorder_build / "scout", "run", "--no-analysis", "-o", experiment} + on_ranks(1, "planted", {"1", "[1]"}),
      launch());
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(list_directory(experiment), ElementsAre("traces", "traces.def", "traces.otf2"));
  ASSERT_EQ(run_scout({experiment}).status, 0);
  const Result report = result();
  const Region& program = *std::ranges::max_element(report.dimensions().regions, {}, &Region::description);
  EXPECT_EQ(program.description + ' ' + program.name, "program planted");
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
  expect_nothing_recorded(record(on_ranks(1, "/usr/bin/env", {"LD_PRELOAD=libm.so.6", recorded_programs / "opener"})),
                          "the command replaces LD_PRELOAD");
  EXPECT_EQ(record({"sh", "-c", "exit 7"}).status, 7);
}

TEST_F(Recording, LeavesTheRecordingToScoreP) {
  const Outcome outcome = record({recorded_programs / "with-score-p"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("has Score-P in it"));
  EXPECT_THAT(outcome.out, HasSubstr("`assemble` on rank 0"));
  EXPECT_THAT(list_directory(experiment), Not(Contains("scout.logs")));
  EXPECT_THAT(
      read_text(experiment / "scout.run"),
      testing::MatchesRegex("SCOUT::COMMAND=[^\n]*with-score-p'?\nSCOUT::DATE=[^\n]*\nSCOUT::PROGRAM=with-score-p\n"));
}

}  // namespace
}  // namespace scout::test
