// `scout score` and Score-P's filters.
#include "insight/score.hpp"

#include <gmock/gmock.h>

#include "io/cube/writer.hpp"
#include "scout/cube_reader.hpp"
#include "scout/error.hpp"
#include "support/command.hpp"

namespace scout::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Region function_in(const std::string& file, const std::string& name, const std::string& mangled = "") {
  return {.name = name, .canonical_name = mangled.empty() ? name : mangled, .file = file, .paradigm = "compiler"};
}

TEST(ScorePFilter, LetsTheLastMatchingRuleDecide) {
  const Filter filter(
      "# a comment\r\nSCOREP_FILE_NAMES_BEGIN EXCLUDE */vendor/* INCLUDE *.f90 SCOREP_FILE_NAMES_END\n"
      "SCOREP_REGION_NAMES_BEGIN\n\tEXCLUDE get_* operator\\ new MANGLED _Z3dot* # and no more\n"
      "INCLUDE get_mesh vendored\nSCOREP_REGION_NAMES_END");
  EXPECT_TRUE(filter.excludes(function_in("a.c", "get_cell")));
  EXPECT_FALSE(filter.excludes(function_in("a.c", "get_mesh")));
  EXPECT_TRUE(filter.excludes(function_in("a.c", "operator new")));
  EXPECT_TRUE(filter.excludes(function_in("a.c", "dot(double)", "_Z3dotd")));
  EXPECT_FALSE(filter.excludes(function_in("a.c", "more")));
  EXPECT_TRUE(filter.excludes(function_in("/src/vendor/a.c", "vendored")));
  EXPECT_FALSE(filter.excludes(function_in("/src/vendor/a.f90", "vendored")));
}

TEST(ScorePFilter, ExcludesExactlyWhatItWasWrittenFor) {
  const std::vector regions{function_in("", "a b*[#]\\"), function_in("", "a bc#")};
  const Filter filter(filter_excluding(regions, std::vector{RegionId{0}}));
  EXPECT_TRUE(filter.excludes(regions[0]));
  EXPECT_FALSE(filter.excludes(regions[1]));
}

/// Two ranks call `tiny` a million times, as well as `wrapper`, which calls MPI, and `large`, which takes long.
class ScoreCommand : public testing::Test {
 protected:
  ScoreCommand() {
    Dimensions dimensions;
    dimensions.metrics = {{.name = "visits", .unit = "occ", .is_integer = true}, {.name = "time", .unit = "sec"}};
    for (const char* name : {"main", "tiny", "large", "wrapper"})
      dimensions.regions.push_back(function_in("a.c", name));
    dimensions.regions.push_back({.name = "MPI_Comm_rank", .canonical_name = "MPI_Comm_rank", .paradigm = "mpi"});
    dimensions.tree = {{PathId(), RegionId{0}},
                       {PathId{0}, RegionId{1}},
                       {PathId{0}, RegionId{2}},
                       {PathId{0}, RegionId{3}},
                       {PathId{3}, RegionId{4}}};
    dimensions.system.nodes = {{"node", "node"}};
    Values values(2);
    for (Rank rank{0}; rank < 2; ++rank) {
      const LocationId location(rank.index());
      dimensions.system.processes.push_back({"rank", NodeId{0}, location, 1});
      dimensions.system.locations.push_back({"thread", rank});
      for (PathId path{1}; path < 5; ++path) {
        values[0].push_back({path, location, 1e6});
        values[1].push_back({path, location, path == 2 ? 100 : 0.1});
      }
    }
    write_text(profile, "");
    write_cube(profile, dimensions, values);
  }

  TemporaryDirectory folder;
  std::filesystem::path profile = folder / "profile.cubex";
  std::filesystem::path filter = folder / "my.filter";
};

TEST_F(ScoreCommand, ProposesOnlyShortFunctionsThatLeadToNoMpi) {
  const Outcome outcome = run_scout({"score", folder.path(), "--output", filter});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("Estimated trace size:  208 MB"));  // 8 million visits of 26 bytes
  EXPECT_THAT(outcome.out, HasSubstr("SCOREP_TOTAL_MEMORY=105M"));
  EXPECT_EQ(
      read_text(filter),
      "# Written by `scout score`.\nSCOREP_REGION_NAMES_BEGIN EXCLUDE MANGLED\n  tiny\nSCOREP_REGION_NAMES_END\n");

  const Outcome filtered = run_scout({"score", profile, "--filter", filter});
  EXPECT_THAT(filtered.out, HasSubstr("Estimated trace size:  156 MB"));
  EXPECT_THAT(filtered.out, Not(HasSubstr("tiny")));
}

TEST_F(ScoreCommand, CannotFilterMpi) {
  write_text(filter, "\xef\xbb\xbfSCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE *\r\nSCOREP_REGION_NAMES_END\r\n");
  EXPECT_THAT(run_scout({"score", profile, "--filter", filter}).out, HasSubstr("Estimated trace size:  52.0 MB"));
}

TEST_F(ScoreCommand, EndsACommentAtAnyEndOfLine) {
  write_text(filter, "# all\rSCOREP_REGION_NAMES_BEGIN\rEXCLUDE *\rSCOREP_REGION_NAMES_END\r");
  EXPECT_THAT(run_scout({"score", profile, "--filter", filter}).out, HasSubstr("Estimated trace size:  52.0 MB"));
  write_text(filter, "# nothing yet");
  EXPECT_THAT(run_scout({"score", profile, "--filter", filter}).err, HasSubstr("it has no patterns"));
}

TEST_F(ScoreCommand, NamesTheLineAtFault) {
  write_text(filter, "SCOREP_REGION_NAMES_BEGIN\n  exclude tiny\nSCOREP_REGION_NAMES_END\n");
  const Outcome outcome = run_scout({"score", profile, "--filter", filter});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("my.filter: line 2 has \"exclude\" where Score-P expects EXCLUDE or INCLUDE"));
}

TEST_F(ScoreCommand, SaysWhichPatternsMatchNothing) {
  write_text(
      filter,
      "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE large, tiny\n\"wrapper\"\ninclude\nMPI_* absent\nSCOREP_REGION_NAMES_END");
  const Outcome outcome = run_scout({"score", profile, "--filter", filter});
  EXPECT_THAT(outcome.out, HasSubstr("The filter leaves out 1 region."));
  for (const char* slip :
       {"line 2: `large,` matches nothing.*by spaces", "line 3: `\"wrapper\"` matches nothing.*quotes",
        "line 4: `include` matches nothing.*capitals", "line 5: `MPI_.` matches only what Score-P cannot",
        "line 5: `absent` matches nothing"}) {
    EXPECT_THAT(outcome.err, testing::ContainsRegex(slip));
  }
  EXPECT_THAT(outcome.err, Not(HasSubstr("tiny")));

  write_text(filter, "SCOREP_REGION_NAMES_BEGIN EXCLUDE large \\\n tiny SCOREP_REGION_NAMES_END");
  EXPECT_THAT(run_scout({"score", profile, "--filter", filter}).err, HasSubstr("line 1 ends in a backslash"));
}

TEST(ScoreEstimate, IsALittleAboveTheSizeOfRealTraces) {
  std::vector<std::filesystem::path> experiments;
  for (const auto& cases : {data_directory, shared_directory / "cases/recorded"}) {
    if (exists(cases)) experiments.insert(experiments.end(), std::filesystem::directory_iterator(cases), {});
  }
  std::erase_if(experiments, [](const auto& experiment) { return !exists(experiment / "profile.cubex"); });
  ASSERT_FALSE(experiments.empty());
  for (const auto& experiment : experiments) {
    double real = 0;
    for (const auto& file : std::filesystem::directory_iterator(experiment / "traces")) {
      real += file.path().extension() == ".evt" ? static_cast<double>(file.file_size()) : 0;
    }
    const double ratio = score(read_cube(experiment / "profile.cubex"), Filter()).filtered.bytes / real;
    RecordProperty(experiment.filename(), std::to_string(ratio));
    EXPECT_TRUE(ratio >= 1 && ratio <= 1.5) << experiment << ": " << ratio;
  }
}

}  // namespace
}  // namespace scout::test
