// No command removes or replaces a file that scout did not write.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/experiment.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Overwriting : public ExperimentTest {
 protected:
  Overwriting() {
    write_text(rules, "[[rule]]\nmetric = 'run_time'\nmax = '1 h'");
    create_directory(output);
    copy_file(data_directory / "omp-barriers/profile.cubex", profile);
  }

  /// Each command that writes a file of the user's choice.
  [[nodiscard]] std::vector<std::vector<std::string>> writers(const fs::path& file) const {
    return {{"score", profile, "-o", file},
            {"baseline", experiment, "-o", file},
            {"check", experiment, "--rules", rules, "--junit", file}};
  }

  fs::path rules = directory / "rules.toml";
  fs::path profile = directory / "profile.cubex";
};

TEST_F(Overwriting, SparesInputsAndOtherFiles) {
  write_text(output / "notes", "mine");
  for (const fs::path& file : {output / "notes", profile, rules, experiment / "traces.otf2"}) {
    const std::string content = read_text(file);
    for (const auto& command : writers(file)) {
      EXPECT_TRUE(ended_with(run_scout(command), 3, file.string()));
      EXPECT_TRUE(read_text(file) == content) << command[0] << ' ' << file;
    }
  }
  ASSERT_TRUE(ended_with(run_scout({"score", profile, "-o", output / "filter"}), 0));
  EXPECT_TRUE(ended_with(run_scout({"score", profile, "-f", output / "filter", "-o", output / "filter"}), 3, "input"));
}

TEST_F(Overwriting, ReplacesAnEarlierOutputButNoLinkToIt) {
  create_symlink(output / "file", output / "link");
  for (std::size_t i = 0; const auto& command : writers(output / "file")) {
    write_text(output / "file", "");  // as from mktemp
    EXPECT_TRUE(ended_with(run_scout(command), 0));
    EXPECT_TRUE(ended_with(run_scout(command), 0));
    EXPECT_TRUE(ended_with(run_scout(writers(output / "link")[i++]), 3, "symbolic link"));
    EXPECT_TRUE(is_symlink(output / "link"));
  }
}

TEST_F(Overwriting, LeavesNoDraftAtAFileSizeLimit) {
  auto commands = writers(output / "file");
  commands.push_back({"examine", profile, "-o", output});
  for (const auto& command : commands) {
    EXPECT_EQ(run_scout(command, {.ulimit = "-f 0"}).status, 3) << command[0];
    EXPECT_THAT(list_directory(output), ElementsAre());
  }
}

TEST_F(Overwriting, SparesOthersFilesThatHaveTheNamesOfResults) {
  for (const char* name : {"scout.json", "scout.html", "scout.cubex", "trace.stat", "scout.h5"}) {
    const std::string content = name == std::string("scout.cubex") ? read_text(profile) : "PatternName mine";
    write_text(output / name, content);
    EXPECT_TRUE(ended_with(run_scout({experiment, "--hdf5", "-o", output}), 3, name));
    EXPECT_THAT(list_directory(output), ElementsAre(name));
    EXPECT_TRUE(ended_with(run_scout({"examine", profile, "-o", output}), 0));
    EXPECT_TRUE(read_text(output / name) == content) << name;
    remove_all(output);
    create_directory(output);
  }

  create_directory(output / "scout.previous");
  copy_file(profile, output / "trace.cubex");
  write_text(output / "scout.previous/scout.json", "mine");
  for (int time = 0; time < 2; ++time) ASSERT_TRUE(ended_with(run_scout({experiment, "-o", output}), 0));
  EXPECT_TRUE(read_text(output / "trace.cubex") == read_text(profile));
  EXPECT_THAT(list_directory(output / "scout.previous"), ElementsAre("scout.json"));
}

TEST_F(Overwriting, ReplacesTheResultsOfThisReleaseAndOfTheFirst) {
  for (const char* name : {"scout.cubex", "scout.json", "scout.h5"}) {
    copy_file(source_directory / "tests/regression/version-1" / name, output / name);
  }
  ASSERT_TRUE(ended_with(run_scout({experiment, "--hdf5", "-o", output}), 0));
  ASSERT_TRUE(ended_with(run_scout({"examine", output}), 0));
  ASSERT_TRUE(ended_with(run_scout({experiment, "-o", output}), 0));
  EXPECT_THAT(list_directory(output), ElementsAre("scout.cubex", "scout.html", "scout.json", "trace.stat"));
}

TEST_F(Overwriting, ExamineKeepsOutOfAnotherExperimentAndHeedsTheLock) {
  EXPECT_TRUE(ended_with(run_scout({"examine", profile, "-o", experiment}), 3, "another experiment"));
  EXPECT_FALSE(exists(experiment / "trace.cubex"));

  const int lock = open((output / ".scout.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  ASSERT_EQ(flock(lock, LOCK_EX), 0);
  EXPECT_THAT(run_scout({"examine", profile, "-o", output}).err, HasSubstr("another scout is writing"));
  EXPECT_THAT(list_directory(output), ElementsAre(".scout.lock"));
  close(lock);
}

}  // namespace
}  // namespace scout::test
