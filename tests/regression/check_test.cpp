#include <pugixml.hpp>

#include "generator/generator.hpp"
#include "io/text/formats.hpp"
#include "regression/runs.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;

class Checks : public RegressionTest {
 protected:
  void learn(std::vector<std::string> runs) {
    runs.insert(runs.begin(), {"baseline", "--output", baseline});
    ASSERT_TRUE(ended_with(run_scout(runs), 0));
  }
  [[nodiscard]] Outcome check(const std::string& run) const {
    return run_scout({"check", run, "--baseline", baseline, "--junit", junit});
  }
  Outcome apply(const std::string& text) {
    write_text(directory / "rules.toml", text);
    if (usual.empty()) usual = record({});
    return run_scout({"check", usual, "--rules", directory / "rules.toml", "--junit", junit});
  }
  Outcome rule(const std::string& keys) { return apply("[[rule]]\n" + keys); }
  [[nodiscard]] std::string in_junit(const char* xpath) const {
    pugi::xml_document document;
    EXPECT_TRUE(document.load_file(junit.c_str()));
    return pugi::xpath_query(xpath).evaluate_string(document);
  }

  fs::path baseline = directory / "baseline.toml";
  fs::path junit = directory / "junit.xml";
  std::string usual;
};

TEST_F(Checks, TellANoisyRunFromASlowFunction) {
  const auto measure = [&](std::uint64_t seed, const std::optional<generator::PlantedCause>& cause) {
    const fs::path run = directory / std::to_string(seed);
    generator::generate({.shape = "halo", .ranks = 4, .events = 20'000, .seed = seed, .noise = 0.03, .cause = cause},
                        run);
    Analysis analysis = scout::analyze(run, {}, 1);
    return Measurement{run, {*analysis.dimensions, std::move(analysis.values)}, analysis.summary};
  };
  std::vector<RunLoads> loads;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) loads.push_back(loads_of(measure(seed, {}), Grain::functions));
  write_baseline(baseline, learn_baseline(loads));
  const Baseline learnt = read_baseline(baseline);

  int passes = 0;
  for (std::uint64_t seed = 6; seed <= 25; ++seed) {
    passes += std::ranges::all_of(check_baseline(measure(seed, {}), learnt, {}), &Check::has_passed) ? 1 : 0;
  }
  EXPECT_GE(passes, 19);
  for (std::uint32_t seed = 26; seed <= 35; ++seed) {
    const std::string function = std::array{"assemble", "compute", "update"}.at(seed % 3);
    const auto checks = check_baseline(measure(seed, generator::PlantedCause{function, seed % 4, 1.1}), learnt, {});
    const auto failed = std::ranges::find(checks, false, &Check::has_passed);
    ASSERT_NE(failed, checks.end()) << function;
    EXPECT_THAT(failed->causes.at(0).title, HasSubstr('`' + function + '`'));
    EXPECT_EQ(failed->causes[0].rank, seed % 4);
  }
}

TEST_F(Checks, AllowFiveDeviations) {
  learn({record({.seconds = 68}), record({.seconds = 70}), record({.seconds = 72})});
  EXPECT_THAT(read_text(baseline), HasSubstr("run_time = [100, 2]\nwaiting = [5, 1]\n"));
  EXPECT_EQ(check(record({.seconds = 79, .program = "/elsewhere/app", .argument = "2"})).status, 0);
  EXPECT_EQ(in_junit("//testsuite/@failures"), "0");

  const std::string slow = record({.seconds = 81});
  const Outcome outcome = check(slow);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("late sender in solve/MPI_Recv"));
  EXPECT_EQ(in_junit("//testcase[@name='run time']/failure/@message"), "`work` takes 11.0 s (16%) longer on rank 1");
  EXPECT_EQ(run_scout({"check", slow, "--baseline", baseline, "--tolerance", "12%"}).status, 0);
  EXPECT_TRUE(ended_with(run_scout({"check", slow, "--baseline", baseline, "--tolerance", "12"}), 2, "percentage"));
}

TEST_F(Checks, SeeALargeLossThoughOneRunOfTheBaselineWasDisturbed) {
  learn({record({}), record({}), record({}), record({}), record({.seconds = 80})});  // 102 s, give or take 4.5
  EXPECT_EQ(check(record({.seconds = 85})).status, 0);
  EXPECT_EQ(check(record({.seconds = 86})).status, 1);
}

TEST_F(Checks, KeepOddNamesAsText) {
  const std::string name = "op<\"a\\b\">&'é'\x1b";
  learn({record({.work = name})});
  EXPECT_EQ(check(record({.seconds = 90, .work = name})).status, 1);
  EXPECT_THAT(in_junit("//failure/@message"), HasSubstr("`op<\"a\\b\">&'é'\\x1b` takes 20.0 s (29%) longer"));
}

TEST_F(Checks, NeverPassByAccident) {
  const std::string run = record({});
  learn({run});
  EXPECT_TRUE(ended_with(check(record({.program = "other"})), 2, "another program: `other`"));
  EXPECT_THAT(in_junit("//error/@message"), HasSubstr("another program"));
  EXPECT_TRUE(ended_with(check(record({.ranks = 4})), 2, "has 4 ranks, but the baseline has 2 ranks"));
  EXPECT_TRUE(ended_with(check(record({.finalizes = false})), 4, "MPI_Finalize"));
  EXPECT_TRUE(ended_with(run_scout({"check", run}), 2, "nothing to check"));
  write_text(directory / "rules.toml", "[[rule]]\nmetric = 'run_time'\nmax = '1 h'");
  EXPECT_EQ(run_scout({"check", run, "--baseline", "", "--rules", directory / "rules.toml"}).status, 3);

  ASSERT_EQ(run_scout({run, "--no-rootcause"}).status, 0);
  EXPECT_TRUE(ended_with(check(run), 2, "skipped rootcause"));

  const fs::path damaged = record({});
  fs::resize_file(damaged / "traces/1.evt", 40);
  EXPECT_TRUE(ended_with(check(damaged), 4, "1.evt"));
  EXPECT_TRUE(ended_with(run_scout({"baseline", damaged, "-o", baseline}), 4, "1.evt"));
}

TEST_F(Checks, KnowAnUnnamedProgramByItsFunctions) {
  generator::generate({.shape = "halo", .ranks = 4}, directory / "halo");
  TraceBuilder other(4);
  for (std::uint32_t rank = 0; rank < 4; ++rank) other.rank(rank).call("other", 0, 1);
  learn({directory / "halo"});
  EXPECT_TRUE(ended_with(check(other.write(directory / "other")), 2, "another program"));
}

TEST_F(Checks, IgnoreTheReportOfAnotherTrace) {
  const fs::path fast = record({});
  const fs::path slow = record({.seconds = 90});
  learn({fast});
  ASSERT_EQ(run_scout({fast, "--output", slow}).status, 0);
  EXPECT_EQ(check(slow).status, 1);

  const fs::path older = record({.seconds = 90});
  ASSERT_EQ(run_scout({fast}).status, 0);
  ASSERT_EQ(run({"cp", "-a", older / ".", fast}).status, 0);
  EXPECT_EQ(check(fast).status, 1);
}

TEST_F(Checks, IgnoreAReportWhoseTraceWasDamagedSince) {
  learn({record({})});
  for (const char* damage :
       {"rm 1.evt", "truncate -s 40 1.evt", "dd if=/dev/zero of=1.evt bs=8 count=1 conv=notrunc"}) {
    const fs::path experiment = record({});
    ASSERT_EQ(run_scout({experiment}).status, 0);
    ASSERT_EQ(run({"sh", "-c", damage}, {.directory = experiment / "traces"}).status, 0);
    EXPECT_TRUE(ended_with(check(experiment), 4, "1.evt")) << damage;
  }
}

TEST_F(Checks, RefuseARunThatFailedOrIsIncomplete) {
  learn({record({})});
  for (const auto& [line, reason] : {std::pair("SCOUT::EXIT_STATUS=5", "failed with exit status 5"),
                                     std::pair("SCOUT::INCOMPLETE=a second job is missing", "second job")}) {
    const fs::path run = record({});
    write_text(run / "scout.run", line);
    EXPECT_TRUE(ended_with(check(run), 4, reason));
    run_scout({run, "--output", run / "results"});
    EXPECT_TRUE(ended_with(check(run / "results"), 4, reason));
    EXPECT_TRUE(ended_with(run_scout({"baseline", run, "-o", baseline}), 4, reason));
  }
}

TEST_F(Checks, TellScriptsOfOneInterpreterApart) {
  const auto script = [&](const std::string& name) {
    const fs::path run = record({.program = "python3"});
    write_text(run / "scout.run", "SCOUT::PROGRAM=" + name + '\n');
    return run.string();
  };
  learn({script("a.py")});
  EXPECT_EQ(check(script("a.py")).status, 0);
  EXPECT_TRUE(ended_with(check(script("b.py")), 2, "another program: `b.py`"));
  learn({record({.program = "python3"})});  // as release 1.0 recorded it
  EXPECT_EQ(check(script("a.py")).status, 0);
}

TEST_F(Checks, LeaveNoPassingJunitFileAfterAUsageError) {
  const std::string run = record({});
  learn({run});
  for (const char* slip : {"--tolerance=12", "--no-such-option", "--rules"}) {
    ASSERT_EQ(check(run).status, 0);
    EXPECT_EQ(run_scout({"check", run, "--baseline", baseline, "--junit", junit, slip}).status, 2);
    EXPECT_EQ(in_junit("//testsuite/@errors"), "1") << slip;
  }
}

TEST_F(Checks, ReadRulesFromAPipe) {
  const char* script =
      R"sh("$0" check "$1" --rules <(sleep 0.1; printf '[[rule]]\nmetric = "waiting"\nmax = "1 s"'))sh";
  EXPECT_TRUE(ended_with(run({"bash", "-c", script, scout_program, record({})}), 1));
}

TEST_F(Checks, RefuseRunsThatMakeNoBaseline) {
  const std::string run = record({});
  const auto learn_from = [&](const std::string& second) {
    return run_scout({"baseline", run, second, "-o", baseline});
  };
  EXPECT_TRUE(ended_with(learn_from(run + "/"), 2, "given twice"));
  EXPECT_TRUE(ended_with(learn_from(record({.program = "other"})), 2, "another program"));
  EXPECT_TRUE(ended_with(learn_from(data_directory / "omp-barriers/profile.cubex"), 2, "is a profile"));
  EXPECT_FALSE(exists(baseline));
  write_text(baseline, "notes");
  EXPECT_TRUE(ended_with(learn_from(record({})), 3, "is not a baseline"));
  EXPECT_EQ(read_text(baseline), "notes");
}

TEST_F(Checks, RefuseABaselineThatWasEditedBadly) {
  const std::string run = record({});
  learn({run});
  const std::string text = read_text(baseline);
  const auto edited = [&](const std::string& from, const std::string& to) {
    write_text(baseline, std::string(text).replace(text.find(from), from.size(), to));
    return check(run);
  };
  EXPECT_TRUE(ended_with(edited("run_time =", "runtime ="), 2, "unknown key `runtime`"));
  EXPECT_TRUE(ended_with(edited("[100, 0]", "[inf, 0]"), 2, "`run_time` must be"));
  EXPECT_TRUE(ended_with(edited("format_version = 2", "format_version = 3\nnew = 1"), 2, "format_version = 2"));
  EXPECT_TRUE(ended_with(edited("ranks = 2", ""), 2, "`ranks` is missing"));
}

TEST_F(Checks, BoundAShareOfTheTimeUnderAFunction) {
  // 10 s of the 160 s in `solve`.
  EXPECT_EQ(rule("metric = 'mpi_latesender'\nunder = 'solve'\nmax = '6.3%'").status, 0);
  const Outcome outcome = rule("metric = 'mpi_latesender'\nunder = 'solve'\nmax = '6.2 %'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("solve/MPI_Recv: 10.0 s"));
  EXPECT_EQ(in_junit("//testcase[failure]/@name"), "mpi_latesender under `solve`");
}

TEST_F(Checks, KnowAFunctionAsTheScreenShowsIt) {
  for (const char* work :
       {"LAMMPS_NS::Verlet::run", "void LAMMPS_NS::Verlet::run<a, b>(int)", "_ZN9LAMMPS_NS6Verlet3runEi"}) {
    usual = record({.work = work});
    for (const std::string under : {"Verlet::run", "LAMMPS_NS::Verlet::run", ".../solve/Verlet::run"}) {
      EXPECT_EQ(rule("metric = 'comp'\nmin = '130 s'\nmax = '130 s'\nunder = '" + under + "'").status, 0)
          << work << under;
    }
    EXPECT_TRUE(ended_with(rule("metric = 'comp'\nmax = '1 s'\nunder = 'erlet::run'"), 2, "mean `Verlet::run`?"));
  }
  usual = record({.work = "other::setup"});
  EXPECT_EQ(rule("metric = 'comp'\nmax = '40 s'\nunder = 'setup'").status, 0);
}

TEST_F(Checks, BoundEveryKindOfMetric) {
  const auto is_between = [&](const std::string& keys, const std::string& below, const std::string& above) {
    EXPECT_EQ(rule(keys + "\nmin = " + below + "\nmax = " + above).status, 0) << keys;
    EXPECT_EQ(rule(keys + "\nmax = " + below).status, 1) << keys;
    EXPECT_EQ(rule(keys + "\nmin = " + above).status, 1) << keys;
  };
  is_between("metric = 'parallel_efficiency'", "0.849", "'85.1%'");
  is_between("metric = 'run_time'", "'99999 ms'", "'1.67 min'");
  is_between("metric = 'waiting'", "'9.9s'", "'10.1 s'");
  is_between("metric = 'comp'\nunder = 'solve/w*'", "'129 s'", "'131 s'");
  is_between("metric = 'delay'\nunder = 'work'", "'9 s'", "'11 s'");
  is_between("metric = 'bytes_sent'", "'7 B'", "9");
  is_between("metric = 'visits'\nunder = 'setup'", "1", "3");
}

TEST_F(Checks, RefuseRulesThatCouldNeverFail) {
  const std::vector<std::pair<std::string, std::string>> slips{
      {"metric = 'mpi_latesendr'\nmax = '5%'", "Did you mean `mpi_latesender`?"},
      {"metric = 'late sender'\nmax = '5%'", "Did you mean `mpi_latesender`?"},
      {"metric = 'waiting'\nmaks = '5%'", "rules.toml:3: unknown key `maks`"},
      {"metric = 'waiting'", "neither `min` nor `max`"},
      {"metric = 'waiting'\nmax = 5", "a share or a time"},
      {"metric = 'waiting'\nmax = '2,5%'", "`max` must be"},
      {"metric = 'waiting'\nmax = nan", "`max` must be"},
      {"metric = 'waiting'\nmax = 5%", "rules.toml:3: this is not TOML"},
      {"metric = 'waiting'\nunder = 'solvr'\nmax = '5%'", "no call path under `solvr`. Did you mean `solve`?"},
      {"metric = 'mpi_latesender'\nunder = 'setup'\nmax = '5%'", "no MPI call under `setup`"},
      {"metric = 'omp_ibarrier_wait'\nmax = '5%'", "cannot occur in this run"},
      {"metric = 'load_balance'\nmax = 80", "from 0 to 1"},
      {"metric = 'load_balance'\nunder = 'solve'\nmin = 0.8", "takes no `under`"}};
  for (const auto& [keys, message] : slips) EXPECT_TRUE(ended_with(rule(keys), 2, message));
  EXPECT_TRUE(ended_with(apply("# nothing yet"), 2, "has no rules"));
  EXPECT_TRUE(ended_with(apply("[[rules]]\nmetric = 'waiting'\nmax = '5%'"), 2, "unknown key `rules`"));
}

TEST_F(Checks, ReadRulesAsWindowsSavesThem) {
  EXPECT_EQ(apply("\xef\xbb\xbf[[rule]]\r\nmetric = \"waiting\"\r\nmax = \"5%\"\r\n").status, 0);
}

}  // namespace
}  // namespace scout::test
