// Sweeps on graphs that are too large for one page, one turn or one allowance.
#include "analyzer/causes/range_maxima.hpp"
#include "generator/generator.hpp"
#include "generator/random.hpp"
#include "support/experiment.hpp"

namespace scout::test {
namespace {

class LongSweeps : public ExperimentTest {
 protected:
  void expect_same(const generator::Recipe& recipe, std::vector<std::string> options, unsigned processes) {
    const std::filesystem::path trace = directory / "long";
    generator::generate(recipe, trace);
    const Result alone(scout::analyze(trace, {.time_correction = TimeCorrection::never}, 1));
    options.insert(options.end(), {"--no-time-correct", "--output", output, trace});
    ASSERT_TRUE(ended_with(run_scout(options, {.processes = processes}), 0));
    const Result split = report(output / "scout.cubex");
    EXPECT_TRUE(split.agrees_with(alone, 0));
    for (const char* attribute : {"scout.faults", "scout.usage"})
      EXPECT_EQ(split.dimensions().attributes.at(attribute), alone.dimensions().attributes.at(attribute));
  }
};

TEST_F(LongSweeps, FetchTheirPagesFromOtherProcesses) {
  expect_same({.ranks = 40, .events = 1'000'000, .cause = generator::PlantedCause{.rank = 30}}, {"--threads", "2"}, 3);
}

TEST_F(LongSweeps, FetchPagesAndBreakCycles) {
  expect_same({.shape = "ring", .ranks = 60, .events = 1'000'000, .drift = 1e-4}, {"--threads", "1"}, 2);
}

TEST_F(LongSweeps, HoldBackAWorkerThatNeedsNobody) {
  expect_same({.shape = "many-to-one", .events = 2'000'000}, {"--threads", "3", "--sweep", "spread"}, 0);
}

TEST(RangeMaxima, EqualThoseOfALoop) {
  generator::Random random(1);
  for (const std::size_t size : {1U, 4U, 17U, 64U, 1001U}) {
    RangeMaxima maxima(size);
    std::vector<double> expected(size);
    for (int i = 0; i < 30; ++i) {
      const std::size_t begin = random.below(size);
      const std::size_t end = begin + random.below(size - begin + 1);
      const double value = random.below(1000);
      maxima.raise(begin, end, value);
      for (std::size_t at = begin; at < end; ++at) expected[at] = std::max(expected[at], value);
    }
    maxima.settle();
    for (std::size_t at = 0; at < size; ++at) EXPECT_EQ(maxima[at], expected[at]) << at << " of " << size;
  }
}

}  // namespace
}  // namespace scout::test
