// From symbols and samples to the function that a finding names.
#include <gmock/gmock.h>

#include "insight/attribution.hpp"
#include "io/text/formats.hpp"
#include "recorder/convert/names.hpp"
#include "scout/error.hpp"
#include "support/files.hpp"

namespace scout::test {
namespace {

using recorder::function_name;
using testing::HasSubstr;

TEST(FunctionName, DropsWhatTheCompilerAdded) {
  EXPECT_EQ(function_name("_ZNK4Foam3PCG5solveERNS_5FieldIdEERKS2_h", false), "Foam::PCG::solve");
  EXPECT_EQ(function_name("_ZN4Foam4gSumIdEET_RKNS_5UListIS1_EEi", false), "Foam::gSum");
  EXPECT_EQ(function_name("_ZN12_GLOBAL__N_16refineEd.constprop.0", false), "refine");
  EXPECT_EQ(function_name("_ZN4FoamlsIdEERNS_7OstreamES2_RKT_", false), "Foam::operator<<");
  EXPECT_EQ(function_name("_ZZ4mainENKUliE_clEi", false), "main::{lambda#1}::operator()");
  EXPECT_EQ(function_name("_ZN4Mesh4nameB5cxx11Ev", false), "Mesh::name");
  EXPECT_EQ(function_name("_Z5twiceIiEDTplfp_fp_ET_", false), "twice");
  EXPECT_EQ(function_name("_ZN4heat4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", false),
            "heat::main::{{closure}}");
  EXPECT_EQ(function_name("__solver_MOD_refine", true), "refine");
  EXPECT_EQ(function_name("refine_", true), "refine");
  EXPECT_EQ(function_name("refine_", false), "refine_");
}

/// Rank 1 of two is late in the gap `main/gap`.
class Attribution : public testing::Test {
 protected:
  Attribution() {
    dimensions_.regions = {{.name = "main"}, {.name = "gap"}};
    dimensions_.tree = {{PathId(), RegionId{0}}, {PathId{0}, RegionId{1}}};
    dimensions_.system.processes.resize(2);
  }

  /// The samples of ranks 0 and 1 in a function below `main`, such as "step/solve".
  void sampled(std::string_view path, std::uint64_t early, std::uint64_t late) {
    PathId function{0};
    for (std::size_t begin = 0, end = 0; end != path.npos; begin = end + 1) {
      end = path.find('/', begin);
      samples.paths.push_back({function, std::string(path.substr(begin, end - begin)), ""});
      function = PathId(samples.paths.size() - 1);
    }
    for (const auto& [rank, count, gap] :
         {std::tuple(Rank{0}, early, early_gap), std::tuple(Rank{1}, late, PathId{1})}) {
      samples.counts.push_back({gap, rank, function, count});
      samples.times.push_back({gap, rank, static_cast<double>(count) * samples.period});
    }
  }

  [[nodiscard]] Finding finding() const {
    Assessment assessment;
    assessment.waiting = 2;
    assessment.findings.push_back(
        {.cause = {PathId{1}, {{Rank{1}, Rank{1}}}}, .paths = {PathId{1}}, .work = {2, 1}, .seconds = 1});
    attribute_to_functions(assessment, dimensions_, samples);
    return assessment.findings[0];
  }

  [[nodiscard]] std::string blamed() const { return finding().sampled.at(0).call_path.back(); }

  Samples samples{.period = 0.004, .paths = {{PathId(), "main"}, {PathId{0}, "gap"}, {PathId{0}, "other gap"}}};
  PathId early_gap{1};

 private:
  Dimensions dimensions_;
};

TEST_F(Attribution, GoesByTheExcessAndNotByTheTime) {
  sampled("even", 1000, 1000);
  sampled("forces", 100, 400);
  sampled("lists", 20, 120);
  const Finding found = finding();
  EXPECT_EQ(found.title, "`forces` on rank 1 keeps the other ranks waiting");
  EXPECT_THAT(found.detail, HasSubstr("75% of the delay in `forces`, 25% in `lists`"));
  EXPECT_THAT(found.sampled[0].call_path, testing::ElementsAre("main", "forces"));
}

TEST_F(Attribution, SeesAnUnevenDecompositionWithinOneGap) {
  sampled("step/fluxes", 200, 300);
  sampled("step/sources", 100, 155);
  sampled("update", 60, 85);
  EXPECT_EQ(finding().kind, FindingKind::uneven_decomposition);
}

TEST_F(Attribution, TakesAFunctionThatComputesWithItsHelpersForOne) {
  sampled("forces", 100, 200);
  sampled("forces/exp", 100, 200);
  sampled("forces/erfc", 100, 200);
  EXPECT_EQ(finding().kind, FindingKind::late_ranks);
}

TEST_F(Attribution, NarrowsDownToTheUnevenCallee) {
  sampled("step/physics/even", 200, 200);
  sampled("step/physics/uneven", 50, 250);
  EXPECT_EQ(blamed(), "uneven");
}

TEST_F(Attribution, StopsAboveAHelperThatOthersUse) {
  sampled("even/spin", 200, 200);
  sampled("uneven/spin", 50, 250);
  EXPECT_EQ(blamed(), "uneven");
}

TEST_F(Attribution, StopsAtAFunctionThatIsUnevenThroughout) {
  sampled("uneven", 10, 50);
  sampled("uneven/kernel", 40, 200);
  EXPECT_EQ(blamed(), "uneven");
}

TEST_F(Attribution, ComparesRanksWhoseCallsDiffer) {
  early_gap = PathId{2};
  sampled("even", 1000, 1000);
  sampled("uneven", 50, 250);
  EXPECT_EQ(blamed(), "uneven");
}

TEST_F(Attribution, BlamesNoFunctionForChance) {
  sampled("even", 100, 115);
  EXPECT_EQ(finding().title, "`gap` on rank 1 keeps the other ranks waiting");
}

TEST_F(Attribution, BlamesNoFunctionForSleep) {
  sampled("slightly uneven", 10, 40);
  samples.times.push_back({PathId{1}, Rank{1}, 5});
  EXPECT_EQ(finding().title, "`gap` on rank 1 keeps the other ranks waiting");
  EXPECT_THAT(finding().detail, HasSubstr("off the CPU"));
}

TEST_F(Attribution, ReadsTheFirstFormatOfSamples) {
  const TemporaryDirectory experiment;
  const std::string text =
      "scout-samples\t1\t0.004\npath\t-\tmain\ta.c:1\npath\t0\tgap\t\npath\t0\tslow\x1b\ta.c:9\n"
      "count\t1\t1\t2\t250\ntime\t1\t1\t1.000000\n";
  write_text(experiment / samples_file, text);
  samples = read_samples(experiment.path());
  EXPECT_EQ(blamed(), "slow\\x1b");
  EXPECT_EQ(finding().source, "a.c:9");
  EXPECT_EQ(samples.counts.at(0).excess, 0);

  for (const char* damage : {"count\t1\t1\t3\t250\n", "count\t1\t1\t2\n", "path\t3\tloop\t\n", "time\t1\t1\tnan\n",
                             "count\t1\t1\t2\t9\t-inf\n"}) {
    write_text(experiment / samples_file, text + damage);
    EXPECT_THAT([&] { read_samples(experiment.path()); }, testing::ThrowsMessage<Error>(HasSubstr("line 7 of")));
  }
}

}  // namespace
}  // namespace scout::test
