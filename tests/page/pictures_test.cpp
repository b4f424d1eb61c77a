// The timeline and the matrix. A tick is a second.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "generator/generator.hpp"
#include "model/views.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

/// The seconds that a row of the timeline shows, between two times.
double shown(const Views& views, std::uint16_t TimeBin::*share, std::size_t row, double from = 0, double to = 1e99) {
  const std::size_t bins = views.timeline.width;
  const double width = (views.end - views.begin) / static_cast<double>(bins);
  double seconds = 0;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double middle = views.begin + (static_cast<double>(bin) + 0.5) * width;
    if (middle >= from && middle < to)
      seconds += width * (views.timeline.values[row * bins + bin].*share) / TimeBin::whole;
  }
  return seconds;
}

TEST(Views, ShowALateSender) {
  TraceBuilder trace(2);
  trace.rank(0).call("setup", 0, 10).compute(10, 40).send(40, 44, {.to = 1, .bytes = 100});
  trace.rank(1).compute(0, 8).receive(8, 48, {.from = 0, .bytes = 100}).compute(48, 64);
  const Result result = analyze(trace);
  const Views& views = result.analysis().views;
  EXPECT_NEAR(shown(views, &TimeBin::computing, 0), 40, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::mpi, 0, 40, 44), 4, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::waiting, 1, 8, 40), 32, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::mpi, 1), 8, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::critical, 0), 40, 0.01);
  EXPECT_NEAR(shown(views, &TimeBin::critical, 1), 24, 0.01);
  EXPECT_THAT(views.matrix.values,
              ElementsAre(FieldsAre(0, 0, 0), FieldsAre(100, 1, 0), FieldsAre(0, 0, 32), FieldsAre(0, 0, 0)));

  const Details& details = views.details;
  EXPECT_TRUE(details.is_complete);
  EXPECT_THAT(details.critical, ElementsAre(FieldsAre(0U, 0, 40), FieldsAre(1U, 40, 64)));
  EXPECT_THAT(details.messages, ElementsAre(FieldsAre(0U, 1U, 40, 48)));
  ASSERT_EQ(details.calls.size(), 2);
  EXPECT_EQ(result.paths()[details.calls[0].before], "main/compute");
  EXPECT_EQ(details.calls[0].before_share, 0.75);
  EXPECT_EQ(details.calls[1].waiting, 32);
}

TEST(Views, ListOneWaitForEachLateArrival) {
  TraceBuilder trace(3);
  trace.rank(0).barrier(1, 21);
  trace.rank(1).barrier(5, 21);
  trace.rank(2).compute(0, 20).barrier(20, 21);
  EXPECT_THAT(analyze(trace).analysis().views.details.waits, ElementsAre(testing::Field(&Details::Wait::seconds, 19)));
}

TEST(Views, CountCallsWithoutRecordsAsMpi) {
  TraceBuilder trace(1);
  trace.rank(0).barrier(0, 4).compute(4, 20).call("MPI_File_write", 20, 60).barrier(60, 64);
  EXPECT_NEAR(shown(analyze(trace).analysis().views, &TimeBin::mpi, 0), 48, 0.01);
}

TEST(Views, ShowOnlyTheSurroundingsOfTheWorstWaitsOfALongRun) {
  TraceBuilder trace(2);
  Ticks now = 0;
  for (int step = 0; step < 13'000; ++step) {
    const Ticks work = step == 9000 ? 100 : 2;
    trace.rank(0).compute(now, now + work).send(now + work, now + work + 1, {.to = 1});
    trace.rank(1).receive(now, now + work + 1, {.from = 0});
    now += work + 1;
  }
  const Result result = analyze(trace, {}, 2);
  const Details& details = result.analysis().views.details;
  EXPECT_FALSE(details.is_complete);
  ASSERT_EQ(details.waits.size(), 1);
  EXPECT_THAT(details.waits[0],
              FieldsAre(WaitKind::late_sender, testing::_, 1U, 0U, 27'000, 100, 26'925, 27'150, testing::SizeIs(2)));
  EXPECT_LT(details.calls.size(), 100);
  EXPECT_THAT(details.messages, testing::Contains(FieldsAre(0U, 1U, 27'100, 27'101)));
  EXPECT_THAT(details.calls, testing::Contains(testing::Field(&Details::Call::waiting, 100)));
}

TEST(Views, AddUpToTheReportHoweverTheRanksAreSplit) {
  const TemporaryDirectory directory;
  generator::generate({.shape = "halo", .ranks = 600, .events = 150'000}, directory.path());
  std::vector<double> first_choice;
  for (const unsigned threads : {1U, 7U}) {
    const Result result(analyze_on_threads(directory.path(), {}, threads));
    const Views& views = result.analysis().views;
    ASSERT_EQ(views.ranks_each, 4);
    double waiting = 0;
    for (const Pattern& kind : traced_patterns())
      waiting += kind.has_metric() ? result.total(describe(kind.metric.id).name) : 0;
    Flow all;
    for (const Flow& flow : views.matrix.values) all += flow;
    EXPECT_EQ(all.bytes, result.total("bytes_sent"));
    EXPECT_EQ(all.messages, result.total("comms_send") + result.total("syncs_send"));
    EXPECT_NEAR(all.waiting, waiting, 1e-9 * waiting);
    double binned = 0;
    for (std::size_t row = 0; row < 150; ++row) binned += 4 * shown(views, &TimeBin::waiting, row);
    EXPECT_NEAR(binned, waiting, 0.005 * waiting);

    std::vector<double> choice;
    for (const Details::Wait& wait : views.details.waits) choice.push_back(wait.begin);
    EXPECT_EQ(choice.size(), Details::most_waits);
    if (threads == 1) first_choice = choice;
    EXPECT_EQ(choice, first_choice);
  }
}

}  // namespace
}  // namespace scout::test
