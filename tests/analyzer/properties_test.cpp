// What must hold for any program, checked on simulated ones.
#include <algorithm>

#include "generator/generator.hpp"
#include "support/files.hpp"
#include "support/result.hpp"

namespace scout::test {
namespace {

using generator::Recipe;

constexpr double rounding = 1e-12;

void expect_within(const Result& result, std::string_view part, std::string_view whole) {
  Table limits = result.table(whole);
  for (const auto& [cell, value] : result.table(part)) EXPECT_LE(value, limits[cell] + rounding) << part << " " << cell;
}

void expect_consistent_waits(const Result& result) {
  for (const MetricRow& row : metric_table()) {
    for (const Cell& cell : result.cells(row.name)) EXPECT_GE(cell.value, 0) << row.name;
    const bool counts_instances =
        row.name.ends_with("_count") && row.parent && !describe(*row.parent).name.ends_with("_count");
    if (row.parent && !counts_instances && row.id != Metric::inter_partition_imbalance) {
      expect_within(result, row.name, describe(*row.parent).name);
    }
  }
  EXPECT_NEAR(result.total("mpi_lswo_same") + result.total("mpi_lswo_different"), result.total("mpi_latesender_wo"),
              rounding);
  EXPECT_EQ(result.total("bytes_sent"), result.total("bytes_rcvd"));
  EXPECT_EQ(result.total("comms_send"), result.total("comms_recv"));
  EXPECT_EQ(result.total("syncs_send"), result.total("syncs_recv"));
  for (const PatternStatistics& pattern : result.summary().statistics) {
    EXPECT_NEAR(pattern.sum, result.total(describe(pattern.metric).name), rounding) << describe(pattern.metric).name;
  }
}

/// No call waits for longer than it lasts, in all patterns together. Returns all waiting.
double expect_waits_within_calls(const Result& result) {
  Table left = result.table("time");
  double waiting = 0;
  for (const Pattern& pattern : waiting_patterns()) {
    for (const auto& [cell, wait] : result.table(pattern.metric.name)) {
      EXPECT_GE(left[cell] -= wait, -rounding) << pattern.name << " " << cell;
      waiting += wait;
    }
  }
  return waiting;
}

void expect_consistent_causes(const Result& result, bool is_classic) {
  const double waiting = expect_waits_within_calls(result);
  double caused = 0;
  for (const Pattern& kind : traced_patterns()) {
    if (!kind.has_metric()) continue;
    const double costs = result.total(kind.delays.name) + result.total(describe(kind.delays.long_term()).name);
    caused += costs;
    // The costs of a hidden wait are those of all the waiting in its call.
    EXPECT_TRUE(kind.is_hidden() || costs <= result.total(kind.metric.name) + rounding) << kind.name;
    EXPECT_TRUE(!is_classic || !kind.is_hidden() || costs + result.total(kind.metric.name) == 0) << kind.name;
  }
  EXPECT_LE(caused, waiting + rounding);
  expect_within(result, "mpi_wait_indirect_latesender", "mpi_latesender");
  expect_within(result, "mpi_wait_indirect_latereceiver", "mpi_latereceiver");
  expect_within(result, "mpi_wait_propagating_ls", "mpi_latesender");
  expect_within(result, "mpi_wait_propagating_lr", "mpi_latereceiver");

  // Every moment of a thread is activity or waiting. Waits that are not traced count as activity.
  double untraced = 0;
  for (const Pattern& pattern : waiting_patterns())
    untraced += PatternMask{is_classic, true}.traces(pattern.id) ? 0 : result.total(pattern.metric.name);
  double time = 0;
  for (const Cell& cell : result.cells("time")) time += cell.path == PathId{0} ? cell.value : 0;
  EXPECT_GT(waiting, 0);
  EXPECT_NEAR(
      result.total("critical_path_activities") + result.total("non_critical_path_activities") + waiting - untraced,
      time, rounding);
}

void expect_right_however_it_is_split(const Recipe& recipe) {
  const TemporaryDirectory directory;
  const generator::Generated generated = generator::generate(recipe, directory.path());
  const Result alone(analyze_on_threads(directory.path(), {}, 1));
  EXPECT_EQ(alone.analysis().replay_error, 0);
  expect_consistent_waits(alone);
  expect_consistent_causes(alone, false);
  const Result classic(scout::analyze(directory.path(), {.classic = true}, 1));
  expect_consistent_causes(classic, true);
  for (const Pattern& pattern : waiting_patterns()) {
    EXPECT_TRUE(pattern.is_hidden() || alone.table(pattern.metric.name) == classic.table(pattern.metric.name))
        << pattern.name;
  }
  EXPECT_EQ(alone.summary().events, generated.events);
  if (recipe.drift > 0) {
    const Correction correction = alone.summary().correction.value_or(Correction{});
    EXPECT_GT(correction.violations, 0);
    EXPECT_EQ(correction.violations_left, 0);
  } else {
    EXPECT_EQ(alone.defects(), decltype(alone.defects()){});
    // The critical path spans the run, but for the few microseconds of MPI_Finalize.
    EXPECT_NEAR(alone.total("critical_path"), alone.value("time", "main", Rank{0}), 4e-6);
  }

  const auto threads = static_cast<unsigned>(2 + recipe.seed % 4);
  for (const SweepPlacement placement : {SweepPlacement::gathered, SweepPlacement::spread}) {
    const Result split(scout::analyze(directory.path(), {.sweep_placement = placement}, threads));
    EXPECT_TRUE(split.agrees_with(alone, 0)) << threads << " threads, placement " << static_cast<int>(placement);
    EXPECT_EQ(split.defects(), alone.defects());
    for (const char* attribute : {"scout.faults", "scout.usage"})
      EXPECT_EQ(split.dimensions().attributes.at(attribute), alone.dimensions().attributes.at(attribute));
  }
}

class RandomPrograms : public testing::TestWithParam<std::uint64_t> {};

TEST_P(RandomPrograms, KeepTheInvariants) {
  const std::uint64_t seed = GetParam();
  expect_right_however_it_is_split({.threads = seed % 5 == 0 ? 3U : 1U,
                                    .events = 4000,
                                    .seed = seed,
                                    .drift = seed % 3 == 0 ? 0.05 : 0,
                                    .clock_offsets = seed % 2 == 0,
                                    .id_mappings = seed % 2 == 0});
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomPrograms, testing::Range<std::uint64_t>(0, 24));

class Shapes : public testing::TestWithParam<generator::Shape> {};

TEST_P(Shapes, KeepTheInvariants) {
  expect_right_however_it_is_split({.shape = std::string(GetParam().name), .ranks = 6, .events = 6000});
}

TEST_P(Shapes, ChargeAPlantedCauseTheMost) {
  const TemporaryDirectory directory;
  generator::generate({.shape = std::string(GetParam().name),
                       .ranks = 6,
                       .events = 20'000,
                       .cause = generator::PlantedCause{"compute", 3, 1000}},
                      directory.path());
  const Result result(scout::analyze(directory.path()));
  double all = 0;
  double planted = 0;
  for (const Pattern& kind : traced_patterns()) {
    for (const Metric metric : {kind.delays.short_term, kind.delays.long_term()}) {
      for (const Cell& cell : result.cells(describe(metric).name)) {
        const bool is_planted = result.dimensions().region_of(cell.path).name == "compute" &&
                                result.dimensions().system.locations[cell.location].rank == Rank{3};
        all += cell.value;
        planted += is_planted ? cell.value : 0;
      }
    }
  }
  EXPECT_GT(planted, 0.8 * all);
}

INSTANTIATE_TEST_SUITE_P(Program, Shapes, testing::ValuesIn(generator::shapes().begin(), generator::shapes().end()),
                         [](const auto& shape) {
                           std::string name(shape.param.name);
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace scout::test
