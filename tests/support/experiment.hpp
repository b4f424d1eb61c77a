// A fixture for tests of the command line: a private copy of the example, and ways to interfere with a run.
#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "scout/cube_reader.hpp"
#include "support/command.hpp"
#include "support/result.hpp"

namespace scout::test {

/// Sanitizers reserve more memory than any limit allows.
inline constexpr bool can_limit_memory = std::string_view(SCOUT_SANITIZE).empty();

/// That a command ended with this status, and said this on stderr exactly once.
testing::AssertionResult ended_with(const Outcome& outcome, int status, std::string_view message = "");

/// The start of a report of scout's, which is enough to be taken for an earlier result.
std::string earlier_report();

class ExperimentTest : public testing::Test {
 protected:
  static Result report(const std::filesystem::path& file) { return Result(read_cube(file)); }

  /// Starts an analysis that takes a while, and stops one of its processes before there is a result. Earlier results
  /// are in the output directory when it starts. Sets `stopped`.
  std::unique_ptr<Job> catch_at_work(unsigned processes);

  TemporaryDirectory directory;
  std::filesystem::path experiment = copy_data("example", directory / "experiment");
  std::filesystem::path output = directory / "output";
  pid_t stopped = 0;
};

}  // namespace scout::test
