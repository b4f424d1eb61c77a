// The focus of the command line, of rules and of baselines.
#include <fstream>
#include <nlohmann/json.hpp>

#include "insight/focused_samples.hpp"
#include "regression/runs.hpp"

namespace scout::test {
namespace {

/// `solve` runs from 25 s to 105 s, and rank 0 waits in it from 85 s to 95 s.
class FocusedChecks : public RegressionTest {
 protected:
  Outcome check(const std::string& run, const std::string& rules, std::vector<std::string> options = {}) {
    std::ofstream(directory / "rules.toml") << rules;
    options.insert(options.begin(), {"check", run, "--rules", directory / "rules.toml"});
    return run_scout(options);
  }
  /// The report of an analysis of `good`, without its trace.
  std::string report_with(const std::string& option, const std::string& value) {
    EXPECT_TRUE(ended_with(run_scout({good, "-o", directory / value, option, value}), 0));
    return directory / value / "scout.cubex";
  }

  std::string good = record({});
  std::string baseline = directory / "baseline.toml";
  std::string no_waiting = "[[rule]]\nmetric = \"waiting\"\nmax = 0\n";
};

TEST_F(FocusedChecks, EveryResultSaysWhichPartItShows) {
  const std::string sentence = "Only the part with --to 90s --within solve: 65.0 s of 106 s, from 25.0 s to 90.0 s.";
  EXPECT_THAT(run_scout({good, "--within", "solve", "--to", "1.5min"}, {.processes = 2}).out, HasSubstr(sentence));
  EXPECT_THAT(run_scout({"examine", good}).out, HasSubstr(sentence));
  const auto json = nlohmann::json::parse(std::ifstream(good + "/scout.json"));
  EXPECT_EQ(json["focus"], nlohmann::json::parse(R"({"from": null, "to": "90s", "within": "solve",
      "measurement_switch": false, "begin": 25, "end": 90, "seconds": 65, "intervals": 1})"));
  EXPECT_EQ(json["run"]["waiting"], 5);
  EXPECT_THAT(run_scout({"diff", good + "/scout.cubex", good}).out, HasSubstr("shows only the part with --to 90s"));
  const Outcome diff = run_scout({"diff", good, record({.seconds = 100}), "--within", "solve", "--json"});
  EXPECT_EQ(nlohmann::json::parse(diff.out)["after"]["run_time"], 110);
}

TEST_F(FocusedChecks, TheCommandLineRefusesWhatNoRunHasBeforeItRecords) {
  for (const char* time : {"", "soon", "-1s", "101%", "3MB", "nan", "1e999"})
    EXPECT_TRUE(ended_with(run_scout({good, std::string("--from"), time}), 2, "--from")) << time;
  EXPECT_TRUE(ended_with(run_scout({good, "--within", ""}), 2, "name of a function"));
  EXPECT_TRUE(
      ended_with(run_scout({"run", "-o", directory / "new", "--from", "2s", "--to", "1s", "true"}), 2, "reversed"));
  EXPECT_FALSE(exists(directory / "new"));
}

TEST_F(FocusedChecks, RulesJudgeTheirOwnPart) {
  EXPECT_TRUE(ended_with(check(good, no_waiting), 1));
  EXPECT_TRUE(ended_with(check(good, no_waiting, {"--to", "85s"}), 0));
  const Outcome mixed =
      check(good, "within = \"setup\"\n" + no_waiting + no_waiting + "from = \"90 s\"\n" + no_waiting);
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.out, testing::ContainsRegex("pass  waiting in the part with --within setup: 0 s.*"
                                                "FAIL  waiting in the part with --from 90s: 5.00 s.*"
                                                "pass  waiting in the part with --within setup: 0 s"));
}

TEST_F(FocusedChecks, AFocusedReportDoesNotStandInForItsExperiment) {
  ASSERT_TRUE(ended_with(run_scout({good, "--within", "setup"}), 0));
  EXPECT_TRUE(ended_with(check(good, no_waiting), 1));
  EXPECT_TRUE(ended_with(check(good + "/scout.cubex", no_waiting), 2, "asks for the whole run"));
  EXPECT_TRUE(ended_with(check(good + "/scout.cubex", no_waiting + "within = \"setup\""), 0));
}

TEST_F(FocusedChecks, SlipsInTheKeysNameTheirLine) {
  for (const char* line : {"from = 10", "from = \"\"", "to = \"0 s\"", "to = \"120%\"", "from = \"1 kB\"", "within = 3",
                           "within = \"\"", "to = [\"1s\"]", "to = \"1s\"\nfrom = \"2s\""}) {
    EXPECT_TRUE(ended_with(check(good, no_waiting + line), 2, "rules.toml:4: ")) << line;
    EXPECT_TRUE(ended_with(check(good, line + ("\n" + no_waiting)), 2, "rules.toml:1: ")) << line;
  }
  EXPECT_TRUE(
      ended_with(check(good, no_waiting + "within = \"solver\""), 2, "rules.toml:1: the focus --within solver"));
}

TEST_F(FocusedChecks, ABaselineCarriesItsFocus) {
  const std::string slow = record({.seconds = 100});
  ASSERT_TRUE(ended_with(run_scout({"baseline", good, "-o", baseline, "--within", "setup"}), 0));
  EXPECT_THAT(run_scout({"check", slow, "--baseline", baseline}).out,
              HasSubstr("pass  run time in the part with --within setup: 20.0 s"));
  EXPECT_TRUE(ended_with(run_scout({"check", slow, "--baseline", baseline, "--within", "solve"}), 2, "is of the part"));

  ASSERT_TRUE(ended_with(run_scout({"baseline", report_with("--within", "solve"), "-o", baseline}), 0));
  EXPECT_THAT(run_scout({"check", slow, "--baseline", baseline}).out,
              HasSubstr("FAIL  run time in the part with --within solve: 110 s"));
}

TEST_F(FocusedChecks, DifferentPartsAreNeverCompared) {
  const std::string half = report_with("--to", "50%");
  EXPECT_TRUE(ended_with(run_scout({"baseline", good, half, "-o", baseline}), 2, "shows the part with --to 50%, but"));
  EXPECT_TRUE(ended_with(run_scout({"baseline", half, "-o", baseline, "--to", "40%"}), 2, "asks for the part with"));
  ASSERT_TRUE(ended_with(run_scout({"baseline", good, "-o", baseline}), 0));
  EXPECT_TRUE(ended_with(run_scout({"check", half, "--baseline", baseline}), 2, "asks for the whole run"));
}

TEST_F(FocusedChecks, AFocusDoesNotHideThatARunDied) {
  EXPECT_TRUE(ended_with(check(record({.finalizes = false}), no_waiting, {"--within", "setup"}), 4, "MPI_Finalize"));
}

TEST_F(FocusedChecks, ABaselineKnowsWhetherItsRunsWereSwitched) {
  const auto record_pause = [&](const char* name, bool is_switched) {
    TraceBuilder trace(1);
    trace.rank(0).compute(0, 10);
    if (is_switched) trace.rank(0).record(OTF2_EvtWriter_MeasurementOnOff, 10, OTF2_MEASUREMENT_OFF);
    if (is_switched) trace.rank(0).record(OTF2_EvtWriter_MeasurementOnOff, 15, OTF2_MEASUREMENT_ON);
    trace.rank(0).compute(15, 25);
    return trace.write(directory / name).string();
  };
  const std::string plain = record_pause("plain", false);
  const std::string switched = record_pause("switched", true);
  ASSERT_TRUE(ended_with(run_scout({switched}), 0));
  ASSERT_TRUE(ended_with(run_scout({"baseline", plain, "-o", baseline}), 0));
  EXPECT_THAT(run_scout({"check", switched, "--baseline", baseline}).out, HasSubstr("pass  run time: 25.0 s"));
  ASSERT_TRUE(ended_with(run_scout({"baseline", switched, "-o", baseline}), 0));
  EXPECT_THAT(run_scout({"check", switched, "--baseline", baseline}).out, HasSubstr("switched on: 20.0 s"));
  EXPECT_TRUE(ended_with(run_scout({"check", plain, "--baseline", baseline}), 2, "shows the whole run, but"));
}

TEST(FocusedSamples, AreThoseOfTheGapsThatLieInTheFocus) {
  TraceBuilder trace(1);
  trace.rank(0).call("first gap", 0, 10).call("second gap", 10, 20);
  const Result result = analyze(trace, {.focus = {.from = Moment{5}}});
  const Samples whole{
      .period = 1,
      .paths = {{PathId(), "main"}, {PathId{0}, "first gap"}, {PathId{0}, "second gap"}, {PathId{0}, "f"}},
      .counts = {{PathId{1}, Rank{0}, PathId{3}, 9}, {PathId{2}, Rank{0}, PathId{3}, 7}},
      .times = {{PathId{1}, Rank{0}, 10}, {PathId{2}, Rank{0}, 10}}};
  const ReportSums sums = ReportSums::of(result.dimensions(), result.analysis().values);
  const Samples kept = samples_in_focus(whole, result.dimensions(), sums, result.summary());
  ASSERT_EQ(kept.counts.size(), 1);
  EXPECT_EQ(kept.counts[0].samples, 7);
  EXPECT_EQ(kept.times.size(), 1);
}

}  // namespace
}  // namespace scout::test
