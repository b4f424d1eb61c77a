// Makes pages as a user would, and has io/html/tests/page_test.js drive them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "generator/generator.hpp"
#include "io/cube/writer.hpp"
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
  trace.rank(0).call(markup + "\"\\\x1b\xff é", 0, 60).send(60, 70, {.to = 1, .bytes = 2001});
  trace.rank(1).call("__proto__", 0, 20).receive(20, 80, {.from = 0, .bytes = 2001});
  expect_status({trace.write(pages / title), "--output", pages / "hostile"});
  write_text(pages / "hostile/names.json",
             fmt::format(R"({{"name": "{}\"\\\\x1b\\xff é", "title": "{}"}})", markup, title));
}

/// One tick is a microsecond, so that polls can follow each other closely.
void make_page_of_kinds(const fs::path& directory) {
  constexpr Ticks s = 1'000'000;
  TraceBuilder trace(3);
  trace.definitions.ticks_per_second = s;
  Timeline& polling = trace.rank(0);
  polling.enter(0, "first").call("work", 0, 20 * s).leave(20 * s).call("MPI_File_write", 20 * s, 30 * s);
  polling.enter(30 * s, "second").call("work", 30 * s, 39 * s).leave(39 * s).irecv(39 * s, 39 * s + 1, 1, {.from = 1});
  for (Ticks time = 40 * s; time < 70 * s; time += s) polling.test(time, time + s - 1, 1);
  polling.wait(70 * s, 71 * s, {1}, "MPI_Test");
  trace.rank(1).compute(0, 70 * s).send(70 * s, 71 * s, {.to = 0}).compute(71 * s, 100 * s);
  trace.rank(2).compute(0, 80 * s).send(80 * s, 90 * s, {.to = 1, .tag = 9});
  trace.thread(2, 1, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM).call("kernel", 10 * s, 60 * s);
  expect_status({trace.write(directory)});
}

/// Its ranks lie on a Cartesian line.
void make_page_of_a_line(const fs::path& directory) {
  auto [dimensions, values] = read_cube(directory.parent_path() / "wide/scout.cubex");
  Topology& line = dimensions.system.topologies.emplace_back(Topology{"line", {{"x", 1100}}, {}});
  for (LocationId location{0}; location < 1100; ++location) line.coordinates.push_back({location, {location}});
  fs::create_directory(directory);
  write_cube(directory / "line.cubex", dimensions, values);
  expect_status({"examine", directory / "line.cubex"});
}

/// The test reads the trace too.
void analyze_into(const fs::path& experiment, const fs::path& directory) {
  expect_status({experiment, "--output", directory, "--no-time-correct"});
  write_text(directory / "anchor", (experiment / "traces.otf2").string());
}

/// Further cases for checks that `make_pages` has one case for, and the values that the explorer must show.
void make_more_pages(const TemporaryDirectory& pages) {
  for (const fs::path& directory : {pages / "example", pages / "hybrid"})
    write_text(directory / "expected.json", expected_values(directory));
  for (const char* name : {"omp-tasks", "omp-locks", "rma-fence", "rma-lock"})
    analyze_into(data_directory / name, pages / name);
  for (const fs::path name : {"recorded/npb-cg-8", "recorded/amg-8", "public/casita-jacobi-mpi-omp-cuda-cpu015",
                              "public/kth-collectives-128", "public/kth-collectives-512"}) {
    if (exists(shared_directory / "cases" / name))
      analyze_into(shared_directory / "cases" / name, pages / name.filename());
  }
}

void make_pages(const TemporaryDirectory& pages) {
  expect_status({copy_data("example", pages / "example")});
  generator::generate({.shape = "hybrid", .ranks = 3, .threads = 2, .events = 2000}, pages / "hybrid");
  expect_status({pages / "hybrid"});
  for (const char* name : {"rusage-metrics", "p2p"}) analyze_into(data_directory / name, pages / name);
  expect_status({"examine", pages / "example", "--output", pages / "examined"});
  expect_status({"examine", data_directory / "omp-barriers/profile.cubex", "--output", pages / "profile"});
  expect_status({pages / "example", "--output", pages / "focused", "--within", "assemble"});
  make_hostile_page(pages);
  make_page_of_kinds(pages / "kinds");
  generator::generate(
      {.shape = "halo", .ranks = 1024, .events = 5'200'000, .noise = 0.02, .cause = {{"compute", 700, 1.5}}},
      pages / "straggler");
  expect_status({pages / "straggler"});
  generator::generate({.shape = "halo", .ranks = 1100, .events = 100'000}, pages / "wide");
  expect_status({pages / "wide", "--ranks", "0"});
  make_page_of_a_line(pages / "line");
  const fs::path stream = copy_data("example", pages / "partial") / "traces/1.evt";
  fs::resize_file(stream, fs::file_size(stream) / 2);
  expect_status({pages / "partial"}, 4);
}

void expect_pages_to_work_in(const std::string& browser, bool has_more_pages) {
  if (run({"sh", "-c", "command -v npm && command -v otf2-print && command -v " + browser}).status != 0)
    GTEST_SKIP() << "needs npm, otf2-print and " << browser;
  const TemporaryDirectory pages;
  make_pages(pages);
  if (has_more_pages) make_more_pages(pages);
  const Outcome outcome =
      run({source_directory / "scripts/page-tool", "node", "tests/page_test.js", browser, pages.path(), scout_program},
          {.seconds = 280});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Page, WorksInChromium) { expect_pages_to_work_in("chromium", true); }
TEST(Page, WorksInFirefox) { expect_pages_to_work_in("firefox-esr", std::getenv("SCOUT_ALL_PAGES") != nullptr); }

}  // namespace
}  // namespace scout::test
