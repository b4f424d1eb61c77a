// A focus restricts all that is reported to a part of the run.
#include <gmock/gmock.h>

#include <random>

#include "generator/generator.hpp"
#include "scout/error.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::HasSubstr;

Options between(const char* from, const char* to, const char* within = "") {
  return {.focus = {Moment::parse(from), Moment::parse(to), within}};
}
Options within(const char* function) { return between("", "", function); }

std::string error_of(const TraceBuilder& trace, const Options& options) {
  try {
    analyze(trace, options, 2);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ExitStatus::usage);
    return error.what();
  }
  return "no error";
}

/// In `setup`, rank 0 is 30 s late. Two steps follow, from 10 s or 40 s and from 70 s, in which rank 1 is 10 s late.
class Steps : public testing::Test {
 protected:
  Steps() {
    trace.rank(0).init(0, 2).call("setup", 2, 40);
    trace.rank(1).init(0, 2).call("setup", 2, 10);
    for (const Ticks begin : {40, 70}) {
      trace.rank(0).enter(begin, "step").send(begin, begin + 1, {.to = 1, .bytes = 100});
      trace.rank(0).compute(begin + 1, begin + 11).barrier(begin + 11, begin + 22).leave(begin + 22);
      const Ticks entry = begin == 40 ? 10 : begin;
      trace.rank(1).enter(entry, "step").receive(entry, begin + 1, {.from = 0, .bytes = 100});
      trace.rank(1).compute(begin + 1, begin + 21).barrier(begin + 21, begin + 22).leave(begin + 22);
      for (const std::uint32_t rank : {0U, 1U}) trace.rank(rank).call("output", begin + 22, begin + 29);
    }
    for (const std::uint32_t rank : {0U, 1U}) trace.rank(rank).finalize(99, 100);
  }

  TraceBuilder trace{2};
};

TEST_F(Steps, ATimeClipsCallsAndWaits) {
  const Result result = analyze(trace, between("30s", "55s"));
  EXPECT_TRUE(result.has("time", {{"main@0", 25},
                                  {"main/setup@0", 10},
                                  {"main/step@0", 15},
                                  {"main/step/MPI_Send@0", 1},
                                  {"main/step/compute@0", 10},
                                  {"main/step/MPI_Barrier@0", 4},
                                  {"main@1", 25},
                                  {"main/step@1", 25},
                                  {"main/step/MPI_Recv@1", 11},
                                  {"main/step/compute@1", 14}}));
  EXPECT_TRUE(result.has(
      "visits",
      {{"main/setup@0", 1}, {"main/step/MPI_Send@0", 1}, {"main/step/compute@0", 1}, {"main/step/MPI_Recv@1", 1}}));
  EXPECT_TRUE(result.has("mpi_latesender", {{"main/step/MPI_Recv@1", 10}}));
  EXPECT_TRUE(result.has("mpi_barrier_wait", {{"main/step/MPI_Barrier@0", 4}}));
  EXPECT_TRUE(result.has("delay_latesender", {{"main/setup@0", 10}}));
  EXPECT_TRUE(result.has("bytes_sent", {{"main/step/MPI_Send@0", 100}}));
  EXPECT_EQ(result.total("syncs_coll"), 0);
  EXPECT_EQ(result.total("critical_path"), 25);
  EXPECT_EQ(result.summary().efficiency_times.window, 25);
  EXPECT_EQ(result.summary().efficiency_times.max_useful, 20);
  EXPECT_EQ(result.summary().efficiency_times.mean_useful, 17);
  EXPECT_EQ(result.analysis().views.begin, 30);
  EXPECT_EQ(result.analysis().views.end, 55);
  ASSERT_EQ(result.analysis().views.messages.pairs.size(), 1);
  EXPECT_EQ(result.analysis().views.messages.pairs[0].count, 1);
  EXPECT_EQ(result.analysis().views.messages.pairs[0].amount, 100);
  EXPECT_EQ(result.summary().about_part(),
            "Only the part with --from 30s --to 55s: 25.0 s of 100 s, from 30.0 s to 55.0 s.");
  EXPECT_TRUE(analyze(trace, between("30%", "55%")).agrees_with(result, 0));
}

TEST_F(Steps, AllOfTheRunIsTheWholeRun) {
  EXPECT_TRUE(analyze(trace, between("0", "100%")).agrees_with(analyze(trace), 0));
  EXPECT_TRUE(analyze(trace, between("", "1h")).agrees_with(analyze(trace), 0));
  EXPECT_FALSE(analyze(trace).summary().part);
}

TEST_F(Steps, AFunctionCountsFromTheLastEntryToTheLastExit) {
  const Result result = analyze(trace, within("step"), 2);
  EXPECT_EQ(result.total("mpi_latesender"), 0);
  EXPECT_TRUE(result.has("mpi_barrier_wait", {{"main/step/MPI_Barrier@0", 20}}));
  // Rank 1 has 10 s more in `compute`, and 1 s in a call that rank 0 does not make.
  EXPECT_TRUE(result.has("delay_barrier", {{"main/step/compute@1", 200.0 / 11}, {"main/step/MPI_Recv@1", 20.0 / 11}}));
  for (const Rank rank : {Rank{0}, Rank{1}}) {
    EXPECT_EQ(result.value("time", "main", rank), 44);
    EXPECT_EQ(result.value("time", "main/step", rank), 44);
    EXPECT_EQ(result.value("visits", "main/step", rank), 2);
    EXPECT_EQ(result.value("visits", "main/setup", rank) + result.value("visits", "main/output", rank), 0);
  }
  EXPECT_EQ(result.total("bytes_sent"), 200);
  EXPECT_EQ(result.total("bytes_rcvd"), 200);
  EXPECT_EQ(result.summary().efficiency_times.window, 44);
  EXPECT_THAT(result.summary().about_part(), HasSubstr("44.0 s of 100 s, in 2 intervals from 40.0 s to 92.0 s"));
  EXPECT_TRUE(result.defects().empty());
  for (const char* name : {"main/step", ".../st*"}) EXPECT_TRUE(analyze(trace, within(name)).agrees_with(result, 0));
}

TEST(Focus, ShowsInstancesAtTheTimesOfTheRun) {
  TraceBuilder trace(2);
  trace.rank(0).call("step", 10, 20).enter(50, "step").barrier(50, 60).leave(60);
  trace.rank(1).call("step", 10, 20).enter(50, "step").barrier(58, 60).leave(60);
  const PatternStatistics::Instance worst = analyze(trace, within("step")).summary().statistics.at(0).worst.at(0);
  EXPECT_EQ(std::tuple(worst.enter, worst.exit, worst.duration), std::tuple(50, 60, 8));
}

TEST_F(Steps, GainsAreThoseOfARunThatHasOnlyTheFocus) {
  TraceBuilder only_steps(2);
  for (const Ticks begin : {0, 22}) {
    only_steps.rank(0).enter(begin, "step").send(begin, begin + 1, {.to = 1, .bytes = 100});
    only_steps.rank(0).compute(begin + 1, begin + 11).barrier(begin + 11, begin + 22).leave(begin + 22);
    only_steps.rank(1).enter(begin, "step").receive(begin, begin + 1, {.from = 0, .bytes = 100});
    only_steps.rank(1).compute(begin + 1, begin + 21).barrier(begin + 21, begin + 22).leave(begin + 22);
  }
  const auto gains_of = [](const Result& result) {
    EXPECT_EQ(result.analysis().replay_error, 0);
    std::map<std::string_view, double> gains;
    for (const Fault& fault : result.summary().faults.value()) gains[name_of(fault.kind)] = fault.gain;
    return gains;
  };
  const auto gains = gains_of(analyze(trace, within("step")));
  EXPECT_EQ(gains, gains_of(analyze(only_steps)));
  EXPECT_FALSE(gains.empty());
}

TEST_F(Steps, AFunctionAndATimeBothHold) {
  const Result result = analyze(trace, between("55s", "", "step"));
  EXPECT_EQ(result.value("time", "main", Rank{0}), 7 + 22);
  EXPECT_EQ(result.total("mpi_barrier_wait"), 6 + 10);
}

TEST_F(Steps, AFocusThatSelectsNothingIsAnError) {
  EXPECT_THAT(error_of(trace, between("5s", "5s")), HasSubstr("is empty"));
  EXPECT_THAT(error_of(trace, between("9s", "5s")), HasSubstr("is reversed. Try --from 5s --to 9s"));
  EXPECT_THAT(error_of(trace, between("50%", "5s")), HasSubstr("does not end after it begins"));
  EXPECT_THAT(error_of(trace, between("100s", "")), HasSubstr("outside the run. The run lasts from 0 s to 100 s"));
  EXPECT_THAT(error_of(trace, between("1e300s", "")), HasSubstr("outside the run"));
  EXPECT_THAT(error_of(trace, {.focus = {.from = Moment{-1}}}), HasSubstr("needs times from 0 up"));
  EXPECT_THAT(error_of(trace, within("stepp")), HasSubstr("Did you mean `step`?"));
  EXPECT_THAT(error_of(trace, within("integrate")), HasSubstr("`setup`, `step`"));
  EXPECT_THAT(error_of(trace, within("setup/compute")), HasSubstr("spends no time there"));
  EXPECT_THAT(error_of(trace, between("50s", "", "setup")), HasSubstr("other times, from 2.00 s to 40.0 s"));
}

TEST(Focus, TakesTheUnionOfVisitsThatDoNotCorrespond) {
  TraceBuilder unequal(3);
  unequal.rank(0).call("write", 10, 20).call("write", 40, 45).compute(45, 50);
  unequal.rank(1).call("write", 15, 30).compute(30, 50);
  unequal.rank(2).compute(0, 50);
  EXPECT_EQ(analyze(unequal, within("write"), 3).value("time", "main/compute", Rank{2}), 20 + 5);

  TraceBuilder in_turn(2);
  in_turn.rank(0).call("write", 10, 20).compute(20, 50);
  in_turn.rank(1).call("write", 25, 30).compute(30, 50);
  EXPECT_EQ(analyze(in_turn, within("write")).value("time", "main", Rank{0}), 10 + 5);
}

TEST(Focus, KnowsAFunctionAsTheScreenShowsItAndOnlyItsOutermostVisits) {
  const std::string name = "void md::Verlet<double>::run(int)";
  TraceBuilder trace(2);
  trace.rank(0)
      .without_main()
      .begin_program(0, "/bin/app")
      .enter(10, name)
      .call(name, 12, 14)
      .leave(20)
      .end_program(30);
  trace.rank(1).without_main().begin_program(0, "/bin/app").call(name, 13, 22).end_program(30);
  for (const char* spelling : {"Verlet::run", "app/Verlet::run"})
    EXPECT_EQ(analyze(trace, within(spelling)).value("time", "app", Rank{0}), 22 - 13) << spelling;
}

TEST(Focus, KeepsTheWaitsThatItsEndCutsShort) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 2).send(2, 12, {.to = 1}).compute(12, 15).collective("MPI_Alltoallv", 15, 25);
  trace.rank(1).compute(0, 10).receive(11, 12, {.from = 0}).compute(12, 22).collective("MPI_Alltoallv", 23, 25);
  const Result result = analyze(trace, within("compute"));
  EXPECT_TRUE(result.has("mpi_latereceiver", {{"main/MPI_Send@0", 8}}));
  EXPECT_TRUE(result.has("mpi_wait_nxn", {{"main/MPI_Alltoallv@0", 7}}));
  EXPECT_TRUE(result.has("delay_latereceiver", {{"main/compute@1", 8}}));
}

TEST(Focus, MatchesMessagesOverTheWholeTrace) {
  TraceBuilder trace(2);
  trace.rank(0)
      .send(1, 2, {.to = 1, .bytes = 1})
      .send(3, 4, {.to = 1, .bytes = 10})
      .send(20, 21, {.to = 1, .bytes = 100});
  trace.rank(1).receive(2, 3, {.from = 0, .bytes = 5}).receive(11, 12, {.from = 0, .bytes = 50});
  trace.rank(1).receive(12, 22, {.from = 0, .bytes = 100});
  const Result result = analyze(trace, between("10s", ""));
  EXPECT_TRUE(result.defects().empty());
  EXPECT_EQ(result.total("mpi_latesender"), 8);
  EXPECT_EQ(result.total("bytes_sent"), 100);
  EXPECT_EQ(result.total("bytes_rcvd"), 110);
}

TEST(Focus, TakesBackACancelledSendWhereItWasCounted) {
  TraceBuilder trace(2);
  trace.rank(0).isend(1, 2, 7, {.to = 1}).cancel(20, 21, 7);
  trace.rank(1).compute(0, 21);
  EXPECT_TRUE(analyze(trace, between("10s", "")).has("bytes_sent", {}));
  EXPECT_TRUE(analyze(trace, between("", "10s")).has("bytes_sent", {}));
}

TEST(Focus, SharesOutACounterByTime) {
  TraceBuilder trace(1);
  const OTF2_MetricRef cycles = trace.definitions.counter("cycles");
  trace.rank(0).without_main().reading(0, cycles, 500).enter(0, "setup").reading(10, cycles, 600).leave(10);
  trace.rank(0).reading(10, cycles, 600).enter(10, "solve").reading(30, cycles, 2600).leave(30);
  EXPECT_TRUE(analyze(trace, between("15s", "")).has("cycles", {{"solve@0", 1500}}));
  EXPECT_TRUE(analyze(trace, between("", "15s")).has("cycles", {{"setup@0", 100}, {"solve@0", 500}}));
}

TEST(Focus, CountsNoBufferFlushOutsideIt) {
  TraceBuilder trace(1);
  trace.rank(0).record(OTF2_EvtWriter_BufferFlush, 2, 4).compute(5, 6).record(OTF2_EvtWriter_BufferFlush, 8, 13);
  trace.rank(0).compute(14, 20);
  const Result result = analyze(trace, between("10s", ""));
  EXPECT_TRUE(result.has("time", {{"main@0", 10}, {"main/TRACE BUFFER FLUSH@0", 3}, {"main/compute@0", 6}}));
  EXPECT_EQ(result.value("visits", "main/TRACE BUFFER FLUSH", Rank{0}), 1);
}

class Switched : public testing::Test {
 protected:
  Switched() {
    for (const std::uint32_t rank : {0U, 1U}) {
      Timeline& timeline = trace.rank(rank);
      timeline.record(OTF2_EvtWriter_MeasurementOnOff, 2, OTF2_MEASUREMENT_OFF);
      timeline.record(OTF2_EvtWriter_MeasurementOnOff, rank == 0 ? 10 : 40, OTF2_MEASUREMENT_ON);
      timeline.barrier(rank == 0 ? 10 : 45, 46).compute(46, 50);
      timeline.record(OTF2_EvtWriter_MeasurementOnOff, 50, OTF2_MEASUREMENT_OFF);
      timeline.record(OTF2_EvtWriter_MeasurementOnOff, 90, OTF2_MEASUREMENT_ON);
    }
  }

  TraceBuilder trace{2};
};

TEST_F(Switched, TheTimeInWhichTheMeasurementIsOffDoesNotCount) {
  const Result result = analyze(trace, {}, 2);
  EXPECT_EQ(result.value("time", "main", Rank{0}), 2 + 10);
  EXPECT_EQ(result.total("mpi_barrier_wait"), 5);
  EXPECT_THAT(result.summary().about_part(), HasSubstr("the part with the measurement switched on: 12.0 s of 90.0 s"));
  EXPECT_EQ(analyze(trace, between("20s", "")).value("time", "main", Rank{0}), 10);
  EXPECT_THAT(error_of(trace, between("60s", "80s")), HasSubstr("Add --ignore-switch"));
}

TEST_F(Switched, ClassicAndAnOptionKeepAllOfIt) {
  for (const Options& options : {Options{.classic = true}, Options{.focus = {.ignores_switch = true}}}) {
    const Result result = analyze(trace, options);
    EXPECT_EQ(result.value("time", "main/MEASUREMENT OFF", Rank{1}), 38 + 40);
    EXPECT_EQ(result.total("mpi_barrier_wait"), 35);
    EXPECT_FALSE(result.summary().part);
  }
}

/// Each step takes 10 s, and ends in a barrier. So do the start-up and the ending.
std::optional<MainPart> main_part_of(Ticks start_up, int steps, Ticks ending, Ticks pause_halfway = 0) {
  TraceBuilder trace(3);
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    Timeline& timeline = trace.rank(rank).init(0, 1000);
    Ticks now = 1000;
    const auto work = [&](const char* function, Ticks seconds) {
      if (seconds > 0) timeline.call(function, now, now + seconds - 1).barrier(now + seconds - 1, now + seconds);
      now += seconds;
    };
    work("setup", start_up);
    for (int step = 0; step < steps; ++step)
      work("step", 10), work("checkpoint", step == steps / 2 ? pause_halfway : 0);
    work("output", ending);
    timeline.finalize(now, now + 1);
  }
  return analyze(trace, {}, 2).summary().main_part;
}

std::string options_for(const std::optional<MainPart>& part) { return part ? part->focus().options() : "uniform"; }

TEST(MainPart, LiesBetweenALongStartUpAndALongEnding) {
  EXPECT_EQ(options_for(main_part_of(300, 20, 100)), "--from 1309s --to 1500s");
  EXPECT_EQ(options_for(main_part_of(300, 20, 0)), "--from 1309s");
  EXPECT_EQ(options_for(main_part_of(0, 20, 100)), "--to 1200s");
}

TEST(MainPart, AUniformRunHasNone) {
  for (const int steps : {1, 5, 6, 20, 3000}) EXPECT_EQ(options_for(main_part_of(0, steps, 0)), "uniform") << steps;
  EXPECT_EQ(options_for(main_part_of(20, 100, 20)), "uniform");
  EXPECT_EQ(options_for(main_part_of(0, 20, 0, 300)), "uniform");
}

class FocusOnRandomPrograms : public testing::TestWithParam<std::uint64_t> {
 protected:
  FocusOnRandomPrograms() {
    const std::uint64_t seed = GetParam();
    generator::generate(
        {.threads = seed % 3 == 0 ? 3U : 0U, .events = 6000, .seed = seed, .drift = seed % 4 == 0 ? 0.01 : 0},
        directory.path());
  }
  [[nodiscard]] Result with(Focus focus, unsigned threads = 1, bool is_classic = false) const {
    const TimeCorrection clocks = GetParam() % 4 == 0 ? TimeCorrection::always : TimeCorrection::when_needed;
    return Result(scout::analyze(
        directory.path(), {.classic = is_classic, .time_correction = clocks, .focus = std::move(focus)}, threads));
  }

  TemporaryDirectory directory;
  Moment cut{0.1 + static_cast<double>(std::mt19937_64(GetParam())() % 800) / 1000, true};
};

TEST_P(FocusOnRandomPrograms, ThePartsAddUpToTheWhole) {
  const Result whole = with({}, 1, true);
  const Result before = with({.to = cut}, 1, true);
  const Result after = with({.from = cut}, 1, true);
  const auto lost_of = [&](std::string_view metric) {
    Table lost = whole.table(metric);
    for (const Result* part : {&before, &after}) {
      for (const auto& [cell, value] : part->table(metric)) lost[cell] -= value;
    }
    return lost;
  };
  std::vector<std::string_view> metrics{"time",       "visits",     "bytes_sent", "bytes_rcvd",
                                        "bytes_cout", "comms_send", "comms_recv", "syncs_coll"};
  for (const Pattern& pattern : waiting_patterns()) metrics.push_back(pattern.metric.name);
  for (const std::string_view metric : metrics) {
    for (const auto& [cell, lost] : lost_of(metric)) {
      EXPECT_LE(lost, 1e-12) << metric << " " << cell;
      // A late receiver in MPI_Waitall comes to count if the late sender that beats it lies before the cut.
      EXPECT_TRUE(lost >= -1e-12 || metric == "mpi_latereceiver") << metric << " " << cell;
    }
  }
  EXPECT_GT(before.total("visits"), 0);
  EXPECT_GT(after.total("visits"), 0);
  EXPECT_NEAR(before.summary().efficiency_times.window + after.summary().efficiency_times.window,
              whole.summary().efficiency_times.window, 1e-12);
  EXPECT_EQ(before.defects(), whole.defects());
  EXPECT_EQ(after.defects(), whole.defects());
}

TEST_P(FocusOnRandomPrograms, AnyNumberOfWorkersGivesTheSame) {
  for (const Focus& focus : {Focus{.from = cut}, Focus{.within = "compute"}}) {
    const Result alone = with(focus);
    const Result split = with(focus, static_cast<unsigned>(2 + GetParam() % 4));
    EXPECT_TRUE(split.agrees_with(alone, 0)) << focus.options();
    EXPECT_EQ(split.summary().about_part(), alone.summary().about_part());
    EXPECT_EQ(alone.defects(), with({}).defects()) << focus.options();
    EXPECT_EQ(split.summary().efficiency_times.ideal_window, alone.summary().efficiency_times.ideal_window);
    Table left = alone.table("time");
    for (const Pattern& pattern : waiting_patterns()) {
      for (const auto& [cell, wait] : alone.table(pattern.metric.name)) EXPECT_GE(left[cell] -= wait, -1e-12) << cell;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, FocusOnRandomPrograms, testing::Range<std::uint64_t>(1, 25));

}  // namespace
}  // namespace scout::test
