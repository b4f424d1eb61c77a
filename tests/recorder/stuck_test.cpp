// The finding of a run that hung: for real programs, and for the traces of other writers.
#include <sys/stat.h>

#include <csignal>
#include <map>

#include "recording.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::ContainsRegex;

class Hanging : public Recording {
 protected:
  // Somewhat more than what a wait needs to count.
  static constexpr double proven = 0.6;
  static constexpr double long_enough = 1.6;
  const Words spinning{"OMPI_MCA_mpi_yield_when_idle=0"};

  void let_hang(double seconds, int ranks) const {
    for (int rank = 0, tries = 0; rank < ranks && tries < 6000; ++tries) {
      exists(folder / ("ready." + std::to_string(rank))) ? ++rank : usleep(10'000);
    }
    for (int tenth = 0; tenth < 10 * seconds; ++tenth) usleep(100'000);
  }

  void stop_after(double seconds, int ranks, const std::string& way) const {
    stop_after(seconds, ranks, on_ranks(ranks, "hangs", {way}));
  }
  void stop_after(double seconds, int ranks, const Words& command) const {
    Job job(scout_run(command), launch(spinning));
    let_hang(seconds, ranks);
    kill(job.pid(), SIGTERM);
    job.wait();
    EXPECT_EQ(run({"otf2-print", "--silent", "-Werror", experiment / "traces.otf2"}).status, 0);
  }

  /// The first finding, in one text, without the lines of the source.
  [[nodiscard]] std::string finding(const std::string& ranks, const std::string& function) const {
    const nlohmann::json findings = json()["findings"];
    const nlohmann::json& first = findings.at(0);
    for (std::size_t i = 1; i < findings.size(); ++i) {
      if (findings[i]["kind"] == "slow_ranks") continue;  // the machine is loaded
      const std::string place = findings[i]["cause"]["call_path"].back();
      EXPECT_THAT(place, testing::AnyOf("MPI_Win_create", "MPI_Comm_split")) << findings[i];  // they came before
    }
    EXPECT_EQ(first["kind"], "stuck");
    EXPECT_EQ(first["cause"]["ranks"], nlohmann::json::parse(ranks));
    EXPECT_EQ(first["cause"]["call_path"].back(), function);
    std::string text;
    for (const char* key : {"title", "detail", "advice"}) text += first[key].get<std::string>() + '\n';
    for (std::size_t at = 0; (at = text.find(" (hangs.c:")) != text.npos;) text.erase(at, text.find(')', at) + 1 - at);
    return text;
  }

  void expect_not_stuck() const {
    for (const nlohmann::json& found : json().value("findings", nlohmann::json())) {
      EXPECT_NE(found["kind"], "stuck") << found;
      EXPECT_TRUE(found["kind"] == "slow_ranks" || found["cause"]["call_path"].back() != "MPI_Barrier") << found;
    }
  }
};

TEST_F(Hanging, TwoReceives) {
  stop_after(proven, 2, "receives");
  EXPECT_THAT(
      finding("[[0, 1]]", "MPI_Recv"),
      HasSubstr("Deadlock: ranks 0-1 wait for each other\nRank 0 waits in `MPI_Recv` in `receives` for a message "
                "from rank 1, tag 7; rank 1 waits there for a message from rank 0, tag 7.\n"));
  EXPECT_THAT(json()["findings"][0]["cause"]["source"].get<std::string>(), HasSubstr("hangs.c:"));
}

TEST_F(Hanging, TwoLargeSends) {
  stop_after(proven, 2, "sends");
  EXPECT_THAT(finding("[[0, 1]]", "MPI_Send"),
              HasSubstr("for rank 0 to receive, tag 3.\nUse MPI_Sendrecv, or non-blocking calls."));
}

TEST_F(Hanging, ARing) {
  stop_after(proven, 4, "receives");
  EXPECT_THAT(finding("[[0, 3]]", "MPI_Recv"),
              ContainsRegex("Rank 0 .* from rank 3, tag 7; rank 3 .* rank 2, tag 7; rank 2 .*; rank 1 .* from rank 0"));
}

TEST_F(Hanging, AWrongTag) {
  stop_after(proven, 2, "wrong_tag");
  EXPECT_THAT(finding("[[1, 1]]", "MPI_Finalize"),
              HasSubstr("from rank 1, tag 7. A message from rank 1 to rank 0 is pending, but with tag 8."));
}

TEST_F(Hanging, AWrongCommunicator) {
  stop_after(proven, 2, "wrong_communicator");
  EXPECT_THAT(
      finding("[[0, 1]]", "MPI_Sendrecv"),
      ContainsRegex("from rank 1, tag 2; rank 1 waits in `MPI_Probe`.* from any rank.* on another communicator"));
}

TEST_F(Hanging, AMissingMember) {
  stop_after(proven, 3, "missing_member");
  EXPECT_THAT(finding("[[1, 1]]", "MPI_Finalize"),
              ContainsRegex("rank 1 never came to `MPI_Allreduce`\nRank 1 (is|has) already .* Ranks 0, 2 wait in"));
}

TEST_F(Hanging, CollectivesThatDiffer) {
  stop_after(proven, 3, "mismatch");
  EXPECT_THAT(
      finding("[[0, 0], [2, 2]]", "MPI_Bcast"),
      ContainsRegex("Rank 2 waits in `MPI_Bcast`.* root 0.*; ranks 0-1 wait in `MPI_Barrier`.*same collective"));
}

TEST_F(Hanging, OneRequestOfSeveral) {
  stop_after(proven, 3, "waitall");
  const std::string text = finding("[[0, 1]]", "MPI_Waitall");
  EXPECT_THAT(text,
              HasSubstr("for a message from rank 1, tag 2; ranks 1-2 wait in `MPI_Wait` in `waitall` for rank 0 to "
                        "join its `MPI_Ibarrier`."));

  // The same comes of the trace on any number of processes, and of the report.
  EXPECT_EQ(run_scout({experiment}, {.processes = 3}).status, 4);
  EXPECT_EQ(finding("[[0, 1]]", "MPI_Waitall"), text);
  remove(experiment / "scout.json");
  run_scout({"examine", experiment});
  EXPECT_EQ(finding("[[0, 1]]", "MPI_Waitall"), text);
}

TEST_F(Hanging, LoopsOfPolls) {
  stop_after(2 * long_enough, 2, "polls");
  EXPECT_THAT(
      finding("[[0, 1]]", "MPI_Test"),
      ContainsRegex("Rank 0 polls in `MPI_Test`.* rank 1, tag 4; rank 1 polls in `MPI_Iprobe`.* rank 0, tag 5"));
}

TEST_F(Hanging, AFence) {
  stop_after(proven, 2, "fence");
  EXPECT_THAT(finding("[[0, 1]]", "MPI_Win_fence"), HasSubstr("in `fence` for rank 1; rank 1 waits in `MPI_Recv`"));
}

TEST_F(Hanging, AnEndlessLoop) {
  stop_after(long_enough, 2, "endless");
  EXPECT_THAT(finding("[[1, 1]]", "iterate"), ContainsRegex("rank 1 never came to `MPI_Barrier`.*has been computing"));
}

TEST_F(Hanging, ARankThatSleeps) {
  stop_after(long_enough + 0.5, 2, "asleep");
  EXPECT_THAT(finding("[[1, 1]]", "code after fclose"), HasSubstr("Rank 1 is dead or asleep"));
}

TEST_F(Hanging, ARankThatSleepsWhileNoSampleSeesTheOther) {
  stop_after(long_enough + 0.5, 2, on_ranks(2, "hangs", {"asleep", "unsampled"}));
  EXPECT_THAT(finding("[[1, 1]]", "code after fclose"), HasSubstr("Rank 1 is dead or asleep"));
}

TEST_F(Hanging, ARankThatKeepsSleeping) {
  stop_after(long_enough + 0.5, 2, "dozing");
  EXPECT_THAT(finding("[[1, 1]]", "usleep"), HasSubstr("Rank 1 is dead or asleep"));
}

TEST_F(Hanging, TwoReceivesThatNoSampleSees) {
  stop_after(long_enough + 0.5, 2, on_ranks(2, "hangs", {"receives", "unsampled"}));
  EXPECT_THAT(finding("[[0, 1]]", "MPI_Recv"), HasSubstr("Deadlock: ranks 0-1 wait for each other"));
}

TEST_F(Hanging, AllRanksAsleep) {
  stop_after(long_enough + 0.5, 2, "all_asleep");
  EXPECT_THAT(finding("[[0, 1]]", "code after fclose"),
              HasSubstr("The run hung: ranks 0-1 stopped outside MPI\nRanks 0-1 are dead or asleep"));
  EXPECT_GT(sum("off_cpu_blocked", "code after fclose/[blocked]"), 2);
}

TEST_F(Hanging, AProgramWithoutMpiAlsoIfScoutIsKilledFirst) {
  Job job(scout_run({recorded_programs / "hangs", "without_mpi"}), launch());
  let_hang(long_enough + 0.5, 1);
  const pid_t program = child_of(job);
  kill(job.pid(), SIGKILL);
  kill(program, SIGKILL);
  job.wait();
  run_scout({experiment});
  EXPECT_GT(sum("off_cpu_blocked", "[blocked]"), 1);
}

TEST_F(Hanging, NotAJobThatDiedLongBeforeItsScriptEnded) {
  EXPECT_EQ(record(Words{"bash", "-c", R"("$@"; sleep 2)", "bash"} + on_ranks(1, "hangs", {"all_killed"})).status, 4);
  expect_not_stuck();
}

TEST_F(Hanging, NotAHealthyRunThatIsInterrupted) {
  stop_after(long_enough, 3, "healthy");
  expect_not_stuck();
}

TEST_F(Hanging, NotARunThatCrashed) {
  // The other rank waits until the launcher ends it.
  EXPECT_NE(record(on_ranks(2, "hangs", {"crash"}), {"OMPI_MCA_odls_base_sigkill_timeout=1"}).status, 0);
  expect_not_stuck();
}

TEST_F(Hanging, NotARunThatIsSlowToCrash) {
  EXPECT_NE(record(on_ranks(1, "hangs", {"slow_crash"})).status, 0);
  expect_not_stuck();
}

/// Runs scripts that stand in for launchers, and that ask `scout run` to end when they are ready for it.
class Ending : public Hanging {
 protected:
  void SetUp() override {
    fs::create_symlink("/bin/bash", folder / "mpiexec");
    ASSERT_EQ(mkfifo((folder / "silence").c_str(), 0600), 0);
  }

  static Words script(const std::string& shell, const std::string& text) {
    return {shell, "-c", "trap : TERM; " + text, shell};
  }

  /// Starts the job that its arguments give, and ends it once that has hung for a while.
  static constexpr const char* end_the_job =
      R"("$@" & until test -e ready.0 -a -e ready.1; do sleep 0.1; done; sleep 0.6
         kill $SCOUT_PID $!; until wait; do :; done; )";
  /// Sets SCOUT_PID for a command.
  const Words tell_pid = {"bash", "-c", R"(SCOUT_PID=$PPID exec "$@")", "bash"};
};

TEST_F(Ending, KillsALauncherThatOutlivesItsRanks) {
  const Words launcher = script("./mpiexec", std::string(end_the_job) + "while :; do read <> silence; done");
  const Outcome outcome = record(
      tell_pid + script("bash", R"("$@"; echo saved)") + launcher + on_ranks(2, "hangs", {"receives"}), spinning);
  EXPECT_EQ(outcome.status, 128 + SIGTERM) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("mpiexec still ran 5 s after its last rank had ended, and was killed"));
  EXPECT_THAT(outcome.out, HasSubstr("saved\n"));
  EXPECT_EQ(property("INCOMPLETE"), "the run was ended by SIGTERM");
  EXPECT_THAT(finding("[[0, 1]]", "MPI_Recv"), HasSubstr("Deadlock"));
}

TEST_F(Ending, IsNotBlamedOnALauncherThatCrashesMeanwhile) {
  const Words launcher = script("./mpiexec", std::string(end_the_job) + "ulimit -c 0; kill -SEGV $$");
  const Outcome outcome = record(tell_pid + launcher + on_ranks(2, "hangs", {"receives"}), spinning);
  EXPECT_EQ(property("INCOMPLETE"), "the run was ended by SIGTERM") << outcome;
  EXPECT_THAT(finding("[[0, 1]]", "MPI_Recv"), HasSubstr("Deadlock"));
}

TEST_F(Ending, WaitsForAllThatMayStillWork) {
  const std::string far_rank = R"(mkfifo ended; ( ("$@"; echo > ended) & ); until test -e ready.0; do sleep 0.1; done
                                  kill $PPID; until read < ended; do :; done; echo saved)";
  const std::map<std::string, Words> commands{
      {"a child of the launcher", script("./mpiexec", "trap '' TERM; kill $PPID; sleep 6.5; echo saved")},
      {"a rank on another node", script("./mpiexec", far_rank) + on_ranks(1, "hangs", {"linger"})},
      {"no launcher", script("bash", "trap '' TERM; kill $PPID; read -t 6.5 <> silence; echo saved")}};
  std::map<std::string, Job> jobs;
  for (const auto& [name, command] : commands) {
    experiment = folder / name;
    jobs.try_emplace(name, scout_run(command), launch());
  }
  for (auto& [name, job] : jobs) EXPECT_THAT(job.wait().out, HasSubstr("saved\n")) << name;
}

/// A trace whose records simply stop, as those of other writers do.
class OpenCalls : public testing::Test {
 protected:
  static Timeline& begin(TraceBuilder& trace, std::uint32_t rank) {
    return trace.rank(rank).without_main().enter(0, "main");
  }
  static void start_send(TraceBuilder& trace, std::uint32_t rank, std::uint32_t to, std::uint64_t bytes) {
    begin(trace, rank).enter(1, "MPI_Send").record(OTF2_EvtWriter_MpiSend, 1, to, Definitions::world, 3, bytes);
  }
  /// Its title and its detail; empty if there is none.
  static std::string standstill(const TraceBuilder& trace, unsigned threads = 1) {
    const std::optional<Standstill> found = analyze(trace, {}, threads).summary().cut_short.standstill;
    return found ? found->title + '\n' + found->detail : "";
  }
};

TEST_F(OpenCalls, ALongCycleTakesAFewLines) {
  constexpr std::uint32_t ranks = 1000;
  TraceBuilder trace(ranks);
  for (std::uint32_t rank = 0; rank < ranks; ++rank) start_send(trace, rank, (rank + 1) % ranks, 1 << 20);
  const std::string expected =
      "Deadlock: ranks 0-999 wait for each other in a cycle\nRank 0 waits in `MPI_Send` in `main` for rank 1 to "
      "receive, "
      "tag 3; rank 1 waits there for rank 2 to receive, tag 3; the cycle goes on through 997 ranks; rank 999 waits "
      "there "
      "for rank 0 to receive, tag 3. The trace does not tell how long the calls lasted.";
  EXPECT_EQ(standstill(trace), expected);
  EXPECT_EQ(standstill(trace, 3), expected);
}

TEST_F(OpenCalls, SmallSendsProveNothing) {
  TraceBuilder trace(2);
  for (const std::uint32_t rank : {0U, 1U}) start_send(trace, rank, 1 - rank, 8);
  EXPECT_EQ(standstill(trace), "");
}

TEST_F(OpenCalls, ReceivesAreStuckUnlessAMessageIsUnderWay) {
  for (const bool has_sent : {false, true}) {
    TraceBuilder trace(2);
    begin(trace, 0).enter(3, "MPI_Recv");
    Timeline& other = begin(trace, 1);
    if (has_sent) other.send(1, 2, {.to = 0});
    other.enter(3, "MPI_Recv");
    EXPECT_EQ(standstill(trace, 2).starts_with("The trace ends with ranks 0-1 in MPI calls"), !has_sent);
    EXPECT_EQ(standstill(trace, 2).empty(), has_sent);
  }
}

TEST_F(OpenCalls, ACollectiveIsStuckOnlyWithoutAMember) {
  for (const std::string call : {"MPI_Barrier", "MPI_Finalize"}) {
    TraceBuilder trace(3);
    for (const std::uint32_t rank : {0U, 1U, 2U})
      begin(trace, rank).barrier(1, 2).enter(3, rank == 1 ? call : "MPI_Barrier");
    const std::string text = standstill(trace);
    EXPECT_EQ(text.substr(0, text.find('\n')),
              call == "MPI_Barrier" ? "" : "The run hung: rank 1 never came to `MPI_Barrier`");
  }
}

}  // namespace
}  // namespace scout::test
