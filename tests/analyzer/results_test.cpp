#include "scout/results.hpp"

#include "support/command.hpp"

#include <gmock/gmock.h>

namespace scout::test {
namespace {

TEST(Library, WritesTheSameResultsAsTheCommand) {
  const TemporaryDirectory library;
  const TemporaryDirectory command;
  const std::filesystem::path example = source_directory / "data/example";
  const WrittenResults written = write_results(example, {}, {.directory = library.path(), .hdf5 = true});
  const Outcome outcome = run_scout({example, "--hdf5", "--output", command.path()});
  EXPECT_THAT(written.files, testing::ElementsAre("scout.cubex", "trace.stat", "scout.json", "scout.html", "scout.h5"));
  EXPECT_EQ(list_directory(library.path()), list_directory(command.path()));
  EXPECT_EQ(read_text(library.path() / "scout.json"), read_text(command.path() / "scout.json"));
  EXPECT_THAT(outcome.out, testing::StartsWith(written.findings + "\nWrote"));
  EXPECT_EQ(written.why_partial, "");
}

}  // namespace
}  // namespace scout::test
