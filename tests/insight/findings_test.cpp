#include "insight/findings.hpp"

#include <gmock/gmock.h>

#include "generator/generator.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/text/formats.hpp"
#include "scout/cube_reader.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Assessed : Assessment {
  explicit Assessed(Result analysed)
      : Assessment(assess(analysed.dimensions(), analysed.analysis().values, analysed.summary())),
        result(std::move(analysed)) {}
  explicit Assessed(const TraceBuilder& trace, const Options& options = {}) : Assessed(analyze(trace, options)) {}
  explicit Assessed(const generator::Recipe& recipe) : Assessed(simulate(recipe)) {}

  static Result simulate(const generator::Recipe& recipe) {
    const TemporaryDirectory directory;
    generator::generate(recipe, directory.path());
    return Result(scout::analyze(directory.path(), {}, 1));
  }

  [[nodiscard]] std::string function(const PathAndRanks& place) const {
    return result.dimensions().region_of(place.path).name;
  }
  [[nodiscard]] std::string screen() const { return terminal_screen(result.dimensions(), result.summary(), *this); }

  Result result;
};

/// Rank 0 holds up rank 1, which holds up rank 2 in a collective.
void add_relay(TraceBuilder& trace) {
  const Part pair{.communicator = trace.definitions.communicator({1, 2})};
  trace.rank(0).call("assemble", 0, 40).send(40, 40, {.to = 1}).compute(40, 50);
  trace.rank(1).receive(0, 40, {.from = 0}).collective("MPI_Allreduce", 40, 40, pair).compute(40, 50);
  trace.rank(2).collective("MPI_Allreduce", 0, 40, pair).compute(40, 50);
}

TEST(Findings, NameTheWorkOfAChainWhoseCallerHasNoName) {
  const auto title_with = [](const std::string& caller) {
    TraceBuilder trace(2);
    trace.definitions.define_region({caller, OTF2_PARADIGM_SAMPLING});
    trace.rank(0).enter(0, caller).call("dgemm", 0, 10).send(10, 10, {.to = 1}).receive(10, 20, {.from = 1}).leave(20);
    trace.rank(1).enter(0, caller).receive(0, 10, {.from = 0}).call("dgemm", 10, 20).send(20, 20, {.to = 0}).leave(20);
    return Assessed(trace).findings.at(0).title;
  };
  EXPECT_EQ(title_with("[app+0x1a20]"), "The ranks run `dgemm` one after the other, and wait for their turn");
  EXPECT_THAT(title_with("factorise"), testing::EndsWith("wait for their turn in `MPI_Recv` in `factorise`"));
}

TEST(Findings, FollowACauseThroughAChainOfWaits) {
  TraceBuilder trace(3);
  add_relay(trace);
  const Assessed run(trace);
  ASSERT_EQ(run.findings.size(), 1);
  const Finding& finding = run.findings[0];
  EXPECT_EQ(finding.title, "`assemble` on rank 0 keeps the other ranks waiting");
  EXPECT_DOUBLE_EQ(finding.seconds, 80);
  EXPECT_DOUBLE_EQ(finding.share, 80.0 / 150);
  EXPECT_DOUBLE_EQ(finding.indirect_seconds, 40);
  EXPECT_EQ(finding.symptoms.size(), 2);
  ASSERT_EQ(finding.chain.size(), 2);
  EXPECT_EQ(run.function(finding.chain[0].place), "MPI_Recv");
  EXPECT_THAT(finding.chain[1].place.ranks, ElementsAre(FieldsAre(2, 2)));
  EXPECT_THAT(run.screen(), HasSubstr("   Shows:  late sender in main/MPI_Recv on rank 1\n"
                                      "    then   wait at N x N in main/MPI_Allreduce on rank 2\n"));
  EXPECT_THAT(run.screen(), HasSubstr("Time         53% waiting in MPI, 47% computation\n"));
}

TEST(Findings, NeedNoRootCauses) {
  TraceBuilder trace(3);
  add_relay(trace);
  const Assessed run(trace, {.root_causes = false});
  EXPECT_FALSE(run.has_causes);
  EXPECT_EQ(run.findings.at(0).title, "`assemble` on rank 0 keeps the other ranks waiting");
}

TEST(Findings, GoByLossesInAReportWithoutAReplay) {
  TraceBuilder trace(3);
  add_relay(trace);
  const auto findings_of = [&](const Options& options) {
    const Result result = analyze(trace, options);
    return assess(result.dimensions(), result.analysis().values, {}).findings;
  };
  EXPECT_EQ(findings_of({}).at(0).title, "`assemble` on rank 0 keeps the other ranks waiting");
  EXPECT_FALSE(findings_of({}).at(0).gain);
  EXPECT_EQ(findings_of({.root_causes = false}).at(0).title, "`assemble` on rank 0 takes longer than elsewhere");
  EXPECT_EQ(findings_of({.root_causes = false}).at(1).kind, FindingKind::waiting);
}

TEST(Findings, ShowThatTheyHideEachOther) {
  TraceBuilder trace(10);
  for (std::uint32_t rank = 0; rank < 10; ++rank) {
    const Ticks middle = rank == 0 ? 100 : 0;
    const Ticks end = middle + (rank == 1 ? 80 : 0);
    trace.rank(rank).call("first", 0, middle).call("second", middle, end).barrier(end, 100);
  }
  EXPECT_THAT(Assessed(trace).screen(),
              HasSubstr("1. `first` on rank 0 keeps the other ranks waiting\n"
                        "   Gain:   10% of the run time (10.0 s) alone, and 82% with the next, if all ranks"));
}

TEST(Findings, NameTheProgramsFunctionAndNotItsWrapperOfMpi) {
  TraceBuilder trace(2);
  for (const std::uint32_t rank : {0, 1}) {
    Timeline& timeline = trace.rank(rank).compute(0, 50);
    timeline.enter(50, "transpose").enter(50, "exchange").collective("MPI_Alltoall", 50, 99).leave(99).leave(99);
    timeline.enter(99, "report").enter(99, "exchange").collective("MPI_Alltoall", 99, 100).leave(100).leave(100);
  }
  EXPECT_THAT(Assessed(trace).findings.at(0).title, HasSubstr("`MPI_Alltoall` in `transpose`"));
}

TEST(Findings, SurviveInTheReport) {
  const TemporaryDirectory directory;
  const std::string screen = write_results(data_directory / "example", {}, {.directory = directory.path()}, 2).findings;
  const Report report = read_cube(directory.path() / "scout.cubex");
  const Summary summary = stored_summary(report.dimensions);
  EXPECT_EQ(terminal_screen(report.dimensions, summary, assess(report.dimensions, report.values, summary)), screen);
  EXPECT_THAT(screen, HasSubstr("Gain:"));
}

TEST(Findings, NameAllRanksThatAreEquallySlow) {
  TraceBuilder trace(6);
  for (std::uint32_t rank = 0; rank < 6; ++rank) {
    const Ticks end = rank < 2 || rank == 4 ? 30 : 10;
    trace.rank(rank).compute(0, end).barrier(end, 30);
  }
  const Finding finding = Assessed(trace).findings.at(0);
  EXPECT_THAT(finding.cause.ranks, ElementsAre(FieldsAre(0, 1), FieldsAre(4, 4)));
  EXPECT_EQ(finding.detail, "It takes 30.0 s there, and 10.0 s on the other ranks on average.");
}

TEST(Findings, TellSerialCodeFromUnevenThreads) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).call("setup", 0, 50).fork(50).parallel(50, team).compute(50, 60).end_parallel(60, 90).join(90);
  trace.thread(0, 1).parallel(50, team).compute(50, 90).end_parallel(90, 90);
  const Assessed run(trace);
  ASSERT_EQ(run.findings.size(), 2);
  EXPECT_EQ(run.findings[0].title, "`setup` on rank 0 runs on one thread while the others idle");
  EXPECT_DOUBLE_EQ(run.findings[0].seconds, 50);
  EXPECT_EQ(run.findings[1].kind, FindingKind::late_threads);
  EXPECT_DOUBLE_EQ(run.findings[1].seconds, 30);
  EXPECT_DOUBLE_EQ(run.allocation, 180);
}

TEST(Findings, ShowALateSenderThatAShortHiddenWaitProlongs) {
  TraceBuilder trace(2);
  trace.rank(0).call("factorise", 0, 100).isend(100, 100, 1, {.to = 1}).compute(100, 102).wait(102, 103, {1});
  trace.rank(1).receive(0, 103, {.from = 0});
  const Assessed run(trace);
  ASSERT_TRUE(run.result.has("mpi_progress_wait", {{"main/MPI_Recv@1", 2}}));
  EXPECT_EQ(run.findings.at(0).symptoms.at(0).metric, Metric::mpi_latesender);
  EXPECT_THAT(run.findings[0].advice, HasSubstr("To avoid it would gain up to 102 s."));
}

TEST(Findings, CountAllTheWorkOfALateThread) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).fork(0).parallel(0, team).end_parallel(0, 100).join(100);
  trace.thread(0, 1).parallel(0, team).call("mesh", 0, 40).call("sort", 40, 70).call("smooth", 70, 100);
  trace.thread(0, 1).end_parallel(100, 100);
  const Assessed run(trace);
  EXPECT_EQ(run.function(run.findings.at(0).cause), "mesh");
  EXPECT_DOUBLE_EQ(run.findings[0].seconds, 100);
  EXPECT_THAT(run.findings[0].detail, HasSubstr("With the work that goes with it, it takes 100 s there"));
}

TEST(Findings, CountTheFileCallsThatTookNoTime) {
  TraceBuilder trace(1);
  for (const char* name : {"read @mesh", "write @log"})
    trace.definitions.define_region({name, OTF2_PARADIGM_NONE, OTF2_REGION_ROLE_FILE_IO, "SYSTEM"});
  trace.rank(0).compute(0, 50).call("read @mesh", 50, 100).call("write @log", 100, 100);
  const Assessed run(trace);
  EXPECT_THAT(run.findings.at(0).paths, testing::SizeIs(2));
}

TEST(Findings, IncludeSlowTransfersAndFileAccess) {
  TraceBuilder trace(2);
  for (const std::uint32_t rank : {0, 1}) {
    trace.rank(rank).compute(0, 50).collective("MPI_Alltoall", 50, 80).call("MPI_File_write", 80, 100);
  }
  const Assessed run(trace);
  ASSERT_EQ(run.findings.size(), 2);
  EXPECT_EQ(run.findings[0].title, "`MPI_Alltoall` in `main` is slow, though it moves little data");
  EXPECT_EQ(run.findings[1].kind, FindingKind::file_io);
}

TEST(Findings, BlameAssembleInTheExample) {
  const Assessed run{Result(scout::analyze(data_directory / "example"))};
  EXPECT_THAT(run.findings.at(0).title, HasSubstr("`assemble` on rank 0 keeps"));
  EXPECT_THAT(run.findings.at(0).source, testing::EndsWith("patterns.c:21"));
}

TEST(Findings, NameAPlantedCauseFirst) {
  const std::vector<std::tuple<std::string, std::string, double>> causes{
      {"halo", "compute", 1.3},       {"halo", "update", 3},       {"ring", "compute", 1.5},
      {"ping-pong", "compute", 10},   {"wavefront", "compute", 2}, {"collectives", "compute", 1.5},
      {"rare-partners", "update", 2}, {"calls", "compute", 3},     {"hybrid", "assemble", 2},
      {"random", "assemble", 5},      {"recursion", "compute", 4}, {"master-worker", "compute", 20}};
  for (std::uint32_t seed = 1; seed <= 24; ++seed) {
    const auto& [shape, function, factor] = causes[seed % causes.size()];
    const std::uint32_t ranks = seed <= causes.size() ? 4 : 8;
    const std::uint32_t rank = shape == "master-worker" ? 0 : seed % ranks;
    const Assessed run(
        {.shape = shape, .ranks = ranks, .events = 40'000, .seed = seed, .cause = {{function, rank, factor}}});
    SCOPED_TRACE(shape + "\n" + run.screen());
    ASSERT_THAT(run.findings, Not(IsEmpty()));
    EXPECT_EQ(run.function(run.findings[0].cause), function);
    EXPECT_THAT(run.findings[0].cause.ranks, ElementsAre(FieldsAre(rank, rank)));
  }
}

TEST(Findings, RaiseNoAlarmOnBalancedPrograms) {
  for (std::uint32_t seed = 1; seed <= 12; ++seed) {
    const char* shape = std::array{"halo", "calls", "rare-partners"}[seed % 3];
    const Assessed run({.shape = shape, .ranks = 2 + seed, .events = 20'000, .seed = seed, .noise = 0.01 * seed});
    EXPECT_THAT(run.findings, IsEmpty()) << shape << "\n" << run.screen();
    EXPECT_THAT(run.verdict, HasSubstr("is healthy"));
  }
}

TEST(Warnings, OfferAFilterForTinyFunctionsOffThePathsToMpi) {
  TraceBuilder trace(1);
  trace.definitions.ticks_per_second = 10'000'000;
  for (Ticks time = 0; time < 100'000; time += 10) {
    trace.rank(0).call("operator []", time, time + 2).enter(time + 2, "poll").call("MPI_Iprobe", time + 2, time + 3);
    trace.rank(0).leave(time + 3);
  }
  const Assessed run(trace);
  ASSERT_EQ(run.warnings.size(), 1);
  EXPECT_THAT(run.warnings[0].text, HasSubstr("`operator []` ran 10,000 times"));
  EXPECT_EQ(run.warnings[0].filter,
            "SCOREP_REGION_NAMES_BEGIN EXCLUDE MANGLED\n  operator\\ \\[\\]\nSCOREP_REGION_NAMES_END\n");
}

TEST(Warnings, TellOfBufferFlushes) {
  TraceBuilder trace(1);
  trace.rank(0).compute(0, 10).record(OTF2_EvtWriter_BufferFlush, 11, 15).compute(20, 30);
  EXPECT_THAT(Assessed(trace).screen(), HasSubstr("paused 1 time to write its buffers, for 4.00 s"));
}

TEST(Efficiency, SplitsCommunicationIntoSerialisationAndTransfer) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 40).send(40, 50, {.to = 1}).receive(50, 100, {.from = 1});
  trace.rank(1).receive(0, 50, {.from = 0}).compute(50, 90).send(90, 100, {.to = 0});
  const Efficiency efficiency = Assessed(trace).efficiency.value_or(Efficiency());
  EXPECT_THAT(efficiency.overall, FieldsAre(0.4, 1, 0.4));
  EXPECT_EQ(efficiency.serialisation, 0.5);
  EXPECT_EQ(efficiency.transfer, 0.8);
  EXPECT_FALSE(efficiency.is_estimate);
}

TEST(Efficiency, IsEstimatedFromAReportAlone) {
  TraceBuilder trace(2);
  trace.rank(0).init(0, 100).compute(100, 140).barrier(140, 150).finalize(150, 160);
  trace.rank(1).init(0, 100).compute(100, 120).barrier(120, 150).finalize(150, 160);
  const Result result = analyze(trace);
  const Efficiency efficiency =
      assess(result.dimensions(), result.analysis().values, {}).efficiency.value_or(Efficiency());
  EXPECT_THAT(efficiency.overall, FieldsAre(0.6, 0.75, 0.8));
  EXPECT_TRUE(efficiency.is_estimate);
  EXPECT_FALSE(efficiency.transfer);
}

TEST(Findings, NeverCallALowEfficiencyHealthy) {
  TraceBuilder trace(2);
  for (std::uint32_t rank = 0; rank < 2; ++rank) {
    trace.rank(rank).compute(0, 1000).init(1000, 1010).compute(1010, 1011).barrier(1011, 1030).finalize(1030, 1031);
  }
  const Assessed run(trace);
  EXPECT_THAT(run.verdict, AllOf(HasSubstr("parallel efficiency of only 0.05"), Not(HasSubstr("healthy"))));
  ASSERT_EQ(run.findings.size(), 1);
  EXPECT_EQ(run.function(run.findings[0].cause), "MPI_Barrier");
}

/// Knows only the times and visits of a trace.
Assessment assess_as_profile(const TraceBuilder& trace) {
  const Result result = analyze(trace);
  Dimensions dimensions = result.dimensions();
  for (MetricDefinition& metric : dimensions.metrics) {
    if (metric.name != "time" && metric.name != "visits") metric.name.insert(0, "other_");
  }
  return assess(dimensions, result.analysis().values, {});
}

TEST(Profile, ShowsTheLossOfRanksThatWaitInFinalize) {
  TraceBuilder trace(4);
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    const Ticks done = rank == 3 ? 99 : 19;
    trace.rank(rank).init(0, 1).compute(1, done).finalize(done, 100);
  }
  const Assessment profile = assess_as_profile(trace);
  ASSERT_EQ(profile.findings.size(), 1);
  EXPECT_EQ(profile.findings[0].kind, FindingKind::imbalance);
  EXPECT_EQ(profile.findings[0].seconds, 240);
  EXPECT_THAT(profile.time, testing::Contains(FieldsAre("mpi_startup", testing::_, 8)));
}

TEST(Profile, CountsPosixCallsBelowMpiAsFileIo) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 10).enter(10, "MPI_File_write").call("fcntl", 10, 49).leave(50);
  trace.rank(1).compute(0, 10).barrier(10, 50);
  const Assessment profile = assess_as_profile(trace);
  EXPECT_THAT(profile.time, testing::Contains(FieldsAre("mpi_file_io", testing::_, 40)));
  EXPECT_THAT(profile.findings, testing::Each(testing::Field(&Finding::kind, testing::Ne(FindingKind::imbalance))));
}

TEST(Profile, WarnsOfATinyFunctionThatCallsItself) {
  TraceBuilder trace(1);
  trace.definitions.ticks_per_second = 10'000'000;
  constexpr Ticks depth = 100;
  for (Ticks time = 0; time < 200 * depth;) {
    for (Ticks call = 0; call < depth; ++call) trace.rank(0).enter(time++, "descend");
    for (Ticks call = 0; call < depth; ++call) trace.rank(0).leave(time++);
  }
  const Assessment profile = assess_as_profile(trace);
  ASSERT_EQ(profile.warnings.size(), 1);
  EXPECT_THAT(profile.warnings[0].text, HasSubstr("`descend` ran 10,000 times"));
}

TEST(Screen, ShowsTheNameOfAFunctionHoweverItIsSpelled) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"std::map<unsigned long, std::vector<double> > const& mesh::Halo::neighbours_by_level(int) const",
       "Halo::neighbours_by_level"},
      {"Foam::tmp<Foam::GeometricField<double, Foam::fvPatchField, Foam::volMesh> > Foam::operator*<double>(double)",
       "Foam::operator*"},
      {"unsigned long hash(char const*)", "hash"},
      {"decltype (({parm#1}->size)()) a::b::length<T>(T)", "b::length"},
      {"void (*a::handler<int>(int))(b::c)", "a::handler"},
      {"double solve(T) [with T = la::Matrix]", "solve"},
      {"my_operator()", "my_operator"},
      {"a::B::operator new(unsigned long)", "B::operator new"},
      {"_ZN9LAMMPS_NS6Verlet3runEi", "Verlet::run"},
      {"_ZN4heat6solver4step17h0123456789abcdefE.llvm.42", "solver::step"},
      {"heat::step::h0123456789abcdef", "heat::step"},
      {"_ZN55_$LT$heat..Grid$LT$T$GT$$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE", "Grid::drop"},
      {"Kokkos::View::initialization [u] via memset", "Kokkos::View::initialization [u] via memset"},
      {"phase 1 (setup)", "phase 1 (setup)"},
      {"_Zebra", "_Zebra"}};
  for (const auto& [name, shown] : names) EXPECT_EQ(format_path(std::span(&name, 1)), shown);
}

TEST(Screen, ShortensPathsButKeepsThemApart) {
  TraceBuilder trace(2);
  for (Ticks time = 0; const char* solver : {"void Foam::la::GAMG::cycle<std::pair<a, b> >(int) const", "smooth"}) {
    trace.rank(0).compute(time, time + 9).send(time + 9, time + 9, {.to = 1});
    trace.rank(1)
        .enter(time, solver)
        .enter(time, "Foam::lduMatrix::updateInterfaces")
        .enter(time, "Foam::UPstream::wait");
    trace.rank(1).receive(time, time + 9, {.from = 0}).leave(time + 9).leave(time + 9).leave(time + 9);
    time += 9;
  }
  EXPECT_THAT(Assessed(trace).screen(), AllOf(HasSubstr(" GAMG::cycle/.../UPstream::wait/MPI_Recv on rank 1"),
                                              HasSubstr(" smooth/.../UPstream::wait/MPI_Recv on rank 1")));
}

TEST(Screen, SaysWhatLimitsTheResult) {
  TraceBuilder trace(2);
  trace.rank(0).compute(0, 99).send(99, 100, {.to = 1});
  trace.rank(1).compute(0, 100);
  const Result result = analyze(trace);
  Summary summary = result.summary();
  summary.damaged_files = {"traces/1.evt"};
  summary.correction = {.violations = 1200, .largest_violation = 2e-3, .largest_shift = 3e-3};
  const std::string screen =
      terminal_screen(result.dimensions(), summary, assess(result.dimensions(), result.analysis().values, summary));
  EXPECT_THAT(screen, HasSubstr("PARTIAL, because of damage to traces/1.evt."));
  EXPECT_THAT(screen, Not(HasSubstr("healthy")));
  EXPECT_THAT(screen, HasSubstr("1,200 clock violations of up to 2.00 ms. Times were corrected by up to 3.00 ms"));
  EXPECT_THAT(screen, HasSubstr("unmatched sends: 1 (first: rank 0"));
}

}  // namespace
}  // namespace scout::test
