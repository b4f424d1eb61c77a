// The installed tree, after it has been moved.
#include <gmock/gmock.h>

#include <sstream>

#include "support/experiment.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Installation : public ExperimentTest {
 protected:
  void SetUp() override {
    ASSERT_TRUE(ended_with(run({SCOUT_CMAKE, "--install", build_directory, "--prefix", directory / "first"}), 0));
    rename(directory / "first", prefix);
  }

  /// With the installed scout and the mocks of `directory` on the PATH.
  [[nodiscard]] Launch as_user() const {
    const std::string path = (prefix / "bin").string() + ':' + directory.path().string() + ':' + std::getenv("PATH");
    return {.directory = directory.path(),
            .environment = {"PATH=" + path, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                            "OMPI_MCA_rmaps_base_oversubscribe=1", "EXPERIMENT=new run"}};
  }
  void mock(const std::string& name, const std::string& script) const {
    write_text(directory / name, "#!/bin/bash\n" + script);
    permissions(directory / name, fs::perms::owner_all);
  }
  void build_heat(const std::string& name) const {
    ASSERT_TRUE(
        ended_with(run({SCOUT_MPICC, "-O2", "-o", directory / name, prefix / "share/scout/examples/heat.c"}), 0));
  }

  fs::path prefix = directory / "moved";
};

TEST_F(Installation, RecordsAProgramAndKnowsItByName) {
  const std::string scout = prefix / "bin/scout";
  build_heat("heat");
  copy_file(directory / "heat", directory / "cold");
  for (const std::string name : {"heat", "cold"}) {
    ASSERT_TRUE(ended_with(
        run({scout, "run", "-o", name + "-run", "--", SCOUT_MPIEXEC, "-np", "2", "./" + name, "10"}, as_user()), 0));
  }
  ASSERT_TRUE(ended_with(run({scout, "baseline", "heat-run", "-o", "baseline"}, as_user()), 0));
  EXPECT_TRUE(ended_with(run({scout, "check", "heat-run", "--baseline", "baseline"}, as_user()), 0));
  EXPECT_TRUE(ended_with(run({scout, "check", "cold-run", "--baseline", "baseline"}, as_user()), 2, "`cold`"));
}

TEST_F(Installation, ChainsTwoJobs) {
  build_heat("my app");
  mock("mpiexec", "exec " SCOUT_MPIEXEC " -np 2 \"$@\"");
  mock("qsub", "echo \"$*\" >> submitted; (cd / && bash >&2) && echo 17.server");
  EXPECT_TRUE(ended_with(run({prefix / "share/scout/batch/pbs-two-jobs.sh", "./my app", "10"}, as_user()), 0));
  EXPECT_THAT(read_text(directory / "submitted"), HasSubstr("depend=afterok:17.server"));
  EXPECT_TRUE(exists(directory / "new run/scout.cubex"));
}

TEST_F(Installation, HasAManualPageWithEveryOption) {
  std::string page = read_text(prefix / "share/man/man1/scout.1");
  std::erase(page, '\\');
  for (const char* command : {"-h", "run", "score", "examine", "diff", "baseline", "check"}) {
    std::istringstream help(run_scout({command, "--help"}).out);
    for (std::string word; help >> word;) {
      if (!word.starts_with("--")) continue;
      EXPECT_THAT(page, HasSubstr(word.substr(0, word.find_first_of(",)"))));
    }
  }
}

TEST_F(Installation, HasTheLicencesOfTheLibrariesInIt) {
  if (!fs::exists("/usr/share/doc/libcli11-dev/copyright")) GTEST_SKIP() << "they come from Debian's packages";
  for (const char* package : {"scout", "libscout-dev"}) {
    const fs::path licences = prefix / "share/doc" / package / "licences";
    EXPECT_THAT(list_directory(licences), testing::IsSupersetOf({"libarchive-dev", "libcli11-dev", "libhdf5-dev"}));
    EXPECT_THAT(read_text(licences / "libarchive-dev"), HasSubstr("Redistribution"));
  }
}

TEST_F(Installation, BuildsAnAnalysisOfOnesOwn) {
  if (!std::string_view(SCOUT_SANITIZE).empty()) GTEST_SKIP() << "the library needs its sanitizers";
  const Launch launch{
      .environment = {"CXX=" SCOUT_CXX, "CMAKE_PREFIX_PATH=" + prefix.string() + ":" SCOUT_PREFIX_PATH}};
  const fs::path build = directory / "build";
  ASSERT_TRUE(
      ended_with(run({SCOUT_CMAKE, "-S", prefix / "share/scout/examples/own-analysis", "-B", build}, launch), 0));
  ASSERT_TRUE(ended_with(run({SCOUT_CMAKE, "--build", build}), 0));
  EXPECT_THAT(run({build / "late-senders", experiment}).out, HasSubstr("rank 3: 67.3 ms"));
}

}  // namespace
}  // namespace scout::test
