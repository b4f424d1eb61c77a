// The averages of the timeline, its lists, and the matrix. A tick is a second.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analyzer/views/pair_sums.hpp"
#include "generator/generator.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;

/// A timeline has averages only where it lacks single calls.
const Options only_first_rank{.drawn_ranks = RankRange{Rank{0}, Rank{0}}};

/// The ticks that a row of the timeline shows, between two times.
double shown(const Views& views, std::uint16_t TimeBin::*share, std::size_t row, double from = 0, double to = 1e99) {
  const std::size_t bins = views.bins.rows.width;
  const double width = static_cast<double>(views.end - views.begin) / static_cast<double>(bins);
  double ticks = 0;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double middle = static_cast<double>(views.begin) + (static_cast<double>(bin) + 0.5) * width;
    if (middle >= from && middle < to)
      ticks += width * (views.bins.rows.values[row * bins + bin].*share) / TimeBin::whole;
  }
  return ticks;
}

TEST(Views, ShowALateSender) {
  TraceBuilder trace(2);
  trace.rank(0).call("setup", 0, 10).compute(10, 40).send(40, 44, {.to = 1, .bytes = 100});
  trace.rank(1).compute(0, 8).receive(8, 48, {.from = 0, .bytes = 100}).compute(48, 64);
  const Views views = analyze(trace, only_first_rank).analysis().views;
  EXPECT_NEAR(shown(views, &TimeBin::computing, 0), 40, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::mpi, 0, 40, 44), 4, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::waiting, 1, 8, 40), 32, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::mpi, 1), 8, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::critical, 0), 40, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::critical, 1), 24, 0.01);
  EXPECT_THAT(views.messages.pairs, ElementsAre(FieldsAre(0U, 1U, 100U, 1U)));
  EXPECT_THAT(views.waiting.pairs, ElementsAre(FieldsAre(1U, 0U, 32U, 1U)));
  EXPECT_THAT(views.blame, ElementsAre(FieldsAre(0U, 32)));
}

TEST(Views, CountCallsWithoutRecordsAsMpi) {
  TraceBuilder trace(2);
  for (const unsigned rank : {0, 1})
    trace.rank(rank).barrier(0, 4).compute(4, 20).call("MPI_File_write", 20, 60).barrier(60, 64);
  EXPECT_NEAR(shown(analyze(trace, only_first_rank).analysis().views, &TimeBin::mpi, 1), 48, 0.01);
}

TEST(Views, ListTheLongestWaitsButOnlySomeOfOneArrival) {
  TraceBuilder trace(12);
  for (unsigned rank = 0; rank < 11; ++rank) trace.rank(rank).barrier(rank, 21).barrier(rank == 0 ? 21 : 23, 24);
  trace.rank(11).compute(0, 20).barrier(20, 21).barrier(23, 24);
  std::vector<Ticks> listed;
  for (const Views views = analyze(trace, {}, 3).analysis().views; const SingleWait& wait : views.worst_waits)
    listed.push_back(wait.ticks);
  EXPECT_THAT(listed, ElementsAre(20, 19, 18, 17, 16, 15, 14, 13, 2));
}

TEST(Views, ListHiddenWaits) {
  TraceBuilder trace(3);
  trace.rank(0).irecv(0, 1, 1, {.from = 1}).isend(1, 2, 2, {.to = 2}).wait(2, 51, {1, 2});
  trace.rank(1).compute(0, 10).send(10, 11, {.to = 0});
  trace.rank(2).compute(0, 50).receive(50, 51, {.from = 0});
  EXPECT_THAT(
      analyze(trace).analysis().views.worst_waits,
      ElementsAre(testing::AllOf(Field(&SingleWait::kind, WaitKind::late_partner), Field(&SingleWait::ticks, 48))));
}

TEST(Views, AddUpToTheReportHoweverTheRanksAreSplit) {
  const TemporaryDirectory directory;
  generator::generate({.shape = "halo", .ranks = 1100, .events = 200'000}, directory.path());
  for (const unsigned threads : {1U, 7U}) {
    const Result result(analyze_on_threads(directory.path(), only_first_rank, threads));
    const Views& views = result.analysis().views;
    ASSERT_EQ(views.bins.ranks_each, 2);
    double waiting = 0;
    for (const Pattern& pattern : waiting_patterns())
      waiting += result.total(pattern.metric.name) * views.ticks_per_second;
    const auto sum = [](const PairSums& sums, std::uint64_t PairSums::Pair::*value) {
      double all = 0;
      for (const PairSums::Pair& pair : sums.pairs) all += static_cast<double>(pair.*value);
      return all;
    };
    EXPECT_EQ(sum(views.messages, &PairSums::Pair::amount), result.total("bytes_sent"));
    EXPECT_EQ(sum(views.messages, &PairSums::Pair::count), result.total("comms_send") + result.total("syncs_send"));
    EXPECT_NEAR(sum(views.waiting, &PairSums::Pair::amount), waiting, 1e-9 * waiting);
    double binned = 0;
    for (std::size_t row = 0; row < 550; ++row) binned += 2 * shown(views, &TimeBin::waiting, row);
    EXPECT_NEAR(binned, waiting, 0.005 * waiting);
  }
}

TEST(PairSums, TakeTheFinestRangesThatFitHoweverTheRanksAreSplit) {
  constexpr std::uint32_t ranks = 600;
  for (const std::uint32_t split : {0U, 1U, 301U, 599U}) {
    const auto all_to_all = [](std::uint32_t first, std::uint32_t end) {
      views::PairAdder adder(ranks);
      for (std::uint32_t rank = first; rank < end; ++rank) {
        adder.turn_to(rank);
        for (std::uint32_t partner = 0; partner < ranks; ++partner) adder.add(partner, 3);
      }
      return std::move(adder).finish();
    };
    PairSums sums = all_to_all(0, split);
    views::PairAdder::merge(sums, all_to_all(split, ranks), ranks);
    EXPECT_EQ(sums.rank_shift, 2);
    EXPECT_EQ(sums.pairs.size(), 150 * 150);
    EXPECT_TRUE(
        std::ranges::all_of(sums.pairs, [](const auto& pair) { return pair.amount == 48 && pair.count == 16; }));
  }
}

}  // namespace
}  // namespace scout::test
