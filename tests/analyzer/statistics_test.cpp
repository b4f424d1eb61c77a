#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

TEST(Statistics, DescribeTheInstancesOfAPattern) {
  TraceBuilder trace(2);
  for (Ticks wait = 1; wait <= 100; ++wait) {
    trace.rank(0).send(1000 * wait + wait, 1000 * wait + 200, {.to = 1});
    trace.rank(1).receive(1000 * wait, 1000 * wait + 300, {.from = 0});
  }
  const Result result = analyze(trace, {}, 2);
  ASSERT_EQ(result.summary().statistics.size(), 1);
  const PatternStatistics& late = result.summary().statistics[0];
  EXPECT_EQ(late.metric, Metric::mpi_latesender);
  EXPECT_EQ(std::tie(late.count, late.sum, late.minimum, late.maximum), std::tuple(100U, 5050, 1, 100));
  EXPECT_NEAR(late.variance, 833.25, 1e-6);
  EXPECT_NEAR(late.lower_quartile, 25, 0.25);
  EXPECT_NEAR(late.median, 50, 0.5);
  EXPECT_NEAR(late.upper_quartile, 75, 0.75);
  ASSERT_EQ(late.worst.size(), 1);
  EXPECT_EQ(std::tie(late.worst[0].enter, late.worst[0].exit, late.worst[0].duration),
            std::tuple(100'000, 100'300, 100));
  EXPECT_EQ(late.worst[0].rank, Rank{1});
}

TEST(Statistics, SumTheWorstCollectiveOverItsMembers) {
  TraceBuilder trace(3);
  trace.rank(0).barrier(25, 42);
  trace.rank(1).barrier(10, 42);
  trace.rank(2).barrier(40, 42);
  const Result result = analyze(trace, {}, 3);
  ASSERT_EQ(result.summary().statistics.size(), 1);
  const PatternStatistics& barrier = result.summary().statistics[0];
  EXPECT_EQ(barrier.count, 2);
  ASSERT_EQ(barrier.worst.size(), 1);
  EXPECT_EQ(std::tie(barrier.worst[0].enter, barrier.worst[0].exit, barrier.worst[0].duration), std::tuple(10, 42, 45));
  EXPECT_EQ(barrier.worst[0].rank, Rank{1});
}

}  // namespace
}  // namespace scout::test
