#include <nlohmann/json.hpp>

#include "generator/generator.hpp"
#include "io/text/formats.hpp"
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
