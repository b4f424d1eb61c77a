// docs/metrics.md is made here, from the metric table and diagrams.txt.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "patterns/registry.hpp"
#include "support/files.hpp"

namespace scout::test {
namespace {

constexpr std::string_view introduction = R"(# Metrics

<!-- Generated from patterns/ and tests/docs/diagrams.txt by: SCOUT_UPDATE_DOCS=1 build/tests/docs-tests -->

`scout.cubex` holds a value of each metric for every call path and thread. `time` includes the callees, and no other
metric does. The value of a metric includes those of its parts. Hardware counters follow under their own names, and
include the callees like `time`.

In the diagrams time runs to the right, dots are other work, brackets are a call, and `#` is the time that is measured.
Where it follows the name of a call, it begins with the call.
)";

struct Section {
  std::string_view title;
  std::string_view preface;
  std::vector<std::string_view> prefixes;  ///< of the names of its metrics, or of their category
  Unit unit = Unit::seconds;
};

// A metric belongs to the first section that takes it.
const std::array<Section, 9> sections{{
    {"Time", "", {"time"}},
    {"Messages",
     "A call that completes several requests has one late sender or late receiver at most, and tests have none. "
     "The last three are [hidden waits](root-causes.md#hidden-waits).",
     {"mpi_latesender", "mpi_lswo", "mpi_point2point"}},
    {"Collectives",
     "",
     {"mpi_init", "mpi_finalize", "mpi_barrier", "mpi_early", "mpi_latebroadcast", "mpi_wait_nxn", "mpi_nxn",
      "mpi_mgmt", "mpi_nbc", "mpi_late_member", "mpi_file_wait"}},
    {"Threads", "", {"omp_", "pthread_"}},
    {"One-sided communication", "", {"mpi_rma_"}},
    {"Accelerators", "[Accelerators](accelerators.md) tells how these are found.", {"device_", "delay_device"}},
    {"Root causes", "[Root causes](root-causes.md) works these out on an example.", {""}},
    {"Counts", "", {""}, Unit::occurrences},
    {"Bytes", "", {""}, Unit::bytes},
}};

const Section& section_of(const MetricRow& row) {
  return *std::ranges::find_if(sections, [&](const Section& section) {
    return section.unit == row.unit && std::ranges::any_of(section.prefixes, [&](std::string_view prefix) {
             return row.name.starts_with(prefix) || row.category == prefix;
           });
  });
}

std::map<std::string, std::string, std::less<>> read_diagrams() {
  std::map<std::string, std::string, std::less<>> diagrams;
  std::istringstream lines(read_text(source_directory / "tests/docs/diagrams.txt"));
  for (std::string line, metric; std::getline(lines, line);) {
    if (line.starts_with("== ")) {
      metric = line.substr(3);
    } else if (!line.empty()) {
      diagrams[metric] += line + "\n";
    }
  }
  return diagrams;
}

std::string metric_reference() {
  const auto diagrams = read_diagrams();
  std::string page(introduction);
  for (const Section& section : sections) {
    std::string patterns;
    std::string table;
    for (const MetricRow& row : metric_table()) {
      if (&section_of(row) != &section) continue;
      const std::string parent = row.parent ? fmt::format(" Part of `{}`.", describe(*row.parent).name) : "";
      if (const auto diagram = diagrams.find(row.name); diagram != diagrams.end()) {
        patterns += fmt::format("\n### {}\n\n`{}`: {}{}\n\n```text\n{}```\n", row.display_name, row.name,
                                row.description, parent, diagram->second);
        if (!row.advice.empty()) patterns += fmt::format("\n{}\n", row.advice);
      } else {
        table += fmt::format("| `{}` | {} | {}{} |\n", row.name, row.display_name, row.description, parent);
      }
    }
    page += fmt::format("\n## {}\n", section.title);
    if (!section.preface.empty()) page += fmt::format("\n{}\n", section.preface);
    if (!table.empty()) page += "\n| Metric | Shown as | Meaning |\n|---|---|---|\n" + table;
    page += patterns;
  }
  return page;
}

TEST(MetricReference, IsUpToDate) {
  const std::filesystem::path page = source_directory / "docs/metrics.md";
  if (std::getenv("SCOUT_UPDATE_DOCS") != nullptr) write_text(page, metric_reference());
  EXPECT_EQ(read_text(page), metric_reference()) << "run this test with SCOUT_UPDATE_DOCS=1";
}

TEST(MetricReference, DescribesEveryMetricAndDrawsEveryWait) {
  const auto diagrams = read_diagrams();
  for (const MetricRow& row : metric_table()) {
    EXPECT_TRUE(row.description.ends_with('.')) << row.name;
    EXPECT_TRUE(row.advice.empty() || diagrams.contains(row.name)) << row.name;
  }
  for (const Pattern& kind : traced_patterns()) {
    EXPECT_TRUE(!kind.has_metric() || !describe(kind.metric.id).advice.empty()) << kind.name;
  }
}

}  // namespace
}  // namespace scout::test
