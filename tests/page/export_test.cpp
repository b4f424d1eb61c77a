// `scout export`. io/html/tests/export_test.js has an independent reader open its files.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/command.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Export, LoadsInAnotherReaderAndAddsUpToTheReport) {
  if (run({"sh", "-c", "command -v npm"}).status != 0) GTEST_SKIP() << "needs npm";
  const TemporaryDirectory directory;
  const auto add = [&](const std::string& name, std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--output", directory / name});
    EXPECT_EQ(run_scout(arguments).status, 0);
    arguments.back() += "/trace.json";
    arguments.insert(arguments.begin(), "export");
    EXPECT_EQ(run_scout(arguments).status, 0);
  };
  for (const char* name : {"example", "p2p", "probe", "rma-lock", "omp-locks"}) add(name, {data_directory / name});
  add("window", {data_directory / "example", "--from", "320ms", "--to", "350ms"});
  const Outcome outcome =
      run({source_directory / "scripts/page-tool", "node", "tests/export_test.js", directory.path()});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Export, WritesOnlyThePartThatIsAskedFor) {
  const TemporaryDirectory directory;
  TraceBuilder trace(3);
  trace.rank(0).call("early", 0, 10).call("a \"late\" one", 10, 30).send(30, 31, {.to = 1, .tag = 5, .bytes = 77});
  trace.rank(1).call("early", 0, 10).receive(10, 32, {.from = 0, .tag = 5, .bytes = 77});
  trace.rank(2).call("elsewhere", 0, 32);
  const std::string experiment = trace.write(directory / "run");

  const Outcome outcome =
      run_scout({"export", experiment, "--from", "12", "--ranks", "0-1"}, {.directory = directory.path()});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::string text = read_text(directory / "scout.trace.json");
  EXPECT_THAT(text, HasSubstr(R"("ts":12000000.000,"dur":18000000.000,"cat":"computation","name":"a \"late\" one")"));
  EXPECT_THAT(text, HasSubstr(R"("cat":"wait","name":"late sender","args":{"cause":"rank 0"})"));
  EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr("early"), HasSubstr("elsewhere"))));

  // A message keeps its size where its sender is left out, but has no arrow.
  ASSERT_EQ(run_scout({"export", experiment, "--ranks", "1"}, {.directory = directory.path()}).status, 0);
  EXPECT_THAT(
      read_text(directory / "scout.trace.json"),
      testing::AllOf(HasSubstr(R"("receives":[{"bytes":77,"from":0,"tag":5}])"), Not(HasSubstr(R"("ph":"f")"))));
  EXPECT_THAT(list_directory(directory / "run"), Not(testing::Contains(testing::StartsWith("scout"))));
}

TEST(Export, RefusesWhatItCannotDoAndLeavesOtherFilesAlone) {
  const TemporaryDirectory directory;
  const auto export_with = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"export", data_directory / "example"});
    return run_scout(arguments, {.directory = directory.path()});
  };
  for (const char* ranks : {"4", "2-9", "3-1", "x", "1-", "-1", ""}) {
    const Outcome outcome = export_with({"--ranks", ranks});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("--ranks"));
  }
  write_text(directory / "mine.json", R"({"traceEvents": []})");
  EXPECT_EQ(export_with({"-o", "mine.json"}).status, 3);
  EXPECT_EQ(read_text(directory / "mine.json"), R"({"traceEvents": []})");
  EXPECT_THAT(list_directory(directory.path()), testing::ElementsAre("mine.json"));
}

}  // namespace
}  // namespace scout::test
