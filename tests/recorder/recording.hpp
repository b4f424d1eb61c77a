// The fixture for tests that record real MPI programs, through the real launcher.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "scout/cube_reader.hpp"
#include "support/command.hpp"
#include "support/result.hpp"

namespace scout::test {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Words = std::vector<std::string>;

inline std::string setting(const char* variable, const char* standard) {
  return std::getenv(variable) != nullptr ? std::getenv(variable) : standard;
}

// scripts/test-with sets these to test the recorder of another MPI.
inline const fs::path recorder_build = setting("SCOUT_TEST_BUILD", SCOUT_BUILD_DIR);
inline const std::string mpiexec = setting("SCOUT_TEST_MPIEXEC", SCOUT_MPIEXEC);
inline const std::string mpif90 = setting("SCOUT_TEST_MPIF90", SCOUT_MPIF90);
inline const std::string python = setting("SCOUT_TEST_PYTHON", "/usr/bin/python3");

inline const fs::path recorded_programs = recorder_build / "tests/programs";
inline const fs::path program_sources = source_directory / "tests/recorder/programs";

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Words on_ranks(int ranks, const fs::path& program, const Words& arguments = {}) {
  return Words{mpiexec, "-np", std::to_string(ranks), recorded_programs / program} + arguments;
}

class Recording : public testing::Test {
 protected:
  [[nodiscard]] Launch launch(const Words& variables = {}) const {
    return {
        .directory = folder.path(),
        .environment = variables + Words{"PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                                         "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                         "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_odls_base_sigkill_timeout=0",
                                         "TRACE=" + (data_directory / "example").string()}};
  }
  [[nodiscard]] Words scout_run(const Words& command) const {
    return Words{recorder_build / "scout", "run", "--output", experiment, "--"} + command;
  }
  [[nodiscard]] Outcome record(const Words& command, const Words& variables = {}) const {
    return run(scout_run(command), launch(variables));
  }
  [[nodiscard]] Result result() const {
    const fs::path whole = experiment / "scout.cubex";
    return Result(read_cube(exists(whole) ? whole : experiment / "scout.partial.cubex"));
  }
  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(read_text(experiment / "scout.json")); }

  /// On a loaded machine, the first is rightly that the program lacks cores. This is the first of the others.
  [[nodiscard]] nlohmann::json first_finding() const {
    const nlohmann::json findings = json()["findings"];
    return findings.at(findings.at(0)["kind"] == "slow_ranks" ? 1 : 0);
  }
  [[nodiscard]] nlohmann::json finding_of_kind(const std::string& kind) const {
    const nlohmann::json all = json();
    for (const char* list : {"findings", "minor_findings"}) {
      for (const nlohmann::json& finding : all[list]) {
        if (finding["kind"] == kind) return finding;
      }
    }
    throw std::runtime_error("there is no " + kind + " in " + all["findings"].dump());
  }

  /// Over the cells, named "PATH@LOCATION", that have `part` in their name.
  [[nodiscard]] double sum(const std::string& metric, const std::string& part) const {
    double total = 0;
    for (const auto& [cell, value] : result().table(metric)) total += cell.find(part) != cell.npos ? value : 0;
    return total;
  }

  /// Of the trace, by its name without `SCOUT::`. Empty if it is not set.
  [[nodiscard]] std::string property(const std::string& name) const {
    std::istringstream lines(run({"otf2-print", "--show-info", experiment / "traces.otf2"}).out);
    std::string line;
    while (std::getline(lines, line) && !line.ends_with("SCOUT::" + name)) {
    }
    std::string value;
    if (lines >> line >> line >> std::ws) std::getline(lines, value);
    return value;
  }

  void expect_sound_trace() const {
    EXPECT_EQ(run({"otf2-print", "--silent", "-Werror", experiment / "traces.otf2"}).status, 0);
    EXPECT_THAT(json()["defects"], IsEmpty());
    EXPECT_EQ(property("INCOMPLETE") + property("UNKNOWN_CALLS"), "");
    EXPECT_FALSE(exists(experiment / "scout.logs"));
  }

  /// The program prints how long rank 0 waited.
  void expect_planted_wait(const Outcome& outcome, const std::string& metric, const std::string& path) const {
    ASSERT_EQ(outcome.status, 0) << outcome;
    const double waited = std::stod(outcome.out.substr(outcome.out.find("waited") + 6));
    EXPECT_NEAR(result().value(metric, path, Rank{0}), waited, 0.1 * waited);
    EXPECT_EQ(first_finding()["cause"]["ranks"], nlohmann::json::parse("[[1, 1]]")) << outcome;
    expect_sound_trace();
  }

  void expect_nothing_recorded(const Outcome& outcome, const std::string& reason) const {
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    EXPECT_FALSE(exists(experiment));
  }

  [[nodiscard]] static pid_t child_of(const Job& job) {
    const std::string pid = std::to_string(job.pid());
    return std::stoi(read_text(fs::path("/proc") / pid / "task" / pid / "children"));
  }
  /// Returns the id of the launcher, once rank 0 waits for a rank that never sends.
  [[nodiscard]] pid_t wait_until_hanging(const Job& job) const {
    for (int i = 0; i < 6000 && !exists(folder / "hanging"); ++i) usleep(10'000);
    return child_of(job);
  }

  TemporaryDirectory folder;
  fs::path experiment = folder / "an experiment";
};

}  // namespace scout::test
