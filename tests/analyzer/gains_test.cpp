// The faults that replays find, and their gains: worked out by hand, and against simulated fixes.
#include <gmock/gmock.h>

#include "generator/generator.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using enum FindingKind;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

struct Found {
  FindingKind kind;
  std::string function;
  double gain;
  double cumulative_gain;

  bool operator==(const Found&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Found& found) {
    return out << name_of(found.kind) << ' ' << found.function << ' ' << found.gain << ' ' << found.cumulative_gain;
  }
};

std::vector<Found> faults_of(const Result& result) {
  EXPECT_EQ(result.analysis().replay_error, 0);
  std::vector<Found> found;
  for (const Fault& fault : result.summary().faults.value_or(std::vector<Fault>())) {
    const std::string& function = result.dimensions().region_of(fault.place).name;
    if (!fault.is_minor) found.push_back({fault.kind, function, fault.gain, fault.cumulative_gain});
  }
  return found;
}

std::vector<Found> faults_of(const TraceBuilder& trace) { return faults_of(analyze(trace)); }

/// In each step, every rank calls some functions and then a collective, which ends `cost` after the last has come.
struct Lockstep {
  using Work = std::vector<std::pair<std::string, std::vector<Ticks>>>;

  explicit Lockstep(std::uint32_t ranks) : trace(ranks), ranks(ranks) {}

  Lockstep& add(const Work& work, const std::string& collective = "MPI_Allreduce", Ticks cost = 0) {
    std::vector<Ticks> ends(ranks, now);
    for (const auto& [function, times] : work) {
      for (std::uint32_t rank = 0; rank < ranks; ++rank) {
        if (times[rank] > 0) trace.rank(rank).call(function, ends[rank], ends[rank] + times[rank]);
        ends[rank] += times[rank];
      }
    }
    now = std::ranges::max(ends) + cost;
    for (std::uint32_t rank = 0; rank < ranks; ++rank) trace.rank(rank).collective(collective, ends[rank], now);
    return *this;
  }

  TraceBuilder trace;
  std::uint32_t ranks;
  Ticks now = 0;
};

TEST(Gains, OfALateFunctionAreThoseOfSharingIt) {
  Lockstep run(4);
  for (int i = 0; i < 5; ++i) run.add({{"solve", {50, 50, 50, 50}}, {"walls", {10, 50, 10, 10}}}, "MPI_Allreduce", 3);
  const Result result = analyze(run.trace);
  EXPECT_THAT(faults_of(result), ElementsAre(Found{late_ranks, "walls", 150, 150}));
  EXPECT_THAT(result.summary().faults->front().ranks, ElementsAre(FieldsAre(1, 1)));
}

TEST(Gains, CountWorkThatOtherRanksTakeOn) {
  Lockstep run(4);
  for (int i = 0; i < 5; ++i) run.add({{"solve", {50, 50, 50, 50}}}).add({{"table", {40, 0, 0, 0}}});
  EXPECT_THAT(faults_of(run.trace), ElementsAre(Found{late_ranks, "table", 150, 150}));
}

TEST(Gains, DoNotDependOnWhichCallsMarkThePhases) {
  TraceBuilder trace(2);
  for (const Ticks at : {0, 22}) {
    trace.rank(0).send(at, at + 1, {.to = 1}).compute(at + 1, at + 11).barrier(at + 11, at + 22);
    trace.rank(1).receive(at, at + 1, {.from = 0}).compute(at + 1, at + 21).barrier(at + 21, at + 22);
  }
  EXPECT_THAT(faults_of(trace), ElementsAre(Found{late_ranks, "compute", 10, 10}));
}

TEST(Gains, OfCulpritsThatHideEachOtherShowTogether) {
  Lockstep run(8);
  run.add({{"first", {90, 10, 10, 10, 10, 10, 10, 10}}, {"second", {10, 82, 10, 10, 10, 10, 10, 10}}});
  // Sharing `first` gives rank 1 more, which then ends at 102.
  EXPECT_THAT(faults_of(run.trace),
              ElementsAre(Found{late_ranks, "first", -2, -2}, Found{late_ranks, "second", -9, 61}));
}

TEST(Gains, OfAnUnevenDecompositionMakeOneFinding) {
  Lockstep run(2);
  for (int i = 0; i < 4; ++i) run.add({{"a", {60, 40}}, {"b", {30, 20}}}).add({{"c", {30, 20}}});
  EXPECT_THAT(faults_of(run.trace), ElementsAre(Found{uneven_decomposition, "a", 80, 80}));
}

TEST(Gains, OfWorkThatOthersBarelyTouchAreThoseOfALateRank) {
  Lockstep run(2);
  run.add({{"a", {601, 1}}, {"b", {401, 1}}});
  EXPECT_THAT(faults_of(run.trace), ElementsAre(Found{late_ranks, "a", 500, 500}));
}

TEST(Gains, OfAMovingLoadGoByPhases) {
  Lockstep run(2);
  for (int i = 0; i < 16; ++i) run.add({{"front", i < 8 ? std::vector<Ticks>{30, 10} : std::vector<Ticks>{10, 30}}});
  EXPECT_THAT(faults_of(run.trace), ElementsAre(Found{moving_load, "front", 160, 160}));
}

TEST(Gains, BlameABarrierAroundWhichImbalancesCancel) {
  Lockstep with_barrier(2);
  Lockstep with_sum(2);
  for (int i = 0; i < 4; ++i) {
    with_barrier.add({{"sea", {30, 10}}}, "MPI_Barrier").add({{"land", {10, 30}}});
    with_sum.add({{"sea", {30, 10}}}).add({{"land", {10, 26}}});
  }
  EXPECT_THAT(faults_of(with_barrier.trace), ElementsAre(Found{needless_sync, "MPI_Barrier", 80, 80}));
  EXPECT_THAT(faults_of(with_sum.trace),
              ElementsAre(Found{late_ranks, "sea", 40, 40}, Found{late_ranks, "land", 32, 72}));
}

TEST(Gains, OfImbalancesThatCancelAnywayAreNone) {
  Lockstep run(4);
  for (int i = 0; i < 4; ++i)
    run.add({{"sea", {30, 30, 10, 10}}, {"land", {10, 10, 30, 30}}, {"air", {50 + i, 53, 50, 50 + 2 * i}}});
  EXPECT_THAT(faults_of(run.trace), IsEmpty());
}

TEST(Gains, OfAChainAreBoundedByItsLongestLink) {
  TraceBuilder trace(3);
  trace.rank(0).compute(0, 10).send(10, 10, {.to = 1}).barrier(10, 30);
  trace.rank(1).receive(0, 10, {.from = 0}).compute(10, 20).send(20, 20, {.to = 2}).barrier(20, 30);
  trace.rank(2).receive(0, 20, {.from = 1}).compute(20, 30).barrier(30, 30);
  EXPECT_THAT(faults_of(trace), ElementsAre(Found{serial_chain, "MPI_Recv", 20, 20}));
}

TEST(Gains, KeepDependenciesThatWereNotLate) {
  TraceBuilder trace(3);
  trace.rank(0).call("late", 0, 90).receive(90, 91, {.from = 1}).call("last", 91, 100);
  trace.rank(1).call("MPI_Comm_spawn", 0, 79).call("late", 79, 80).send(80, 80, {.to = 0});
  trace.rank(2).call("late", 0, 2);
  // Rank 0 would be done with its share at 31, but rank 1 sends only after its own, at 110.
  for (const Found& found : faults_of(trace)) EXPECT_NE(found.function, "late") << found;
}

TEST(Gains, OfAMovingLoadAreFoundThoughEmptyMessagesAreLeftOut) {
  TraceBuilder trace(2);
  Ticks now = 0;
  for (int step = 0; step < 40; ++step, now += 100) {
    const std::uint32_t busy = step < 19 ? 0 : 1;
    trace.rank(busy).compute(now, now + 100).sendrecv(now + 100, now + 100, {.to = 1 - busy}, {.from = 1 - busy});
    trace.rank(1 - busy).compute(now, now + 20).sendrecv(now + 20, now + 100, {.to = busy}, {.from = busy});
    for (int part = 0; part < 3; ++part) {
      trace.rank(busy).send(now + 100, now + 100, {.to = 1 - busy, .tag = 1});
      trace.rank(1 - busy).receive(now + 100, now + 100, {.from = busy, .tag = 1});
    }
    if (step == 0)
      trace.rank(0).send(100, 100, {.to = 1, .tag = 1}), trace.rank(1).receive(100, 100, {.from = 0, .tag = 1});
  }
  EXPECT_THAT(faults_of(trace), ElementsAre(Found{moving_load, "compute", 1600, 1600}));
}

TEST(Gains, OfProgressEndWithThePosting) {
  TraceBuilder trace(2);
  trace.rank(0).isend(0, 0, 1, {.to = 1}).call("blocking", 0, 50).wait(50, 51, {1}).barrier(51, 101);
  trace.rank(1).receive(0, 51, {.from = 0}).compute(51, 101).barrier(101, 101);
  EXPECT_THAT(faults_of(trace), ElementsAre(Found{no_progress, "blocking", 50, 50}));
}

TEST(Gains, OfProgressInANonBlockingCollective) {
  TraceBuilder trace(2);
  trace.rank(0).icollective("MPI_Iallreduce", 0, 0, 1).compute(0, 50).wait(50, 51, {1}).barrier(51, 101);
  trace.rank(1).icollective("MPI_Iallreduce", 0, 0, 1).wait(0, 51, {1}).compute(51, 101).barrier(101, 101);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("mpi_progress_wait", {{"main/MPI_Wait@1", 50}}));
  EXPECT_THAT(faults_of(result), ElementsAre(Found{no_progress, "compute", 50, 50}));
}

TEST(Gains, LeaveOneOfEachRunOfSmallMessages) {
  Lockstep run(2);
  run.trace.definitions.ticks_per_second = 1'000'000;
  for (int step = 0; step < 100; ++step) {
    run.add({{"compute", {100, 100}}}, "MPI_Allreduce", 5);
    for (int i = 0; i < 9; ++i) run.add({}, "MPI_Allreduce", 5);
  }
  EXPECT_THAT(faults_of(run.trace), ElementsAre(Found{small_messages, "MPI_Allreduce", 0.0045, 0.0045}));
}

TEST(Gains, OfAFileIncludeTheWorkThatFeedsIt) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 60).enter(60, "store").call("compress", 60, 99).call("MPI_File_write", 99, 100).leave(100);
  trace.rank(0).barrier(100, 100);
  trace.rank(1).compute(0, 60).barrier(60, 100);
  EXPECT_THAT(faults_of(trace), ElementsAre(Found{file_io, "MPI_File_write", 40, 40}));
}

TEST(Gains, OfFilesNeedAsMuchBesideAnotherFault) {
  const auto faults_with = [](Ticks writing) {
    Lockstep run(2);
    return faults_of(run.add({{"solve", {100 - writing, 20 - writing}}, {"MPI_File_write", {writing, writing}}}).trace);
  };
  EXPECT_THAT(faults_with(8), ElementsAre(FieldsAre(testing::_, "solve", 40, 40)));
  EXPECT_THAT(faults_with(12), ElementsAre(testing::_, Found{file_io, "MPI_File_write", 12, 52}));
}

TEST(Gains, OfFewerRegionsIncludeTheJitterOfTheirThreads) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  // Each region takes 10 to start and to end. Its threads work for 8 and 12, by turns.
  for (Ticks begin = 0, own = 8; begin < 88; begin += 22, own = 20 - own) {
    const auto work = [&](auto& thread, Ticks length) {
      thread.parallel(begin + 5, team)
          .compute(begin + 5, begin + 5 + length)
          .end_parallel(begin + 5 + length, begin + 17);
    };
    work(trace.rank(0).fork(begin), own);
    work(trace.thread(0, 1), 20 - own);
    trace.rank(0).join(begin + 22);
  }
  EXPECT_THAT(faults_of(trace), ElementsAre(FieldsAre(thread_overhead, testing::_, 48, 48)));
}

TEST(Gains, WithinATeamReachItsMaster) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).call("setup", 0, 50).fork(50).parallel(50, team).compute(50, 60).end_parallel(60, 90).join(90);
  trace.thread(0, 1).parallel(50, team).compute(50, 90).end_parallel(90, 90);
  EXPECT_THAT(faults_of(trace),
              ElementsAre(Found{serial_code, "setup", 25, 25}, FieldsAre(late_threads, testing::_, 15, 40)));
}

TEST(Gains, LeaveOutTheTimeBeforeAndAfterMpi) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 90).init(90, 100).compute(100, 150).barrier(150, 150).finalize(150, 151).compute(151, 300);
  trace.rank(1).compute(0, 10).init(10, 100).compute(100, 150).barrier(150, 150).finalize(150, 151);
  EXPECT_THAT(faults_of(trace), IsEmpty());
}

TEST(Gains, UnderAMillisecondAreNoFinding) {
  Lockstep run(2);
  run.trace.definitions.ticks_per_second = 1'000'000;
  EXPECT_THAT(faults_of(run.add({{"compute", {1900, 100}}}).trace), IsEmpty());
}

TEST(Gains, MatchSimulatedFixes) {
  using Kind = generator::Fault::Kind;
  const std::vector<std::pair<generator::Fault, FindingKind>> planted{
      {{.kind = Kind::slow_function, .ranks = {3}}, late_ranks},
      {{.kind = Kind::uneven_decomposition, .ranks = {5, 6}, .factor = 1.5}, uneven_decomposition},
      {{.kind = Kind::moving_load, .ranks = {0, 1}}, moving_load},
      {{.kind = Kind::slow_node, .ranks = {9}, .factor = 1.3}, slow_ranks},
      {{.kind = Kind::needless_barrier, .ranks = {0, 1, 2, 3, 4, 5, 6, 7}, .factor = 5}, needless_sync},
      {{.kind = Kind::late_threads}, late_threads},
      {{.kind = Kind::serial_code}, serial_code}};
  for (const auto& [fault, kind] : planted) {
    generator::Recipe recipe{.shape = "solver", .ranks = 16, .threads = fault.needs_threads() ? 2U : 1U, .noise = 0.03};
    recipe.faults = {fault};
    recipe.steps = 30;
    const TemporaryDirectory directory;
    generator::generate(recipe, directory.path());
    const double before = generator::run_time(recipe);
    recipe.faults[0].is_fixed = true;
    const auto is_near = testing::DoubleNear(before - generator::run_time(recipe), 0.02 * before);
    EXPECT_THAT(faults_of(Result(analyze_on_threads(directory.path(), {}, 3))),
                ElementsAre(FieldsAre(kind, testing::_, is_near, is_near)));
  }
}

}  // namespace
}  // namespace scout::test
