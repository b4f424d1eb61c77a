#include <nlohmann/json.hpp>

#include "generator/generator.hpp"
#include "io/text/formats.hpp"
#include "io/text/layout.hpp"
#include "regression/runs.hpp"

namespace scout::test {
namespace {

using Json = nlohmann::json;
using Diff = RegressionTest;

Json diff_of(const std::string& before, const std::string& after, const std::string& option = "--json") {
  const Outcome outcome = run_scout({"diff", "--json", option, before, after});
  EXPECT_EQ(outcome.status, 0) << outcome;
  return Json::parse(outcome.out);
}

TEST_F(Diff, NamesTheFunctionTheRankAndTheWait) {
  const std::string before = record({});
  const std::string after = record({.seconds = 84, .argument = "2"});
  const Json json = diff_of(before, after);
  EXPECT_EQ(json["before"]["run_time"], 100);
  EXPECT_EQ(json["after"]["run_time"], 114);
  ASSERT_EQ(json["causes"].size(), 1);
  EXPECT_EQ(json["causes"][0]["call_path"], Json({"solve", "work"}));
  EXPECT_EQ(json["causes"][0]["after"], Json({{"mean", 72}, {"slowest", 84}, {"waiting", 0}, {"caused", 12}}));
  EXPECT_EQ(json["waits"][0]["seconds"], 7);
  EXPECT_EQ(json["new"].size() + json["vanished"].size() + json["notes"].size(), 0);

  const std::string screen = run_scout({"diff", before, after}).out;
  EXPECT_THAT(screen, HasSubstr("1. `work` takes 14.0 s (20%) longer on rank 1"));
  EXPECT_THAT(screen, HasSubstr("late sender in solve/MPI_Recv: 5.00 s -> 12.0 s"));
  EXPECT_THAT(run_scout({"diff", after, before}).out, HasSubstr("`work` takes 14.0 s (17%) less on rank 1"));
}

TEST_F(Diff, ShowsNewAndVanishedCallPathsWhateverTheProgramIsCalled) {
  const Json json = diff_of(record({}), record({.work = "toil", .program = "app-2"}));
  EXPECT_EQ(json["new"], Json::parse(R"([{"call_path": ["solve", "toil"], "seconds": 65}])"));
  EXPECT_EQ(json["vanished"], Json::parse(R"([{"call_path": ["solve", "work"], "seconds": 65}])"));
  EXPECT_THAT(json["notes"][0], HasSubstr("different programs"));
}

TEST_F(Diff, FindsNothingBetweenATraceAndItsReports) {
  const std::filesystem::path trace = data_directory / "omp-barriers";
  ASSERT_EQ(run_scout({trace, "--output", directory.path()}).status, 0);
  ASSERT_EQ(run_scout({"examine", directory / "scout.cubex"}).status, 0);
  for (const char* report : {"scout.cubex", "trace.cubex"}) {
    const Json json = diff_of(trace, directory / report);
    for (const char* list : {"causes", "waits", "new", "vanished"}) EXPECT_EQ(json[list], Json::array()) << report;
  }
}

TEST_F(Diff, TakesAProfilesWaitingForNoChange) {
  const Json json = diff_of(data_directory / "omp-barriers/profile.cubex", data_directory / "omp-barriers");
  // They differ only in where the 0.35 ms of starting a team count. The waits are up to 31 ms.
  for (const Json& cause : json["causes"]) EXPECT_NEAR(cause["seconds"], 0, 0.0004) << cause;
  EXPECT_THAT(json["notes"][0], HasSubstr("is a profile"));
}

TEST_F(Diff, GivesTheScalingTable) {
  const std::string small = record({.seconds = 60});
  const std::string large = record({.seconds = 60, .ranks = 4});
  // Ranks 2 and 3 compute through the 10 s of the message.
  const Json strong = diff_of(small, large)["after"]["scalability"];
  EXPECT_EQ(strong["speedup"], 1);
  EXPECT_DOUBLE_EQ(strong["computation"], 160.0 / 340);
  EXPECT_DOUBLE_EQ(strong["global"], 160.0 / 360);
  EXPECT_EQ(diff_of(large, small)["before"]["scalability"], strong);
  const Json weak = diff_of(small, large, "--weak")["after"]["scalability"];
  EXPECT_EQ(weak["speedup"], 2);
  EXPECT_DOUBLE_EQ(weak["computation"], 80.0 / 85);
  EXPECT_THAT(run_scout({"diff", small, large}).out, testing::ContainsRegex("Global efficiency +0.89 +0.44"));
}

TEST_F(Diff, NeedsTwoRuns) {
  const Outcome outcome = run_scout({"diff", record({})});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("needs two runs or more"));
}

class Series : public RegressionTest {
 protected:
  /// The ranks share 240 s of `work`. Then they wait for rank 0, which takes 10 s to `assemble`.
  std::string amdahl(std::uint32_t ranks) {
    TraceBuilder trace(ranks);
    const Ticks shared = 240 / ranks;
    trace.rank(0).call("work", 0, shared).call("assemble", shared, shared + 10).barrier(shared + 10, shared + 10);
    for (std::uint32_t rank = 1; rank < ranks; ++rank)
      trace.rank(rank).call("work", 0, shared).barrier(shared, shared + 10);
    return trace.write(directory / ("np" + std::to_string(ranks)));
  }
};

TEST_F(Series, NamesWhatLimitsTheScalingInAnyOrder) {
  const std::array runs{amdahl(2), amdahl(4), amdahl(8)};
  const Json json = Json::parse(run_scout({"diff", "--json", runs[2], runs[0], runs[1]}).out);
  ASSERT_EQ(json["runs"].size(), 3);
  EXPECT_EQ(json["before"], json["runs"][0]);
  EXPECT_EQ(json["after"], json["runs"][2]);
  EXPECT_DOUBLE_EQ(json["runs"][1]["scalability"]["speedup"], 130.0 / 70);
  EXPECT_DOUBLE_EQ(json["runs"][2]["scalability"]["global"], 250.0 / 320);
  EXPECT_EQ(json["limit"], Json({{"name", "load_balance"}, {"before", 125.0 / 130}, {"after", 31.25 / 40}}));
  ASSERT_EQ(json["causes"].size(), 1);
  EXPECT_EQ(json["causes"][0]["call_path"].back(), "assemble");
  EXPECT_EQ(json["waits"][0]["runs"][1]["waiting"], 7.5);

  const std::string screen = run_scout({"diff", runs[1], runs[2], runs[0]}).out;
  EXPECT_EQ(screen, run_scout({"diff", runs[0], runs[1], runs[2]}).out);
  EXPECT_THAT(screen, testing::ContainsRegex(" 8 +40.0 s +3.25 +0.78 +1.00 +0.78 +0.78 +1.00 +1.00\n"));
  EXPECT_THAT(screen, HasSubstr("load balance falls most: 0.96 -> 0.78"));
  EXPECT_THAT(screen, HasSubstr("1. main/assemble: time on the slowest rank, 7.50 s more than ideal"));
  EXPECT_THAT(screen, testing::ContainsRegex("B +4 +10.0 s +14% +7.50 s +11%\n"));
}

TEST_F(Series, ListsOnlyWhatGrows) {
  const Json json = Json::parse(run_scout({"diff", "--json", "--weak", amdahl(2), amdahl(4), amdahl(8)}).out);
  EXPECT_DOUBLE_EQ(json["runs"][2]["scalability"]["speedup"], 4 * 130.0 / 40);
  for (const Json& cause : json["causes"]) EXPECT_NE(cause["call_path"].back(), "work");
}

TEST_F(Series, KeepsAHistoryInTheOrderGiven) {
  const std::string screen = run_scout({"diff", record({.seconds = 84}), record({.seconds = 99}), record({})}).out;
  EXPECT_THAT(screen, testing::ContainsRegex("114 s .*\n.* 129 s .*\n.* 100 s "));
  EXPECT_THAT(screen, HasSubstr("1. solve/work: time on the slowest rank, 14.0 s less than in A"));
}

TEST_F(Series, CountsInAllRunsOnlyWhatEachOfThemHas) {
  const std::filesystem::path trace = data_directory / "omp-barriers";
  const Json json = Json::parse(run_scout({"diff", "--json", trace, trace / "profile.cubex", trace}).out);
  EXPECT_EQ(json["causes"], Json::array());
  EXPECT_EQ(json["runs"][0], json["runs"][2]);
  EXPECT_THAT(json["notes"].dump(), HasSubstr("waiting counts as time in MPI in all runs"));
}

TEST(SeriesScreen, FitsTwentyLargeRunsWithLongNames) {
  Comparison comparison;
  const std::string name(55, 'n');
  for (std::size_t i = 0; i < 6; ++i) {
    const PathId path = comparison.tree.add(std::vector{std::to_string(i) + name, name, name, name});
    Change change{.path = path, .part = i < 3 ? &Load::slowest : &Load::waiting, .seconds = 1, .title = "late sender"};
    (i < 3 ? comparison.causes : comparison.waits).push_back(change);
  }
  for (std::size_t i = 0; i < 20; ++i) {
    ComparedRun& run = comparison.runs.emplace_back();
    for (int letter = 0; letter < 120; ++letter) run.name += "é";
    run.ranks = std::size_t{2} << i;
    run.threads = 8 * run.ranks;
    run.run_time = 12.3e-6;
    run.efficiency = Efficiency{.serialisation = 1, .transfer = 1};
    run.scalability = {.speedup = static_cast<double>(run.ranks) / 2};
    run.loads.assign(comparison.tree.size(), {12.3e-6, 12.3e-6, 12.3e-6});
  }
  const std::string screen = series_screen(comparison);
  EXPECT_THAT(screen, testing::ContainsRegex("\nT +1,048,576 +8,388,608 +12.3 µs +524288 "));
  std::istringstream lines(screen);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(layout::width_of(line), 100) << line;
    EXPECT_EQ(printable(line), line);
  }
}

TEST_F(Diff, SplitsAGapAmongItsSampledFunctions) {
  const auto sampled = [&](Ticks seconds, std::uint64_t in_refine) {
    std::string run = record({.seconds = seconds, .work = "gap"});
    const PathId solve{0};
    const PathId gap{1};
    write_samples(run, {.period = 1,
                        .paths = {{{}, "solve"}, {solve, "gap"}, {solve, "smooth"}, {solve, "refine"}},
                        .counts = {{gap, Rank{1}, PathId{2}, 50}, {gap, Rank{1}, PathId{3}, in_refine}},
                        .times = {{gap, Rank{1}, static_cast<double>(seconds)}}});
    return run;
  };
  const Json causes = diff_of(sampled(70, 20), sampled(84, 34))["causes"];
  ASSERT_EQ(causes.size(), 1);
  EXPECT_EQ(causes[0]["title"], "`refine` takes 14.0 s (70%) longer on rank 1");
}

TEST_F(Diff, SaysWhenARunIsPartial) {
  const Outcome outcome = run_scout({"diff", record({}), record({.finalizes = false})});
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out, HasSubstr("is PARTIAL"));
}

TEST_F(Diff, SaysThatAFixRealisedItsPredictedGain) {
  generator::Recipe recipe{.shape = "halo", .ranks = 8, .events = 20'000, .noise = 0.02};
  generator::generate(recipe, directory / "fixed");
  recipe.cause = generator::PlantedCause{.rank = 3};
  generator::generate(recipe, directory / "faulty");
  const Json json = diff_of(directory / "faulty", directory / "fixed");
  const Json& gain = json["gain"];
  ASSERT_TRUE(gain.is_object()) << json;
  EXPECT_EQ(gain["findings"][0]["fate"], "gone");
  EXPECT_EQ(gain["findings"][0]["call_path"].back(), "compute");
  // The replay shares the extra work among the 8 ranks, whereas this fix removes it.
  EXPECT_NEAR(gain["realised"], 8.0 / 7, 0.1);
  EXPECT_THAT(run_scout({"diff", directory / "faulty", directory / "fixed"}).out, HasSubstr("Gone      A1. `compute`"));
  EXPECT_EQ(diff_of(directory / "faulty", directory / "faulty")["gain"]["findings"][0]["fate"], "remains");
}

TEST_F(Diff, CopesWithDeepRecursion) {
  generator::Recipe recipe{.shape = "recursion", .ranks = 2, .events = 220'000};
  generator::generate(recipe, directory / "a");
  recipe.cause = generator::PlantedCause{};
  generator::generate(recipe, directory / "b");
  EXPECT_THAT(run_scout({"diff", directory / "a", directory / "b"}).out, HasSubstr("Run time"));
  ASSERT_EQ(run_scout({"baseline", directory / "a", "-o", directory / "baseline"}).status, 0);
  EXPECT_LT(file_size(directory / "baseline"), 2000);
  EXPECT_THAT(run_scout({"check", directory / "b", "--baseline", directory / "baseline"}).out,
              HasSubstr("1. `compute`"));
}

}  // namespace
}  // namespace scout::test
