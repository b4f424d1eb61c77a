// Makes pages as a user would, and has io/html/browser_test.js drive them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "generator/generator.hpp"
#include "scout/cube_reader.hpp"
#include "support/command.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;

void expect_status(const std::vector<std::string>& arguments, int status = 0) {
  const Outcome outcome = run_scout(arguments);
  EXPECT_EQ(outcome.status, status) << outcome;
}

/// For each metric of trace.cubex, at the root and at every third call path that has a value: the metric's total, the
/// path's total with its callees, and that by location.
std::string expected_values(const fs::path& directory) {
  expect_status({"examine", directory});
  const auto [dimensions, values] = read_cube(directory / "trace.cubex");
  const std::vector<PathId> order = depth_first(dimensions.tree);
  const auto sum = [](const std::vector<double>& row) { return std::accumulate(row.begin(), row.end(), 0.0); };
  std::vector<std::string> entries;
  std::size_t seen = 0;
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    std::vector rows(order.size(), std::vector<double>(dimensions.system.locations.size()));
    for (const Cell& cell : values[metric]) {
      for (PathId path = cell.path; path.valid(); path = dimensions.tree[path].parent)
        rows[path][cell.location] += cell.value;
    }
    for (std::size_t number = 0; number < order.size(); ++number) {
      const std::vector<double>& row = rows[order[number]];
      if (sum(row) == 0 || (number > 0 && ++seen % 3 != 0)) continue;
      entries.push_back(fmt::format(R"({{"metric": "{}", "path": {}, "values": [{}, {}, {}]}})",
                                    dimensions.metrics[metric].name, number, sum(rows[0]), sum(row),
                                    fmt::join(row, ",")));
    }
  }
  return fmt::format("[{}]", fmt::join(entries, ","));
}

void make_hostile_page(const TemporaryDirectory& pages) {
  const std::string markup = "</script><!--<img src=//localhost/x onerror=window.broken=1>`${alert(1)}`&amp;";
  const std::string title = "<svg onload=alert(1)>";
  TraceBuilder trace(2);
  trace.rank(0).call(markup + "\"\\\x1b\xff é", 0, 60).send(60, 70, {.to = 1, .bytes = 2000});
  trace.rank(1).call("__proto__", 0, 20).receive(20, 80, {.from = 0, .bytes = 2000});
  expect_status({trace.write(pages / title), "--output", pages / "hostile"});
  write_text(pages / "hostile/names.json",
             fmt::format(R"({{"name": "{}\"\\\\x1b\\xff é", "title": "{}"}})", markup, title));
}

TEST(Page, WorksInChromium) {
  if (run({"sh", "-c", "command -v npm && command -v chromium"}).status != 0) GTEST_SKIP() << "needs npm and chromium";
  const TemporaryDirectory pages;
  copy_data("example", pages / "example");
  generator::generate({.shape = "hybrid", .ranks = 3, .threads = 2, .events = 2000}, pages / "hybrid");
  for (const fs::path& directory : {pages / "example", pages / "hybrid"}) {
    expect_status({directory});
    write_text(directory / "expected.json", expected_values(directory));
  }
  expect_status({"examine", pages / "example", "--output", pages / "examined"});
  expect_status({pages / "example", "--output", pages / "focused", "--within", "assemble"});
  make_hostile_page(pages);
  generator::generate(
      {.shape = "halo", .ranks = 1100, .events = 200'000, .noise = 0.02, .cause = {{"assemble", 700, 20}}},
      pages / "wide");
  expect_status({pages / "wide"});
  const fs::path stream = copy_data("example", pages / "partial") / "traces/1.evt";
  fs::resize_file(stream, fs::file_size(stream) / 2);
  expect_status({pages / "partial"}, 4);

  const Outcome outcome =
      run({source_directory / "scripts/page-tool", "node", "browser_test.js", pages.path()}, {.seconds = 280});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace scout::test
