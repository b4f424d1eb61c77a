// What the page leaves out of a large report, and that it stays small.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "io/html/shown_paths.hpp"
#include "io/html/writer.hpp"

namespace scout::test {
namespace {

/// Each path has a region of its own. They are all called by the first, or each by the one before.
Dimensions synthetic(std::uint32_t paths, std::uint32_t ranks, bool is_chain, const std::string& name = "f") {
  Dimensions dimensions;
  dimensions.metrics = metric_definitions();
  dimensions.metrics[index(Metric::time)].is_inclusive = false;
  for (std::uint32_t path = 0; path < paths; ++path) {
    dimensions.regions.push_back({.name = name, .file = name, .first_line = 1});
    dimensions.tree.push_back({path == 0 ? PathId() : PathId{is_chain ? path - 1 : 0}, RegionId{path}});
  }
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    dimensions.system.nodes.push_back({name, name, NodeId()});
    dimensions.system.processes.push_back({name, NodeId{rank}, LocationId{rank}, 1});
    dimensions.system.locations.push_back({name, Rank{rank}});
  }
  return dimensions;
}

/// Path p takes 1 + p seconds, on one rank.
Values rising_times(const Dimensions& dimensions, std::size_t first = 0, std::size_t end = SIZE_MAX) {
  Values values(dimensions.metrics.size());
  for (PathId path{0}; path < dimensions.tree.size(); ++path) {
    const LocationId location{path % dimensions.system.locations.size()};
    if (location >= first && location < end) values[index(Metric::time)].push_back({path, location, 1.0 + path});
  }
  return values;
}

std::uint32_t id_of(const Breakdown& breakdown, std::string_view name) {
  return static_cast<std::uint32_t>(std::ranges::find(breakdown.metrics, name, &MetricDefinition::name) -
                                    breakdown.metrics.begin());
}

TEST(Breakdown, KeepsTheLargestPathsByGroupAndTheRestAsOneSum) {
  const Dimensions dimensions = synthetic(3000, 300, false);
  const Breakdown breakdown = Breakdown::of(dimensions, rising_times(dimensions));
  const std::uint32_t computation = id_of(breakdown, "comp");
  EXPECT_EQ(breakdown.groups.ranks_each, 4);
  EXPECT_THAT(breakdown.kept,
              testing::IsSupersetOf({MetricAtPath{PathId{2999}, computation}, {PathId(), computation}}));
  EXPECT_THAT(breakdown.kept, testing::Not(testing::Contains(MetricAtPath{PathId{1}, computation})));
  double first_group = 0;
  for (std::size_t row = 0; row < breakdown.kept.size(); ++row) {
    if (breakdown.kept[row].metric == computation) first_group += breakdown.by_group.values[row];
  }
  // Ranks 0 to 3 each run ten paths, 300 apart.
  EXPECT_EQ(first_group, 10 * (1 + 2 + 3 + 4) + 4 * 300 * 45);
}

TEST(Breakdown, IsTheSameWhenWorkersShareAGroup) {
  const Dimensions dimensions = synthetic(3000, 300, false);
  const Breakdown whole = Breakdown::of(dimensions, rising_times(dimensions));
  const HierarchySums sums = HierarchySums::of(dimensions, rising_times(dimensions));
  std::vector<LocalBreakdown> workers;
  Totals totals;
  for (const auto& [first, end] : {std::pair(0U, 0U), {0, 101}, {101, 102}, {102, 102}, {102, 300}}) {
    workers.emplace_back(dimensions, rising_times(dimensions, first, end), sums, LocationId{first}, end - first);
    totals.merge(workers.back().totals());
  }
  ASSERT_EQ(totals.rows.size(), whole.totals.rows.size());
  for (std::size_t row = 0; row < totals.rows.size(); ++row) {
    ASSERT_NEAR(totals.rows[row].value, whole.totals.rows[row].value, 1e-8);
  }
  MatrixRows<float> by_group;
  for (const LocalBreakdown& worker : workers) by_group.merge(worker.by_group(whole.kept));
  EXPECT_THAT(by_group.values, testing::Pointwise(testing::FloatNear(0.1F), whole.by_group.values));
}

TEST(ShownPaths, FoldADeepChainButKeepItsTimeAndTheNamedPaths) {
  const Dimensions dimensions = synthetic(100'000, 1, true);
  const Breakdown breakdown = Breakdown::of(dimensions, rising_times(dimensions));
  const PathId named{99'990};
  const html::ShownPaths shown(dimensions.tree, breakdown, std::vector{named});
  EXPECT_EQ(shown.paths.size(), html::ShownPaths::most_paths);
  EXPECT_EQ(shown.folded, 100'000 - shown.paths.size());
  EXPECT_EQ(shown.paths.back(), named);
  EXPECT_EQ(shown.number_of(PathId{99'999}), shown.number_of(named));
  double time = 0;
  for (const auto& total : shown.totals) time += total.value;
  EXPECT_EQ(time, 100'000.0 * 100'001 / 2);
}

TEST(Page, StaysUnderTenMegabytesWithEverythingAtItsLargest) {
  const std::string quotes(700, '"');  // each takes two bytes in JSON
  Dimensions dimensions = synthetic(17'000, 128, false, quotes);
  dimensions.system.topologies.assign(3, {quotes, {{quotes, 256}, {quotes, 256}}, {}});
  for (unsigned counter = 0; counter < 1000; ++counter) dimensions.metrics.push_back({quotes, quotes, quotes, quotes});
  Totals totals;
  for (PathId path{0}; path < dimensions.tree.size(); ++path) {
    for (std::uint32_t metric = 0; metric < 9; ++metric) totals.rows.push_back({{path, metric}, 1.0 + path});
  }
  Breakdown breakdown = Breakdown::plan(dimensions, totals);
  breakdown.by_group = MatrixRows<float>::zeros(0, breakdown.groups.size(), breakdown.kept.size());

  Views views{.end = 1, .is_whole = true};
  views.bins.rows = MatrixRows<TimeBin>::zeros(0, TimeBins::most_rows, TimeBins::most_bins / TimeBins::most_rows);
  views.messages.pairs.assign(PairSums::most_pairs, {0, 100'000, 1'000'000'000'000, 1'000'000});
  views.waiting = views.messages;
  views.worst_waits.resize(Views::most_waits, {.path = PathId{1}});
  views.blame.resize(Views::most_blamed);
  views.tracks.push_back(pack_tracks(0, [](const auto& add) {
    Track track;
    for (Ticks bar = 1; bar < 2000; ++bar) track.bars.push_back({bar << 40, PathId{bar * bar % 16'000}});
    for (int location = 0; location < 100; ++location) add(track);
  }));
  Assessment assessment;
  const std::vector waits(20, Wait{.place = {PathId{1}}});
  assessment.findings.assign(
      20, {.title = quotes, .detail = quotes, .cause = {PathId{1}}, .symptoms = waits, .chain = waits});
  assessment.minor_findings = assessment.findings;
  assessment.warnings.assign(2, {quotes, quotes, quotes, std::string(100'000, '\n')});
  Summary summary;
  summary.damaged_files.assign(1000, quotes);
  summary.defects.assign(1000, {quotes, quotes, 1, quotes, quotes});

  const std::size_t size = html_page({"run/traces.otf2", dimensions, summary, assessment, breakdown, &views}).size();
  EXPECT_GT(size, 9'800'000);
  EXPECT_LT(size, 10'000'000);
}

}  // namespace
}  // namespace scout::test
