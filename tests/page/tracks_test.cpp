// The single calls of the timeline. A tick is a second.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "generator/generator.hpp"
#include "insight/accounting.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::FieldsAre;

std::vector<Track> tracks_of(const Views& views) {
  std::vector<Track> tracks;
  for (const PackedTracks& part : views.tracks)
    part.for_each([&](Track& track) { tracks.push_back(std::move(track)); });
  return tracks;
}

auto copy_of(const auto& table) { return std::vector(table.begin(), table.end()); }

/// Such as "MPI_Recv 8-48"; a gap is "(compute 7/10) 0-8".
std::vector<std::string> bars_of(const Result& result, const Track& track) {
  std::vector<std::string> bars;
  for (std::size_t i = 0; i < track.bars.size(); ++i) {
    const Track::Bar& bar = track.bars[i];
    const std::string name = bar.path.valid() ? result.dimensions().region_of(bar.path).name : "";
    bars.push_back(fmt::format("{} {}-{}", bar.is_gap ? fmt::format("({} {}/10)", name, bar.share) : name,
                               track.begin_of(i), bar.end));
  }
  return bars;
}

/// All of a track but its bars' names.
std::string text_of(const Track& track) {
  std::string text = fmt::format("{} {} {}:", track.location.index(), track.rank.index(), track.begin);
  const auto add = [&](auto... fields) { ((text += fmt::format(" {}", static_cast<std::int64_t>(fields))), ...); };
  for (const auto& bar : track.bars) add(bar.end, bar.path, bar.state, bar.is_gap, bar.share, bar.mpi_share);
  for (const auto& wait : track.waits) add(wait.bar, wait.kind, wait.continues, wait.cause, wait.ticks);
  for (const auto& send : track.sends) add(send.bar, send.position, send.receiver, send.tag, send.size);
  for (const auto& receive : track.receives) add(receive.bar, receive.send.key());
  for (const auto& part : track.critical) add(part.begin, part.end);
  return text;
}

TEST(Tracks, ShowALateSender) {
  TraceBuilder trace(2);
  trace.rank(0).call("setup", 0, 10).compute(10, 40).send(40, 44, {.to = 1, .tag = 7, .bytes = 100});
  trace.rank(1).compute(0, 8).receive(8, 48, {.from = 0, .tag = 7, .bytes = 100}).compute(48, 64);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.analysis().views.is_whole);
  const std::vector<Track> tracks = tracks_of(result.analysis().views);
  ASSERT_EQ(tracks.size(), 2);
  EXPECT_THAT(bars_of(result, tracks[0]), ElementsAre("setup 0-10", "compute 10-40", "MPI_Send 40-44"));
  EXPECT_THAT(copy_of(tracks[0].sends), ElementsAre(FieldsAre(2U, 0U, 1U, 7U, 100)));
  EXPECT_THAT(copy_of(tracks[0].critical), ElementsAre(FieldsAre(0, 40)));
  EXPECT_THAT(bars_of(result, tracks[1]), ElementsAre("compute 0-8", "MPI_Recv 8-48", "compute 48-64"));
  EXPECT_THAT(copy_of(tracks[1].waits), ElementsAre(FieldsAre(1U, WaitKind::late_sender, false, 0U, 32)));
  EXPECT_THAT(copy_of(tracks[1].receives), ElementsAre(FieldsAre(1U, FieldsAre(0U, 0U))));
  EXPECT_THAT(copy_of(tracks[1].critical), ElementsAre(FieldsAre(40, 64)));
}

TEST(Tracks, HoldCallsWithoutRecordsAndNameTheGapsOfShortFunctions) {
  constexpr Ticks end = 10'000'000;
  TraceBuilder trace(1);
  trace.rank(0).barrier(0, 4).compute(4, 20).call("small", 20, 24).call("MPI_File_write", 24, 30).barrier(30, end);
  const Result result = analyze(trace);
  EXPECT_THAT(bars_of(result, tracks_of(result.analysis().views)[0]),
              ElementsAre("MPI_Barrier 0-4", "(compute 8/10) 4-24", "MPI_File_write 24-30", "MPI_Barrier 30-10000000"));
}

TEST(Tracks, GiveEachMessageToItsOwnCallWhereCallsTakeNoTime) {
  TraceBuilder trace(3);
  trace.rank(0).compute(0, 5).send(5, 5, {.to = 1}).call("MPI_Comm_rank", 5, 5).send(5, 5, {.to = 2}).compute(5, 9);
  trace.rank(1).receive(0, 6, {.from = 0});
  trace.rank(2).receive(0, 6, {.from = 0});
  const Result result = analyze(trace);
  const Track sender = std::move(tracks_of(result.analysis().views)[0]);
  const std::vector<std::string> bars = bars_of(result, sender);
  EXPECT_THAT(bars, testing::Contains("MPI_Comm_rank 5-5"));
  ASSERT_EQ(sender.sends.size(), 2);
  EXPECT_LT(sender.sends[0].bar, sender.sends[1].bar);
  for (const Track::Send& send : sender.sends) EXPECT_EQ(bars[send.bar], "MPI_Send 5-5");
}

TEST(Tracks, ComeBackFromTheirPackedForm) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
  const auto any = [&](int bits) { return static_cast<std::uint32_t>(random() >> (63 - random() % bits)); };
  std::vector<Track> tracks(40);
  for (Track& track : tracks) {
    track = {LocationId{any(20)}, Rank{any(20)}, Ticks{any(31)} - 1000};
    for (std::uint32_t bar = 0, count = any(9); bar < count; ++bar) {
      const Ticks length = Ticks{any(31)} << any(3);
      track.bars.push_back({track.begin_of(bar) + length, any(1) == 0 ? PathId() : PathId{any(2)},
                            static_cast<Track::State>(any(2)), any(1) == 0, static_cast<std::uint8_t>(any(3)), 10});
      if (any(1) == 0)
        track.waits.push_back({bar, static_cast<WaitKind>(any(5)), any(1) == 0, LocationId{any(20)}, length / 3});
      if (any(1) == 0) track.sends.push_back({bar, any(32), Rank{any(20)}, any(32), (Ticks{any(31)} << 9) - 1});
      if (any(1) == 0) track.receives.push_back({bar, {LocationId{any(20)}, any(32)}});
      if (any(1) == 0) track.critical.push_back({track.begin_of(bar) - 5, track.bars.back().end});
    }
  }
  std::size_t seen = 0;
  pack_tracks(0, [&](const auto& add) { std::ranges::for_each(tracks, add); }).for_each([&](const Track& track) {
    EXPECT_EQ(text_of(track), text_of(tracks[seen++]));
  });
  EXPECT_EQ(seen, tracks.size());
}

/// A report's exclusive time, in the call paths of MPI.
double mpi_time(const Result& result) {
  double seconds = 0;
  for (const Cell& cell : to_exclusive(result.cells("time"), result.dimensions().tree))
    seconds += result.dimensions().region_of(cell.path).region_class == RegionClass::mpi ? cell.value : 0;
  return seconds;
}

/// The part of the critical path that lies outside all calls.
Ticks idle_on_path(const Track& track) {
  Ticks ticks = 0;
  for (const auto [begin, end] : track.critical) {
    const Track::Bar* first = std::ranges::upper_bound(track.bars, begin, {}, &Track::Bar::end);
    for (auto bar = static_cast<std::size_t>(first - track.bars.begin());
         bar < track.bars.size() && track.begin_of(bar) < end; ++bar) {
      if (track.bars[bar].state == Track::State::idle)
        ticks += std::min(end, track.bars[bar].end) - std::max(begin, track.begin_of(bar));
    }
  }
  return ticks;
}

void expect_sums_of_report(const fs::path& experiment, const Options& options = {}) {
  SCOPED_TRACE(experiment);
  const Result result(analyze_on_threads(experiment, options, 2));
  const Views& views = result.analysis().views;
  ASSERT_TRUE(views.is_whole);
  Ticks in_mpi = 0;
  Ticks waiting = 0;
  Ticks critical = 0;
  double bytes = 0;
  for (const Track& track : tracks_of(views)) {
    for (std::size_t i = 0; i < track.bars.size(); ++i)
      in_mpi += track.bars[i].state == Track::State::mpi ? track.bars[i].end - track.begin_of(i) : 0;
    for (const Track::Wait& wait : track.waits) waiting += wait.ticks;
    for (const auto [begin, end] : track.critical) critical += end - begin;
    // The report leaves that out, but for the time in which OpenMP starts a worker.
    const bool is_master = result.dimensions().system.locations[track.location].thread == 0;
    if (is_master || !uses(result.dimensions(), RegionClass::openmp)) critical -= idle_on_path(track);
    for (const Track::Send& send : track.sends) {
      bytes += static_cast<double>(send.size);
      EXPECT_EQ(track.bars[send.bar].state, Track::State::mpi);
    }
    for (const Track::Receive& receive : track.receives) EXPECT_EQ(track.bars[receive.bar].state, Track::State::mpi);
  }
  double all_waiting = 0;
  for (const Pattern& pattern : waiting_patterns()) all_waiting += result.total(pattern.metric.name);
  const auto expect_equal = [&](const char* what, Ticks ticks, double seconds) {
    EXPECT_NEAR(static_cast<double>(ticks) / views.ticks_per_second, seconds, 1e-9 * seconds) << what;
  };
  expect_equal("MPI", in_mpi, mpi_time(result));
  expect_equal("waiting", waiting, all_waiting);
  // Through devices, the two are known to differ by up to 15 µs in 0.2 s.
  const bool has_streams = std::ranges::any_of(result.dimensions().system.locations, &Location::is_accelerator);
  const double length = result.total("critical_path");
  EXPECT_NEAR(static_cast<double>(critical) / views.ticks_per_second, length, (has_streams ? 1e-4 : 1e-9) * length);
  if (!result.defects().contains("unmatched_sends")) {
    EXPECT_EQ(bytes, result.total("bytes_sent"));
  }
}

TEST(Tracks, AddUpToTheReport) {
  for (const fs::directory_entry& entry : fs::directory_iterator(data_directory)) {
    if (entry.is_directory()) expect_sums_of_report(entry.path());
  }
  expect_sums_of_report(data_directory / "p2p", {.focus = {Moment{0.9, true}, Moment{0.97, true}}});
  expect_sums_of_report(data_directory / "example", {.focus = {.within = "assemble"}});
}

TEST(Tracks, AddUpToTheReportsOfTheSharedCases) {
  if (!exists(shared_directory / "cases")) GTEST_SKIP() << "needs the shared cases";
  for (const fs::directory_entry& entry : fs::directory_iterator(shared_directory / "cases/recorded"))
    expect_sums_of_report(entry.path(), {.draws_functions = entry.path().filename().string().starts_with("eztrace")});
  // Some of these spend short times outside all calls, which only a bar for every function tells exactly.
  // In one, MPI calls CUDA while it waits, and the report's critical path keeps 0.4 ms of that waiting.
  for (const fs::directory_entry& entry : fs::directory_iterator(shared_directory / "cases/public")) {
    if (entry.path().filename() != "casita-cloverleaf-openacc-cuda")
      expect_sums_of_report(entry.path(), {.draws_functions = true});
  }
}

TEST(Tracks, OfALongRunAreTheSurroundingsOfItsWaitsUnlessAPartIsChosen) {
  const TemporaryDirectory directory;
  generator::generate({.shape = "halo", .ranks = 64, .events = 5'000'000, .noise = 0.02}, directory.path());
  std::vector<std::string> first;
  for (const unsigned threads : {1U, 5U}) {
    const Views views = analyze_on_threads(directory.path(), {.root_causes = false}, threads).views;
    ASSERT_FALSE(views.is_whole);
    const std::vector<Track> tracks = tracks_of(views);
    ASSERT_EQ(views.worst_waits.size(), Views::most_waits);
    for (const SingleWait& worst : views.worst_waits) {
      EXPECT_TRUE(std::ranges::any_of(tracks, [&](const Track& track) {
        return track.location == worst.waiter.location && std::ranges::any_of(track.waits, [&](const auto& wait) {
                 return track.begin_of(wait.bar) == worst.begin && wait.ticks == worst.ticks;
               });
      }));
    }
    std::vector<std::string> texts;
    std::ranges::transform(tracks, std::back_inserter(texts), text_of);
    if (threads == 1) first = texts;
    EXPECT_TRUE(texts == first) << "they depend on the number of workers";
  }

  const Views part =
      analyze_on_threads(directory.path(), {.root_causes = false, .drawn_ranks = RankRange{Rank{8}, Rank{11}}}, 2)
          .views;
  EXPECT_TRUE(part.is_whole);
  for (const Track& track : tracks_of(part)) EXPECT_EQ(track.bars.empty(), track.rank < 8 || track.rank > 11);
}

}  // namespace
}  // namespace scout::test
