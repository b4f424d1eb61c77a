// What became of predicted gains. The findings are made up, so that each rule is tried alone.
#include <nlohmann/json.hpp>

#include "io/examine.hpp"
#include "io/text/formats.hpp"
#include "regression/runs.hpp"

namespace scout::test {
namespace {

using enum Fate;
using testing::ElementsAre;

NamedFinding late(const std::string& function, double alone, double cumulative) {
  return {.kind = FindingKind::late_ranks,
          .title = '`' + function + "` is late",
          .call_path = {"main", function},
          .seconds = 4 * alone,
          .gain = Gain{.seconds = alone, .cumulative_seconds = cumulative}};
}

RunFindings run_of(double seconds, std::vector<NamedFinding> findings) {
  return {.ranks = 4, .threads = 4, .run_time = seconds, .findings = std::move(findings)};
}

std::vector<Fate> fates_of(const RunFindings& before, const RunFindings& after) {
  const Realisation result = realisation_of(before, after).value();
  std::vector<Fate> fates;
  for (const FindingChange& change : result.findings) fates.push_back(change.fate);
  return fates;
}

const RunFindings three = run_of(100, {late("a", 20, 20), late("b", 10, 25), late("c", 8, 33)});

TEST(Gains, TellWhatIsGoneSmallerUnchangedAndNew) {
  Comparison comparison{.runs = {{}, {}}};
  comparison.realisation = realisation_of(three, run_of(80, {late("c", 7, 7), late("d", 6, 13), late("b", 4, 17)}));
  EXPECT_THAT(comparison_screen(comparison), HasSubstr(R"(
Gain      B is 20.0 s shorter than A: 80% of the 25.0 s predicted for what is gone or smaller.
Gone      A1. `a` is late. Predicted gain: 20.0 s
Smaller   A2. `b` is late. Predicted gain: 10.0 s alone, 25.0 s with those above; in B, 4.00 s
Remains   A3. `c` is late. Predicted gain: 8.00 s alone, 33.0 s with those above; in B, 7.00 s
Appeared  B2. `d` is late. Predicted gain: 6.00 s alone, 13.0 s with those above
)"));
  const auto json = nlohmann::json::parse(comparison_json(comparison))["gain"];
  EXPECT_EQ(json["realised"], 0.8);
  EXPECT_EQ(json["findings"][1]["fate"], "smaller");
  EXPECT_EQ(json["findings"][1]["remaining"]["seconds"], 4);
  comparison.runs.emplace_back();
  EXPECT_THAT(series_screen(comparison), HasSubstr("C is 20.0 s shorter than A: 80%"));
}

TEST(Gains, ArePredictedForJustWhatWasFixed) {
  const auto predicted = [](std::vector<NamedFinding> left) {
    const Realisation result = realisation_of(three, run_of(90, std::move(left))).value();
    return std::pair(result.predicted, result.is_estimate);
  };
  EXPECT_EQ(predicted({}), std::pair(33.0, false));
  EXPECT_EQ(predicted({late("c", 8, 8)}), std::pair(25.0, false));
  EXPECT_EQ(predicted({late("a", 20, 20), late("c", 8, 28)}), std::pair(10.0, false));
  EXPECT_EQ(predicted({late("b", 10, 10)}), std::pair(28.0, true));
  EXPECT_EQ(predicted({late("a", 20, 20)}), std::pair(18.0, true));
  EXPECT_EQ(predicted(three.findings), std::pair(0.0, false));
  EXPECT_THAT(realisation_text(*realisation_of(three, three), "B"), HasSubstr("Nothing with a predicted gain is gone"));
}

TEST(Gains, MindFindingsThatHideEachOther) {
  const RunFindings both = run_of(100, {late("a", 1, 1), late("b", 0, 54)});
  EXPECT_EQ(realisation_of(both, run_of(46, {}))->share(), 1);
  const RunFindings second = run_of(99, {late("b", 53, 53)});
  EXPECT_THAT(fates_of(both, second), ElementsAre(gone, remains));
  EXPECT_EQ(realisation_of(both, second)->share(), 1);
  EXPECT_THAT(fates_of(both, run_of(73, {late("a", 1, 1), late("b", 0, 27)})), ElementsAre(remains, smaller));
}

TEST(Gains, KeepABoundABoundAndALossALoss) {
  RunFindings before = three;
  before.findings[1].gain->is_bound = true;
  EXPECT_FALSE(realisation_of(before, run_of(80, {before.findings[1]}))->is_bound);
  EXPECT_THAT(realisation_text(*realisation_of(before, run_of(105, {})), "B"),
              HasSubstr("B is 5.00 s longer than A: none of the bound of 33.0 s"));
}

TEST(Gains, KnowAFindingByItsKindAndItsFunction) {
  const auto fates = [](const NamedFinding& earlier, auto change) {
    NamedFinding later = earlier;
    change(later);
    return fates_of(run_of(100, {earlier}), run_of(100, {later}));
  };
  const auto move = [](NamedFinding& finding) { finding.call_path[0] = "solve"; };
  NamedFinding finding = late("a", 20, 20);
  EXPECT_THAT(fates(finding, move), ElementsAre(remains));
  EXPECT_THAT(fates(finding, [](auto& it) { it.kind = FindingKind::file_io; }), ElementsAre(gone, appeared));
  EXPECT_THAT(fates(finding, [](auto& it) { it.is_minor = true; }), ElementsAre(remains));
  EXPECT_THAT(fates(finding, [](auto& it) { it.is_minor = true, it.gain = {}, it.seconds = 1; }), ElementsAre(gone));
  finding.needs_caller = true;
  EXPECT_THAT(fates(finding, move), ElementsAre(gone, appeared));
  finding.gap = {"main", "code after MPI_Recv"};
  EXPECT_THAT(fates(finding, [](auto& it) { it.call_path = std::exchange(it.gap, {}); }), ElementsAre(remains));
  EXPECT_THAT(fates(finding, [](auto& it) { it.call_path.back() = "b"; }), ElementsAre(gone, appeared));
  finding.kind = FindingKind::uneven_decomposition;
  EXPECT_THAT(fates(finding, [](auto& it) { it.call_path.back() = "b"; }), ElementsAre(remains));
}

TEST(Gains, NeedAPredictionAndRunsThatAreAlike) {
  EXPECT_FALSE(realisation_of(three, {.ranks = 2, .threads = 4, .run_time = 50}));
  EXPECT_FALSE(realisation_of(three, {.ranks = 4, .threads = 8, .run_time = 50}));
  EXPECT_FALSE(realisation_of(three, {.ranks = 4, .threads = 4, .run_time = 50, .has_hidden_waits = true}));
  RunFindings old = three;
  for (NamedFinding& finding : old.findings) finding.gain.reset();
  EXPECT_FALSE(realisation_of(old, run_of(50, {})));
}

using NamedFindings = RegressionTest;

TEST_F(NamedFindings, HaveTheSampledFunctionThatTheScreenNames) {
  const std::filesystem::path run = record({.seconds = 160, .work = "gap"});
  const PathId app{0};
  const PathId solve{1};
  const PathId gap{2};
  write_samples(
      run, {.period = 1,
            .paths = {{{}, "app"}, {app, "solve"}, {solve, "gap"}, {solve, "smooth"}, {solve, "refine"}},
            .counts = {{gap, Rank{0}, PathId{3}, 60}, {gap, Rank{1}, PathId{3}, 60}, {gap, Rank{1}, PathId{4}, 100}},
            .times = {{gap, Rank{0}, 60}, {gap, Rank{1}, 160}}});
  const std::string screen = run_scout({run}).out;
  const NamedFinding first = findings_of(read_measurement(run / "scout.cubex", {})).value().findings.at(0);
  EXPECT_THAT(first.call_path, ElementsAre("solve", "refine"));
  EXPECT_THAT(first.gap, ElementsAre("solve", "gap"));
  EXPECT_THAT(screen, HasSubstr("1. " + first.title));
  EXPECT_FALSE(findings_of(read_measurement(data_directory / "omp-barriers/profile.cubex", {})));
}

}  // namespace
}  // namespace scout::test
