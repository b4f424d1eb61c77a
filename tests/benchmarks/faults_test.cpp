#include <gmock/gmock.h>

#include "generator/generator.hpp"
#include "scout/error.hpp"
#include "support/files.hpp"
#include "support/result.hpp"

namespace scout::test {
namespace {

using generator::Fault;
using generator::Recipe;
using generator::run_time;
using Kind = Fault::Kind;

constexpr double microsecond = 1e-6;

Recipe solver(std::vector<Fault> faults, std::uint32_t threads = 1, double noise = 0) {
  return {.shape = "solver", .ranks = 8, .threads = threads, .noise = noise, .steps = 10, .faults = std::move(faults)};
}

Recipe fixed(Recipe recipe, std::size_t fault = 0) {
  recipe.faults[fault].is_fixed = true;
  return recipe;
}

/// In microseconds for each step.
double gain(const Recipe& faulty, const Recipe& better) {
  return (run_time(faulty) - run_time(better)) / faulty.steps / microsecond;
}

Result simulate(const Recipe& recipe) {
  const TemporaryDirectory directory;
  generator::generate(recipe, directory.path());
  return Result(scout::analyze(directory.path()));
}

TEST(PlantedFaults, EachFixGainsWhatItsFaultCosts) {
  const std::vector<std::pair<Fault, double>> costs{
      {{.kind = Kind::slow_function, .ranks = {2, 5}}, 1000.0 * 6 / 8},
      {{.kind = Kind::uneven_decomposition, .factor = 1.4}, 800.0 * 7 / 8},
      {{.kind = Kind::moving_load, .function = "update"}, 600.0 * 7 / 8},
      {{.kind = Kind::slow_node, .factor = 1.5}, 1000},
      {{.kind = Kind::needless_barrier, .factor = 3}, 400},
      {{.kind = Kind::chain, .count = 4}, 400 - 100.0 * 19 / 16},
      {{.kind = Kind::small_messages, .count = 101}, 100 * 2.35},  // the latency, and the overhead of a call
      {{.kind = Kind::late_threads}, 500},
      {{.kind = Kind::serial_code, .function = "assemble"}, 400 - 10},
      {{.kind = Kind::tiny_regions, .count = 21}, 20 * 10.5},
  };
  for (const auto& [fault, cost] : costs) {
    const Recipe recipe = solver({fault}, fault.needs_threads() ? 2 : 1);
    EXPECT_NEAR(gain(recipe, fixed(recipe)), cost, 0.04 * cost) << static_cast<int>(fault.kind);
  }
}

TEST(PlantedFaults, TwoCulpritsHideEachOther) {
  const Recipe recipe = solver({{.ranks = {1}}, {.function = "assemble", .ranks = {6}, .factor = 3.5}});
  EXPECT_NEAR(gain(recipe, fixed(recipe, 0)), -125, 5);  // the other culprit even gets a share of that work
  EXPECT_NEAR(gain(recipe, fixed(fixed(recipe, 0), 1)), 750, 5);
}

TEST(PlantedFaults, TheLoadMovesAndTheNodeIsSlowAsAWhole) {
  const auto ranks_with_load = [](Kind kind) {
    const Result result = simulate(solver({{.kind = kind, .ranks = {5}}}));
    std::vector<unsigned> ranks;
    for (unsigned rank = 0; rank < 8; ++rank) {
      if (result.value("time", "main/time_step/compute", Rank{rank}) > 0.011) ranks.push_back(rank);
    }
    return ranks;
  };
  EXPECT_THAT(ranks_with_load(Kind::slow_function), testing::ElementsAre(5));
  EXPECT_THAT(ranks_with_load(Kind::moving_load), testing::ElementsAre(3, 5));
  EXPECT_THAT(ranks_with_load(Kind::slow_node), testing::ElementsAre(4, 5, 6, 7));
}

TEST(PlantedFaults, AFixKeepsTheNoiseAndTheTraceHasTheRunTime) {
  const Recipe recipe =
      solver({{.kind = Kind::small_messages}, {.kind = Kind::chain}, {.kind = Kind::needless_barrier}}, 1, 0.2);
  const Result faulty = simulate(recipe);
  const Result better = simulate(fixed(fixed(fixed(recipe, 0), 1), 2));
  const auto compute = [](const Result& result, unsigned rank) {
    return result.value("time", "main/time_step/compute", Rank{rank});
  };
  EXPECT_NE(compute(faulty, 0), compute(faulty, 1));
  for (unsigned rank = 0; rank < 8; ++rank) EXPECT_EQ(compute(faulty, rank), compute(better, rank));
  EXPECT_TRUE(faulty.defects().empty());
  EXPECT_TRUE(better.defects().empty());
  EXPECT_NEAR(faulty.summary().efficiency_times.window, run_time(recipe), 1e-9);
}

TEST(PlantedFaults, AreRefusedWhereTheyWouldDoNothing) {
  EXPECT_THROW(run_time({.shape = "ring", .faults = {Fault{}}}), Error);
  EXPECT_THROW(run_time(solver({{.function = "nowhere"}})), Error);
  EXPECT_THROW(run_time(solver({{.ranks = {8}}})), Error);
  EXPECT_THROW(run_time(solver({{.kind = Kind::chain, .count = 0}})), Error);
  EXPECT_THROW(run_time(solver({{.kind = Kind::serial_code}})), Error);
  EXPECT_THROW(run_time(solver({{.kind = Kind::slow_kernel}})), Error);
  EXPECT_THROW(run_time({.shape = "hip-solver", .faults = {Fault{}}}), Error);
}

}  // namespace
}  // namespace scout::test
