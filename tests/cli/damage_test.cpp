// Damaged, foreign and hostile traces: each gets an answer or a reason.
#include <cstdlib>

#include "generator/generator.hpp"
#include "generator/random.hpp"
#include "model/limits.hpp"
#include "support/experiment.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;

class Damage : public ExperimentTest {
 protected:
  /// Expects a partial result that names the file, and in which no wait is longer than in the whole one.
  Result expect_partial(const fs::path& trace, const std::string& file, const Result& whole, unsigned processes = 0) {
    const Outcome outcome = run_scout({"--output", output, trace}, {.processes = processes});
    EXPECT_TRUE(ended_with(outcome, 4));
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(file));
    EXPECT_FALSE(exists(output / "scout.cubex"));
    Result partial = report(output / "scout.partial.cubex");
    EXPECT_THAT(partial.dimensions().attributes.at("scout.partial"), HasSubstr(file));
    for (const Pattern& kind : traced_patterns()) {
      if (!kind.has_metric()) continue;
      Table limits = whole.table(describe(kind.metric.id).name);
      for (const auto& [cell, wait] : partial.table(describe(kind.metric.id).name))
        EXPECT_LE(wait, limits[cell]) << cell;
    }
    return partial;
  }

  static Launch capped(unsigned processes = 0) {
    return {.processes = processes,
            .ulimit = can_limit_memory ? "-d 2000000" : "",
            .seconds = can_limit_memory ? 10. : 60.};
  }
};

TEST_F(Damage, AMissingOrEmptyEventFileGivesAPartialResult) {
  const Result whole(scout::analyze(experiment));
  write_text(experiment / "traces/2.evt", "");
  EXPECT_GT(expect_partial(experiment, "2.evt", whole).total("mpi_latesender"), 0);
  fs::remove(experiment / "traces/2.evt");
  expect_partial(experiment, "2.evt", whole, 3);
}

TEST_F(Damage, ACutEventFileCountsUpToTheCut) {
  const fs::path trace = directory / "ping-pong";
  generator::generate({.shape = "ping-pong", .events = 500'000}, trace);
  const Result whole(scout::analyze(trace));
  const std::uintmax_t size = file_size(trace / "traces/1.evt");
  constexpr std::uintmax_t chunk = 1 << 20;
  ASSERT_GT(size, 2 * chunk);

  for (const std::uintmax_t cut : {size - 3, 2 * chunk + 5, 2 * chunk, chunk + 70'001, chunk / 2, std::uintmax_t{7}}) {
    SCOPED_TRACE(cut);
    fs::resize_file(trace / "traces/1.evt", cut);
    const Result partial = expect_partial(trace, "1.evt", whole);
    const auto share = [&](const char* metric) {
      return partial.value(metric, "main/MPI_Recv", Rank{1}) / whole.value(metric, "main/MPI_Recv", Rank{1});
    };
    EXPECT_NEAR(share("visits"), static_cast<double>(cut) / static_cast<double>(size), 0.01);
  }
}

TEST_F(Damage, AWholeResultReplacesAPartialOne) {
  fs::rename(experiment / "traces/0.evt", directory / "0.evt");
  ASSERT_TRUE(ended_with(run_scout({experiment}), 4));
  fs::rename(directory / "0.evt", experiment / "traces/0.evt");
  ASSERT_TRUE(ended_with(run_scout({experiment}), 0));
  EXPECT_FALSE(exists(experiment / "scout.partial.cubex"));
}

TEST_F(Damage, APartialResultDoesNotCostTheEarlierWholeOne) {
  ASSERT_TRUE(ended_with(run_scout({experiment}), 0));
  const std::string whole = read_text(experiment / "scout.cubex");
  fs::remove(experiment / "traces/0.evt");
  for (int attempt = 0; attempt < 2; ++attempt) ASSERT_TRUE(ended_with(run_scout({experiment}), 4));
  EXPECT_TRUE(read_text(experiment / "scout.previous/scout.cubex") == whole);
}

TEST_F(Damage, LocalDefinitionsAreOptional) {
  TraceBuilder trace(1);
  trace.rank(0).compute(0, 5);
  fs::remove(trace.write(directory / "plain") / "traces/0.def");
  EXPECT_TRUE(ended_with(run_scout({directory / "plain"}), 0));
}

TEST_F(Damage, ToTheAnchorOrTheDefinitionsIsAnError) {
  for (const std::string name : {"traces.def", "traces.otf2"}) {
    fs::resize_file(experiment / name, file_size(experiment / name) / 8);
    EXPECT_TRUE(ended_with(run_scout({experiment / "traces.otf2"}), 3, name));
    write_text(experiment / name, "");
    EXPECT_TRUE(ended_with(run_scout({experiment / "traces.otf2"}), 3, name));
    fs::remove(experiment / name);
    EXPECT_TRUE(ended_with(run_scout({experiment / "traces.otf2"}), 3, name));
  }
}

TEST_F(Damage, OtherFormatsAreNamed) {
  constexpr std::size_t substrate = 0x1c;
  std::string anchor = read_text(experiment / "traces.otf2");
  anchor[substrate] = OTF2_SUBSTRATE_SION;
  write_text(experiment / "traces.otf2", anchor);
  const auto refusal = [](const fs::path& path) {
    const Outcome outcome = run_scout({path});
    EXPECT_TRUE(ended_with(outcome, 3));
    return outcome.err;
  };
  EXPECT_THAT(refusal(experiment), HasSubstr("SIONlib"));

  for (const auto& [file, format] : {std::pair{"epik.esd", "EPILOG"}, std::pair{"run.otf", "OTF "}}) {
    const TemporaryDirectory old;
    write_text(old / file, "old");
    EXPECT_THAT(refusal(old.path()), HasSubstr(format));
    EXPECT_THAT(refusal(old / file), HasSubstr(format));
  }
}

TEST_F(Damage, NamesStayText) {
  const std::vector<std::string> names{"</name>&amp;]]><script>\"'", "bell\a \x1b[2J\r\n",
                                       "\xff\xc0\xaf \xed\xa0\x80 \xef\xbf\xbf", "größe<T>", "{} %s%n"};
  TraceBuilder trace(2);
  for (const std::string& name : names) trace.rank(0).enter(0, name);
  trace.rank(0).send(30, 31, {.to = 1}).without_main();
  trace.rank(1)
      .reading(0, trace.definitions.counter(names[0] + names[1]), 1)
      .enter(0, names[1])
      .receive(1, 32, {.from = 0})
      .leave(32);

  const Outcome outcome = run_scout({trace.write(output)});

  ASSERT_TRUE(ended_with(outcome, 0));
  EXPECT_THAT(outcome.out + outcome.err,
              Not(AnyOf(HasSubstr("\x1b"), HasSubstr("\a"), HasSubstr("\r"), HasSubstr("\xff"))));
  const std::vector<std::string> read_back = report(output / "scout.cubex").dimensions().names_of(PathId{4});
  EXPECT_THAT(read_back, testing::ElementsAre(names[0], R"(bell\x07 \x1b[2J\x0d\x0a)",
                                              R"(\xff\xc0\xaf \xed\xa0\x80 \xef\xbf\xbf)", names[3], names[4]));
}

TEST_F(Damage, HugeClaimsCostLittle) {
  TraceBuilder trace(2);
  Definitions& definitions = trace.definitions;
  constexpr std::uint32_t huge = 0xffff'fff0;
  definitions.define(OTF2_GlobalDefWriter_WriteString, huge, "far");
  definitions.define(OTF2_GlobalDefWriter_WriteRegion, huge, huge, huge, huge, 0, 0, 0, huge, huge, huge);
  definitions.define(OTF2_GlobalDefWriter_WriteComm, huge, huge, definitions.group({huge, 0}), huge, 0);
  definitions.define(OTF2_GlobalDefWriter_WriteCallpath, huge, huge, huge);
  definitions.define(OTF2_GlobalDefWriter_WriteCallingContext, huge, huge, huge, huge);
  definitions.define(OTF2_GlobalDefWriter_WriteSystemTreeNode, huge, huge, huge, huge);
  definitions.define(OTF2_GlobalDefWriter_WriteLocationGroup, huge, huge, OTF2_LOCATION_GROUP_TYPE_PROCESS, huge, huge);
  definitions.define(OTF2_GlobalDefWriter_WriteLocation, 1ULL << 62, huge, OTF2_LOCATION_TYPE_CPU_THREAD, 1ULL << 62,
                     huge);
  trace.rank(0).record(OTF2_EvtWriter_CallingContextSample, 1, huge, huge, huge).barrier(2, 3, {.communicator = huge});
  trace.rank(0)
      .isend(4, 5, 1ULL << 62, {.to = huge, .tag = huge, .bytes = 1ULL << 62})
      .collective("MPI_Bcast", 6, 7, {.root = huge});
  trace.rank(1).collective("MPI_Bcast", 6, 7, {.root = huge}).acquire("omp_set_lock", 8, 1LL << 62, huge, huge);

  const Launch small{.ulimit = can_limit_memory ? "-d 200000" : ""};
  EXPECT_TRUE(ended_with(run_scout({"--threads", "2", trace.write(output)}, small), 4));
}

TEST_F(Damage, PastALimitIsRefused) {
  const auto refusal = [&](const std::function<void(Definitions&, generator::Stream&)>& write) {
    const TemporaryDirectory trace;
    Definitions definitions(1);
    generator::Archive archive(trace.path(), definitions, 4 << 20);
    generator::Stream stream = archive.open(0);
    write(definitions, stream);
    archive.close(stream);
    archive.finish();
    return run_scout({trace.path()}, capped());
  };
  const auto recurse = [](Definitions& definitions, generator::Stream& stream) {
    const OTF2_RegionRef region = definitions.region("descend");
    for (OTF2_TimeStamp depth = 0; depth <= limits::call_depth.most; ++depth)
      stream.write(OTF2_EvtWriter_Enter, depth, region);
  };
  const auto ramble = [](Definitions& definitions, generator::Stream&) {
    definitions.region(std::string(limits::name_length.most + 1, 'x'));
  };
  const auto count = [](Definitions& definitions, generator::Stream&) {
    for (std::uint64_t i = 0; i <= limits::counters.most; ++i) definitions.counter(std::to_string(i));
  };
  EXPECT_TRUE(ended_with(refusal(recurse), 3, limits::call_depth.what));
  EXPECT_TRUE(ended_with(refusal(ramble), 3, limits::name_length.what));
  EXPECT_TRUE(ended_with(refusal(count), 3, limits::counters.what));
}

TEST_F(Damage, ARecursionOf100000CallsIsNone) {
  generator::generate({.shape = "recursion", .events = 216'000}, output);
  const Launch launch{.ulimit = can_limit_memory ? "-s 1024 -d 2000000" : ""};
  ASSERT_TRUE(ended_with(run_scout({"--threads", "2", output}, launch), 0));
  const Result result = report(output / "scout.cubex");
  EXPECT_GT(result.dimensions().tree.size(), 100'000);
  EXPECT_GT(result.total("delay_latesender"), 0);
}

/// Cuts, garbles, removes or swaps files of a trace.
void damage_at_random(const fs::path& trace, generator::Random& random) {
  std::vector<fs::path> files{trace / "traces.otf2", trace / "traces.def", trace / "traces.def"};
  for (const std::string& name : list_directory(trace / "traces")) files.push_back(trace / "traces" / name);
  const fs::path file = random.pick(files);
  std::string bytes = read_text(file);
  switch (random.below(8)) {
    case 0: fs::remove(file); return;
    case 1: bytes.resize(random.below(bytes.size())); break;
    case 2: {
      const fs::path other = random.pick(files);
      write_text(other, std::exchange(bytes, read_text(other)));
      break;
    }
    default:
      for (std::uint32_t count = 1U << random.below(5); count > 0; --count) {
        bytes[random.below(bytes.size())] = static_cast<char>(random.one_in(4) ? 0xff : random.below(256));
      }
  }
  write_text(file, bytes);
}

unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

// For a longer campaign, set SCOUT_DAMAGE_FIRST, SCOUT_DAMAGE_COUNT and SCOUT_DAMAGE_PROCESSES.
TEST_F(Damage, OfAnyKindEndsWithADocumentedStatus) {
  const std::vector<std::string> traces{"example", "cartesian", "omp-tasks", "rma-pscw", "rusage-metrics"};
  const unsigned first = setting("SCOUT_DAMAGE_FIRST", 0);
  for (unsigned seed = first; seed < first + setting("SCOUT_DAMAGE_COUNT", 60); ++seed) {
    const TemporaryDirectory trace;
    generator::Random random(seed);
    if (random.one_in(3)) {
      generator::generate({.ranks = 3,
                           .threads = 1 + seed % 2,
                           .events = 1000,
                           .seed = seed,
                           .clock_offsets = true,
                           .id_mappings = true},
                          trace.path());
    } else {
      copy_data(random.pick(traces), trace.path());
    }
    damage_at_random(trace.path(), random);

    const Outcome outcome =
        run_scout({trace.path()}, capped(setting("SCOUT_DAMAGE_PROCESSES", seed % 25 == 0 ? 2 : 0)));

    EXPECT_THAT(outcome.status, AnyOf(0, 3, 4)) << "seed " << seed << ": " << outcome;
    EXPECT_EQ(exists(trace / "scout.cubex"), outcome.status == 0) << "seed " << seed;
    EXPECT_EQ(exists(trace / "scout.partial.cubex"), outcome.status == 4) << "seed " << seed;
    if (outcome.status == 0 || outcome.status == 4) {
      EXPECT_NO_THROW(read_cube(trace / (outcome.status == 0 ? "scout.cubex" : "scout.partial.cubex")))
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace scout::test
