// scout.json, scout.h5 and `scout examine`, through the command line.
#include <gmock/gmock.h>

#include "generator/generator.hpp"
#include "scout/cube_reader.hpp"
#include "support/command.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Outputs : public testing::Test {
 protected:
  /// What a script prints, when Debian's Python runs it among the results.
  std::string python(const std::string& script) {
    const Outcome outcome = run({"/usr/bin/python3", "-c", script}, {.directory = output});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  static Outcome succeed(const std::vector<std::string>& arguments, const Launch& launch = {}) {
    Outcome outcome = run_scout(arguments, launch);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome;
  }

  static std::string without_last_line(const std::string& screen) { return screen.substr(0, screen.rfind("\nWrote ")); }

  static std::string code_in_the_manual() {
    const std::string manual = read_text(source_directory / "docs/formats.md");
    const std::size_t begin = manual.find("import h5py");
    return manual.substr(begin, manual.find("```", begin) - begin);
  }

  TemporaryDirectory directory;
  fs::path output = directory / "results";
  fs::path example = data_directory / "example";
};

TEST_F(Outputs, JsonHasTheFindingsAndOnlyDocumentedKeys) {
  succeed({example, "--output", output});
  fs::copy(source_directory / "docs/formats.md", output);
  const std::string printed = python(R"py(
import json, re
result = json.load(open("scout.json"))
cause, efficiency = result["findings"][0]["cause"], result["efficiency"]
print(result["format_version"], result["partial"], result["defects"], result["metrics"]["comms_send"])
print(cause["call_path"], cause["ranks"], round(result["metrics"]["mpi_latesender"], 8))
print(round(efficiency["load_balance"] * efficiency["serialisation"] * efficiency["transfer"] / efficiency["parallel"], 9))
del result["metrics"]
documented = set(re.findall(r"[`.](\w+)(?=[`.])", open("formats.md").read()))
print(set(re.findall(r'"(\w+)":', json.dumps(result))) - documented)
)py");
  EXPECT_EQ(printed, "1 False [] 9\n['patterns', 'main', 'pipeline', 'assemble'] [[0, 0]] 0.15866153\n1.0\nset()\n");
}

TEST_F(Outputs, FindingsDoNotDependOnTheWorkers) {
  generator::generate({.shape = "hybrid", .ranks = 6, .cause = {{"assemble", 4, 10}}}, directory / "trace");
  const std::string alone = succeed({directory / "trace", "--threads", "1"}).out;
  EXPECT_THAT(alone, HasSubstr("1. `assemble` on rank 4 keeps"));
  EXPECT_EQ(succeed({directory / "trace", "--threads", "9"}).out, alone);
}

/// Large enough for whole chunks, and for chunks that several workers share.
TEST_F(Outputs, Hdf5LoadsAsTheManualSaysAndHoldsEveryWait) {
  generator::generate({.shape = "collectives", .events = 1'500'000}, directory / "trace");
  succeed({directory / "trace", "--hdf5", "--output", output}, {.processes = 3});
  const std::string printed = python(code_in_the_manual() + R"(
import json
totals = json.load(open("scout.json"))["metrics"]
values = table("values").join(table("metrics"), on="metric")
by_name = values.groupby("name").value.sum()
cell = ["metric", "call_path", "location"]
added_up = waits.groupby(cell).seconds.sum()
stored = values.set_index(cell).value
print(file.attrs["format_version"], len(waits) > 3 * 2**15, waits.name.nunique())
print(all(abs(seconds - totals[name]) < 1e-9 for name, seconds in waits.groupby("name").seconds.sum().items()))
print(all(abs(by_name.get(name, 0) - total) <= 1e-9 * total for name, total in totals.items()))
print((added_up - stored[added_up.index]).abs().max() < 1e-9, (waits.location != waits.cause_location).all())
print(table("call_paths").join(table("regions"), on="region").query("parent == -1").name.count())
)");
  EXPECT_THAT(printed, testing::EndsWith("1 True 6\nTrue\nTrue\nTrue True\n1\n"));
}

TEST_F(Outputs, Hdf5NamesWhoEndedAWaitAtAWindow) {
  TraceBuilder trace(2);
  trace.definitions.window();
  trace.rank(0).window_collective("MPI_Win_create", 0, 10).window_collective("MPI_Win_fence", 20, 21);
  trace.rank(1).window_collective("MPI_Win_create", 9, 10).window_collective("MPI_Win_fence", 15, 21);
  succeed({trace.write(directory / "trace"), "--hdf5", "--classic", "--output", output});
  EXPECT_THAT(
      python(code_in_the_manual() +
             "print(waits[['name', 'location', 'cause_location', 'enter', 'seconds']].values.tolist())"),
      testing::EndsWith("[['mpi_rma_wait_at_create', 0, 1, 0.0, 9.0], ['mpi_rma_wait_at_fence', 1, 0, 15.0, 5.0]]\n"));
}

TEST_F(Outputs, ExamineRepeatsTheAnalysisAndKeepsItsFiles) {
  const Outcome analysis = succeed({example, "--output", output});
  write_text(output / "scout.json", "of the analysis");
  EXPECT_EQ(without_last_line(succeed({"examine", output}).out), without_last_line(analysis.out));
  EXPECT_EQ(read_text(output / "scout.json"), "of the analysis");
  EXPECT_NEAR(Result(read_cube(output / "trace.cubex")).total("delay"), 0.220956841, 1e-8);

  const auto written = fs::last_write_time(output / "trace.cubex");
  EXPECT_EQ(without_last_line(succeed({"examine", output / "trace.cubex"}).out), without_last_line(analysis.out));
  EXPECT_EQ(fs::last_write_time(output / "trace.cubex"), written);
}

TEST_F(Outputs, ExamineSaysThatAReportIsPartial) {
  const fs::path trace = copy_data("example", directory / "trace");
  fs::remove(trace / "traces/2.evt");
  ASSERT_EQ(run_scout({trace}).status, 4);
  const Outcome outcome = run_scout({"examine", trace, "--output", output});
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("PARTIAL"), HasSubstr("2.evt"), HasSubstr("damaged files: 1")));
  EXPECT_THAT(read_text(output / "scout.json"), HasSubstr("\"partial\": true"));
}

TEST_F(Outputs, ExamineRefusesADamagedReport) {
  succeed({example, "--output", output});
  fs::resize_file(output / "scout.cubex", fs::file_size(output / "scout.cubex") / 2);
  const Outcome outcome = run_scout({"examine", output, "--output", directory / "new"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("scout.cubex"), HasSubstr("cut short")));
  EXPECT_THAT(list_directory(directory.path()), ElementsAre("results"));
}

TEST_F(Outputs, ExamineOpensTheReportsOfOtherTools) {
  if (!exists(shared_directory)) GTEST_SKIP();
  int opened = 0;
  for (const fs::path& file : fs::recursive_directory_iterator(shared_directory / "cases")) {
    if (file.filename() != "profile.cubex" && file.parent_path().filename() != "reports") continue;
    EXPECT_THAT(succeed({"examine", file, "--output", output}).out, HasSubstr("\nTime  ")) << file;
    ++opened;
  }
  EXPECT_GT(opened, 2);
}

}  // namespace
}  // namespace scout::test
