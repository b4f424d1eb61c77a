#include "patterns/registry.hpp"

#include "insight/hierarchy_plan.hpp"

#include <gmock/gmock.h>

namespace scout::test {
namespace {

// Reports of version 1 hold these numbers.
TEST(Registry, KeepsTheIdsThatReportsStore) {
  std::vector<std::string_view> names;
  for (std::uint8_t id = 0; id < 12; ++id) names.push_back(describe(WaitKind{id}).delays.name);
  EXPECT_THAT(names, testing::ElementsAre("delay_latesender", "delay_latereceiver", "delay_nbc", "delay_barrier",
                                          "delay_n2n", "delay_12n", "delay_n21", "delay_scan", "delay_mgmt",
                                          "delay_finalize", "delay_ompbarrier", "delay_ompidle"));
}

TEST(Registry, GivesEachMetricOneRowAtItsId) {
  const std::span<const MetricRow> table = metric_table();
  for (std::size_t id = 0; id < table.size(); ++id) {
    EXPECT_EQ(index(table[id].id), id);
    EXPECT_EQ(std::ranges::count(table, table[id].name, &MetricRow::name), 1) << table[id].name;
    EXPECT_EQ(std::ranges::count(insight::hierarchy_table(), table[id].name, &insight::HierarchyRow::name), 1)
        << table[id].name;
  }
}

TEST(Registry, HasRulesOnlyForPatternsOfMessages) {
  for (const Pattern& pattern : waiting_patterns()) {
    EXPECT_TRUE(pattern.family == Family::message || pattern.rules[0].waiting_time == nullptr) << pattern.name;
  }
}

}  // namespace
}  // namespace scout::test
