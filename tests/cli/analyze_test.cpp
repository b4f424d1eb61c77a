// The main command, as a user runs it.
#include <csignal>

#include "generator/generator.hpp"
#include "scout/version.hpp"
#include "support/experiment.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;

using Analyze = ExperimentTest;

TEST_F(Analyze, WritesItsResultsBesideTheTraceAndLeavesThatAlone) {
  const std::string events = read_text(experiment / "traces/1.evt");
  const Outcome outcome = run_scout({experiment});

  ASSERT_TRUE(ended_with(outcome, 0));
  EXPECT_THAT(list_directory(experiment), AllOf(IsSupersetOf({"scout.cubex", "trace.stat"}),
                                                Not(Contains(StartsWith("."))), Not(Contains("scout.previous"))));
  EXPECT_TRUE(report(experiment / "scout.cubex").agrees_with(Result(scout::analyze(experiment))));
  EXPECT_THAT(read_text(experiment / "trace.stat"),
              AllOf(StartsWith("PatternName "), ContainsRegex("\nmpi_latesender +[0-9]+ ")));
  EXPECT_EQ(read_text(experiment / "traces/1.evt"), events);
}

TEST_F(Analyze, NamesThePlantedCause) {
  generator::generate({.shape = "halo", .cause = generator::PlantedCause{"assemble", 5, 20}}, directory / "halo");
  EXPECT_THAT(run_scout({directory / "halo"}).out, ContainsRegex("assemble[^\n]* rank 5[^\n]*\n +Gain: +[0-9]+%"));
}

TEST_F(Analyze, TakesAnyPathToTheTrace) {
  const fs::path odd = copy_data("example", directory / "my run 100% [a]");
  for (const char* ending : {".otf2", ".def", ""})
    fs::rename(odd / (std::string("traces") + ending), odd / (std::string("app.v2") + ending));
  fs::create_directory_symlink(odd, directory / "link");
  fs::create_symlink(odd / "app.v2.otf2", directory / "anchor-link.otf2");
  const Result expected(scout::analyze(experiment));

  for (const fs::path& path : {odd, odd / "", odd / "app.v2.otf2", directory / "link", directory / "anchor-link.otf2",
                               fs::path("."), fs::path("app.v2.otf2")}) {
    ASSERT_TRUE(ended_with(run_scout({"--output", output, path}, {.directory = odd}), 0)) << path;
    EXPECT_TRUE(report(output / "scout.cubex").agrees_with(expected, 0)) << path;
  }
  EXPECT_FALSE(exists(odd / "scout.cubex"));
}

TEST_F(Analyze, SaysWhatItFoundInsteadOfOneTrace) {
  EXPECT_TRUE(ended_with(run_scout({directory / "nowhere"}), 3, "nowhere"));

  fs::copy(experiment / "traces.otf2", experiment / "second.otf2");
  const Outcome several = run_scout({experiment});
  EXPECT_TRUE(ended_with(several, 3));
  EXPECT_THAT(several.err, AllOf(HasSubstr("second.otf2"), HasSubstr("traces.otf2")));

  create_directory(output);
  EXPECT_TRUE(ended_with(run_scout({output}), 3, "output"));
  write_text(output / "profile.cubex", "");
  EXPECT_TRUE(ended_with(run_scout({output}), 3, "SCOREP_ENABLE_TRACING"));
}

TEST_F(Analyze, ReportsAnUnwritablePlace) {
  write_text(output, "a file");
  EXPECT_TRUE(ended_with(run_scout({"--output", output / "below", experiment}), 3, "below"));
}

TEST_F(Analyze, RefusesWhatItDoesNotUnderstand) {
  EXPECT_TRUE(ended_with(run_scout({}), 2));
  EXPECT_TRUE(ended_with(run_scout({"--no-such-option", experiment}), 2, "--no-such-option"));
  EXPECT_TRUE(ended_with(run_scout({"--threads", "many", experiment}), 2));
  EXPECT_TRUE(ended_with(run_scout({"--threads", "-1", experiment}), 2));
  EXPECT_TRUE(ended_with(run_scout({"--sweep", "sideways", experiment}), 2));
  EXPECT_FALSE(exists(experiment / "scout.cubex"));
}

TEST_F(Analyze, ExplainsItself) {
  EXPECT_THAT(run_scout({"--help"}).out, AllOf(HasSubstr("--output"), HasSubstr("--time-correct")));
  EXPECT_THAT(run_scout({"--version"}).out, HasSubstr(std::string(version())));
}

TEST_F(Analyze, IsAsTalkativeAsAsked) {
  const Outcome quiet = run_scout({"--quiet", experiment});
  EXPECT_EQ(quiet.out + quiet.err, "");
  const Outcome plain = run_scout({experiment});
  EXPECT_THAT(plain.out + plain.err, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\r")), Not(HasSubstr("replay"))));
  const Outcome verbose = run_scout({"-v", experiment});
  EXPECT_THAT(verbose.out + verbose.err, ContainsRegex("replay[^\n]*s[^\n]*B"));
}

TEST_F(Analyze, TakesScalascasOptionsAndRecordsWhatItSkipped) {
  const auto analyze_with = [&](std::vector<std::string> options) {
    options.push_back(experiment);
    EXPECT_TRUE(ended_with(run_scout(options), 0));
    return report(experiment / "scout.cubex");
  };
  const Result all = analyze_with({"--statistics", "--critical-path", "--rootcause", "--no-time-correct"});
  EXPECT_GT(all.total("critical_path"), 0);
  EXPECT_GT(all.total("delay_latesender"), 0);

  const Result no_path = analyze_with({"--no-critical-path", "--time-correct"});
  EXPECT_EQ(no_path.total("critical_path"), 0);
  EXPECT_GT(no_path.total("delay_latesender"), 0);
  EXPECT_THAT(no_path.dimensions().attributes.at("scout.skipped"), HasSubstr("critical"));
  EXPECT_EQ(analyze_with({"--no-rootcause", "-s"}).total("delay_latesender"), 0);

  const Result single = analyze_with({"--single-pass", "--no-statistics"});
  EXPECT_EQ(single.total("critical_path") + single.total("delay_latesender") + single.total("mpi_latereceiver"), 0);
  EXPECT_EQ(single.table("mpi_latesender"), all.table("mpi_latesender"));
  EXPECT_FALSE(exists(experiment / "trace.stat")) << "the statistics of an earlier run are stale";
}

TEST_F(Analyze, KeepsEarlierResultsThroughAnyNumberOfFailures) {
  ASSERT_TRUE(ended_with(run_scout({experiment}), 0));
  const std::string earlier = read_text(experiment / "scout.cubex");
  const std::string definitions = read_text(experiment / "traces.def");
  write_text(experiment / "traces.def", "garbage");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(ended_with(run_scout({experiment}), 3));
    EXPECT_THAT(list_directory(experiment), AllOf(Not(Contains("scout.cubex")), Not(Contains("trace.stat"))));
    EXPECT_TRUE(read_text(experiment / "scout.previous/scout.cubex") == earlier);
  }

  write_text(experiment / "traces.def", definitions);
  EXPECT_TRUE(ended_with(run_scout({experiment}), 0));
  EXPECT_FALSE(exists(experiment / "scout.previous"));
}

TEST_F(Analyze, RefusesASecondWriter) {
  const auto first = catch_at_work(0);
  const Outcome second = run_scout({"--output", output, experiment});
  kill(stopped, SIGCONT);
  EXPECT_TRUE(ended_with(second, 3, "another"));
  EXPECT_TRUE(ended_with(first->wait(), 0));
  EXPECT_EQ(report(output / "scout.cubex").dimensions().system.processes.size(), 32);
}

TEST_F(Analyze, TakesNoBatchJobForALauncher) {
  // Open MPI could not start with this component, so success shows that nobody tried.
  const Launch batch{.environment = {"SLURM_JOB_ID=7", "SLURM_NTASKS=64", "SLURM_PROCID=0", "OMPI_MCA_pml=none"}};
  EXPECT_TRUE(ended_with(run_scout({experiment}, batch), 0));
}

TEST_F(Analyze, RunsTwiceWithinOneLaunch) {
  for (const unsigned processes : {1U, 2U}) {
    const fs::path second = directory / std::to_string(processes);
    const std::string script = R"("$0" "$1" --output "$2" && "$0" "$1" --output "$3" && true)";
    const Outcome outcome =
        run({"sh", "-c", script, scout_program, experiment, output, second}, {.processes = processes});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_TRUE(report(second / "scout.cubex").agrees_with(report(output / "scout.cubex"), 0));
  }
}

TEST_F(Analyze, PrintsAnErrorOnceForAllProcesses) {
  EXPECT_TRUE(ended_with(run_scout({directory / "nowhere"}, {.processes = 3}), 3, "nowhere"));
  EXPECT_TRUE(ended_with(run_scout({"--no-such-option", experiment}, {.processes = 3}), 2, "--no-such-option"));
  write_text(experiment / "traces.def", "garbage");
  EXPECT_TRUE(ended_with(run_scout({experiment}, {.processes = 3}), 3, "traces.def"));
}

TEST_F(Analyze, NeedsFewOpenFilesForManyRanks) {
  generator::generate({.shape = "halo", .ranks = 200}, directory / "halo");
  EXPECT_TRUE(ended_with(run_scout({"--threads", "2", directory / "halo"}, {.ulimit = "-n 64"}), 0));
}

TEST_F(Analyze, WritesAReportThatIsMostlyZerosInLittleRoom) {
  const fs::path trace = directory / "own";
  generator::generate({.shape = "own-functions", .ranks = 300}, trace);
  const Result expected(scout::analyze(trace));
  for (const unsigned processes : {0U, 3U}) {
    ASSERT_TRUE(ended_with(run_scout({"--threads", "2", trace}, {.processes = processes}), 0));
    EXPECT_TRUE(report(trace / "scout.cubex").agrees_with(expected, 0));
    EXPECT_LT(file_size(trace / "scout.cubex"), 300 * 300 * sizeof(double)) << "less than one metric would take";
  }
}

TEST_F(Analyze, WritesManyCallPathsOfFewRanks) {
  const fs::path trace = directory / "paths";
  generator::generate({.shape = "call-paths", .events = 30'000}, trace);
  ASSERT_TRUE(ended_with(run_scout({"--threads", "3", trace}), 0));
  EXPECT_TRUE(report(trace / "scout.cubex").agrees_with(Result(scout::analyze(trace)), 0));
  EXPECT_THAT(read_text(trace / "scout.cubex"), testing::Not(testing::HasSubstr("ZCUBEX")));
}

struct Split {
  unsigned processes;
  std::string threads;
  std::string sweep;
};

class AnyProcessCount : public ExperimentTest, public testing::WithParamInterface<Split> {};

TEST_P(AnyProcessCount, GivesTheSameResults) {
  const auto& [processes, threads, sweep] = GetParam();
  const fs::path trace = directory / "random";
  generator::generate({.ranks = 5,
                       .threads = 1 + processes % 2,
                       .seed = processes,
                       .drift = 0.02,
                       .clock_offsets = true,
                       .id_mappings = true},
                      trace);
  ASSERT_TRUE(ended_with(run_scout({"--threads", "1", trace}), 0));

  const Outcome outcome =
      run_scout({"--threads", threads, "--sweep", sweep, "--output", output, trace}, {.processes = processes});

  ASSERT_TRUE(ended_with(outcome, 0));
  EXPECT_TRUE(report(output / "scout.cubex").agrees_with(report(trace / "scout.cubex"), 0));
  EXPECT_EQ(read_text(output / "trace.stat"), read_text(trace / "trace.stat"));
}

INSTANTIATE_TEST_SUITE_P(Of, AnyProcessCount,
                         testing::Values(Split{0, "7", "spread"}, Split{1, "2", "gathered"}, Split{2, "2", "spread"},
                                         Split{3, "1", "gathered"}, Split{5, "1", "spread"}, Split{8, "1", "spread"}),
                         [](const auto& split) { return std::to_string(split.param.processes); });

}  // namespace
}  // namespace scout::test
