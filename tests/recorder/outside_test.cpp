// What `scout run` sees outside MPI and OpenMP: the program's functions, its files, and its time off the CPU.
#include <sched.h>

#include "recording.hpp"

namespace scout::test {
namespace {

class OutsideRecording : public Recording {
 protected:
  void record_way(const std::string& way) const {
    const Outcome outcome = record(on_ranks(2, "outside", {way}));
    ASSERT_EQ(outcome.status, 0) << outcome;
    expect_sound_trace();
  }
};

// In each of 20 steps, rank 1 takes 20 ms in its way, and then 5 ms of CPU time in `small`.

TEST_F(OutsideRecording, PutsWorkBesideTheWrapperOfMpi) {
  record_way("work");
  EXPECT_THAT(finding_of_kind("late_ranks")["cause"]["call_path"], ElementsAre("main", "late", "assemble"));
  EXPECT_NEAR(result().value("time", "main/late/assemble", Rank{1}), 0.4, 0.1);
  EXPECT_THAT(run_scout({"examine", experiment, "--functions", "2"}).out,
              testing::ContainsRegex("Hottest .*`assemble` \\(outside.c:[0-9]+\\)\n[^\n]*`small`[^\n]*\nNote"));
}

TEST_F(OutsideRecording, BlamesASleepAndNotTheWorkAfterIt) {
  record_way("sleep");
  EXPECT_THAT(finding_of_kind("late_ranks")["cause"]["call_path"], ElementsAre("main", "late", "usleep"));
  EXPECT_EQ(result().value("visits", "main/late/usleep", Rank{1}), 20);
  EXPECT_GT(result().value("off_cpu_sleeping", "main/late/usleep", Rank{1}), 0.3);
  EXPECT_GE(json()["time"]["sleeping"], 0.4);
}

TEST_F(OutsideRecording, BlamesTheWaitForAThreadAndNamesItsWork) {
  record_way("thread");
  const nlohmann::json finding = finding_of_kind("late_ranks");
  EXPECT_THAT(finding["cause"]["call_path"], ElementsAre("main", "late", "pthread_join"));
  EXPECT_THAT(finding["detail"].get<std::string>(), HasSubstr("Other threads run mostly `assemble`"));
  EXPECT_EQ(json()["run"]["locations"], 3);
}

TEST_F(OutsideRecording, FindsThatThePoolOfALibraryTakesTheCore) {
  const Outcome outcome = record(Words{mpiexec, "-np", "1", "taskset", "-c", std::to_string(sched_getcpu())} +
                                 Words{recorded_programs / "outside", "pool"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_sound_trace();
  const nlohmann::json finding = finding_of_kind("slow_ranks");
  EXPECT_EQ(finding["title"], "The 2 threads of rank 0 share one core");
  EXPECT_THAT(finding["detail"].get<std::string>(), HasSubstr("Threads outside OpenMP run mostly `assemble`"));
  EXPECT_GT(sum("off_cpu_preempted", "THREADS"), 0.1);
  EXPECT_GT(sum("time", "main/beside_a_pool/spin/sched_yield"), 0.05);
  EXPECT_GT(json()["time"]["blocked"], 0.05);
}

TEST_F(OutsideRecording, CountsEveryFileCallAndByteThoughItFoldsThem) {
  record_way("files");
  const Result report = result();
  EXPECT_EQ(report.value("visits", "main/late/dump/fprintf @field*.txt", Rank{1}), 20 * 50'000);
  EXPECT_EQ(report.value("io_bytes_written", "main/late/dump/fprintf @field*.txt", Rank{1}), 20 * 50'000 * 16);
  EXPECT_EQ(report.value("io_bytes_read", "main/copy/read @field*.txt", Rank{1}), 50'000 * 16);
  EXPECT_EQ(report.value("io_bytes_written", "main/copy/write @copy.bin", Rank{1}), 50'000 * 16);
  EXPECT_LT(json()["run"]["events"], 20'000);
  const nlohmann::json finding = finding_of_kind("file_io");
  EXPECT_THAT(finding["cause"]["call_path"], ElementsAre("main", "late", "dump"));
  EXPECT_THAT(finding["detail"].get<std::string>(), HasSubstr("`fprintf @field*.txt`"));
}

TEST_F(OutsideRecording, TellsApartTheFunctionsOfAStrippedProgram) {
  ASSERT_EQ(run({"strip", "-o", folder / "bare", recorded_programs / "outside"}).status, 0);
  ASSERT_EQ(record(on_ranks(2, folder / "bare", {"work"})).status, 0);
  const nlohmann::json functions = json()["functions"];
  EXPECT_THAT(functions[0]["call_path"].back().get<std::string>(), testing::StartsWith("[bare+0x"));
  EXPECT_NEAR(functions[0]["seconds"].get<double>(), 0.4, 0.1);
}

TEST_F(OutsideRecording, FindsTheLineThatPythonRuns) {
  if (!exists(fs::path(python))) GTEST_SKIP() << "there is no Python";
  write_text(folder / "sum.py",
             "import time\ndef total():\n    while time.process_time() < 0.4: sum(range(20000))\ntotal()\n");
  const Outcome outcome = record({python, "sum.py"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(json()["functions"][0]["call_path"], ElementsAre("sum.py", "total", "sum.py:3"));
}

TEST_F(OutsideRecording, LeavesUnrulyProgramsUnharmed) {
  const Words harmless{"fork", "throw", "timers", "errno", "cancel"};
  for (const Words& command : {Words{recorded_programs / "unruly"} + harmless + Words{"close", "close-meanwhile"},
                               Words{recorded_programs / "unruly", "exec"}, Words{recorded_programs / "unruly", "exit"},
                               on_ranks(1, "unruly-with-mpi", harmless)}) {
    const Outcome plain = run(command, launch());
    ASSERT_THAT(plain.out, testing::StartsWith("early 1\n")) << plain;
    experiment = folder / command.back();
    const Outcome recorded = record(command);
    EXPECT_THAT(recorded.out, testing::StartsWith(plain.out)) << recorded;
    EXPECT_EQ(recorded.status, plain.status) << recorded;
    EXPECT_EQ(run({"otf2-print", "--silent", "-Werror", experiment / "traces.otf2"}).status, 0) << recorded;
  }
}

TEST_F(OutsideRecording, SaysThatTimeIsInTheRuntimeOfAGpu) {
  write_text(folder / "driver.c", "#include \"compute.h\"\nvoid cuCtxSynchronize(void) { COMPUTE(0.2, 0.5) }\n");
  write_text(folder / "host.c", "void cuCtxSynchronize(void);\nint main(void) { cuCtxSynchronize(); }\n");
  const std::string script = R"(cc -shared -fPIC -I"$0" driver.c -o libcuda.so.1; cc host.c ./libcuda.so.1 -o host)";
  ASSERT_EQ(run({"sh", "-ec", script, program_sources}, launch()).status, 0);
  ASSERT_EQ(record({"./host"}).status, 0);
  EXPECT_THAT(json()["functions"][0]["call_path"], ElementsAre("main", "[GPU runtime]"));
  EXPECT_EQ(json()["warnings"][0]["name"], "gpu_runtime");
  EXPECT_THAT(json()["warnings"][0]["advice"].get<std::string>(), HasSubstr("Score-P"));
}

// Two libraries that each bring a runtime of their own, as Python's packages do.
TEST_F(OutsideRecording, NeverMixesTwoOpenMpRuntimes) {
  write_text(folder / "runtime.c",
             "static int inside;\nint omp_get_num_threads(void) { return inside ? NUMBER : 0; }\n"
             "void GOMP_parallel(void (*body)(void*), void* data) { inside = 1; body(data); inside = 0; }\n");
  write_text(folder / "user.c",
             "int omp_get_num_threads(void);\nint count(void) {\n  int threads = 0;\n#pragma omp parallel\n"
             "  threads = omp_get_num_threads();\n  return threads;\n}\n");
  write_text(folder / "host.c",
             "#include <dlfcn.h>\n#include <stdio.h>\nint main(int argc, char** argv) {\n  while (*++argv)\n"
             "    printf(\"%d\", ((int (*)(void))dlsym(dlopen(*argv, RTLD_NOW), \"count\"))());\n  puts(\"\");\n}\n");
  const Outcome built = run({"sh", "-ec",
                             "for n in 3 4; do cc -shared -fPIC -DNUMBER=$n runtime.c -o runtime$n.so\n"
                             "cc -c -fPIC -fopenmp user.c; cc -shared user.o ./runtime$n.so -o user$n.so; done\n"
                             "cc host.c -ldl -o host"},
                            launch());
  ASSERT_EQ(built.status, 0) << built;
  EXPECT_THAT(record({"./host", "./user3.so", "./user4.so", "./user3.so"}).out, testing::StartsWith("343\n"));
}

}  // namespace
}  // namespace scout::test
