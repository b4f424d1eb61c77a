// The timeline: its rows, their averages and their single calls, and the lists beside it.
#include <fmt/core.h>

#include "io/html/data.hpp"

namespace scout::html {
namespace {

double seconds_of(const Views& views, Ticks ticks) { return static_cast<double>(ticks) / views.ticks_per_second; }

/// Ranks come in runs of equally many locations, which few programs break often.
Json locations_json(Block& block, const System& system) {
  constexpr std::size_t most_names = 4096;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> runs;
  for (const Process& process : system.processes) {
    if (runs.empty() || runs.back().second != process.location_count) runs.emplace_back(0, process.location_count);
    ++runs.back().first;
  }
  std::vector<std::string_view> names;
  if (system.locations.size() > system.processes.size()) {
    for (const Location& location : std::span(system.locations).first(std::min(system.locations.size(), most_names)))
      names.push_back(location.name);
  }
  return {{"ranks", block.column<std::int32_t>(runs, [](auto run) { return run.first; })},
          {"each", block.column<std::int32_t>(runs, [](auto run) { return run.second; })},
          {"name", fitted(names, 60'000)}};
}

Json bins_json(Block& block, const TimeBins& bins) {
  const auto& [first, width, values] = bins.rows;
  if (values.empty()) return {};
  Json json{{"width", width}, {"isByLocation", bins.is_by_location}, {"ranksEach", bins.ranks_each}};
  for (const auto share : {&TimeBin::computing, &TimeBin::mpi, &TimeBin::runtime, &TimeBin::waiting}) {
    constexpr int step = TimeBin::whole / 255;
    const auto rounded = [&](const TimeBin& bin) { return std::min((bin.*share + step / 2) / step, 255); };
    json["shares"].push_back(block.column<std::uint8_t>(values, rounded));
  }
  std::vector<int> holders(width, -1);
  std::vector<std::uint16_t> most(width);
  for (std::size_t row = 0; row * width < values.size(); ++row) {
    for (std::size_t bin = 0; bin < width; ++bin) {
      if (const std::uint16_t share = values[row * width + bin].critical; share > most[bin])
        std::tie(holders[bin], most[bin]) = std::pair(static_cast<int>(row), share);
    }
  }
  json["critical"] = block.column<std::int16_t>(holders);
  return json;
}

Json worst_waits_json(const Views& views, const ShownPaths& shown) {
  Json all = Json::array();
  for (const SingleWait& wait : views.worst_waits) {
    all.push_back({{"kind", index(wait.kind)},
                   {"path", shown.number_of(wait.path)},
                   {"location", wait.waiter.location.index()},
                   {"cause", wait.cause.location.index()},
                   {"begin", seconds_of(views, wait.begin)},
                   {"seconds", seconds_of(views, wait.ticks)}});
  }
  return all;
}

/// The words of the same analysis, without its times and ranks.
Json command_json(const PageContent& content) {
  const Summary& summary = content.summary;
  Json words{"scout", shortened(printable(std::filesystem::absolute(content.input).lexically_normal().string()), 5000)};
  for (const std::string& skipped : summary.skipped) {
    if (skipped == "late-receiver")
      words.push_back("--single-pass");
    else
      words.push_back(skipped == hidden_waits ? "--classic" : "--no-" + skipped);
  }
  if (summary.correction) words.push_back("--time-correct");
  if (summary.focus.ignores_switch) words.push_back("--ignore-switch");
  if (!summary.focus.within.empty()) words.insert(words.end(), {"--within", shortened(summary.focus.within, 5000)});
  return words;
}

std::size_t size_of(std::span<const PackedTracks> parts) {
  constexpr std::size_t json_of_part = 300;
  std::size_t size = 0;
  for (const PackedTracks& part : parts) {
    for (const Bytes& stream : part.streams)
      size += part.count == 0 ? 0 : stream.size() + json_of_part / part.streams.size();
  }
  return size;
}

/// Coarser times are tried first, and then fewer tracks. Returns whether all are left.
bool shrink(std::span<const PackedTracks> parts, std::size_t room, PackedTracks& shrunk) {
  constexpr int coarser = 3;
  constexpr int most_steps = 2;
  std::size_t all = 0;
  for (const PackedTracks& part : parts) all += part.count;
  for (std::size_t kept = all, step = 1;; ++step) {
    shrunk = pack_tracks(parts.front().time_shift + coarser * std::min(static_cast<int>(step), most_steps),
                         [&](const auto& add) {
                           std::size_t seen = 0;
                           for (const PackedTracks& part : parts)
                             part.for_each([&](const Track& track) {
                               if (seen++ < kept) add(track);
                             });
                         });
    const std::size_t size = size_of({&shrunk, 1});
    if (size <= room) return kept == all;
    if (step >= most_steps) kept = kept * room / size * 15 / 16;
  }
}

void add_tracks(Json& json, Block& block, const Views& views, std::size_t room) {
  std::span<const PackedTracks> parts = views.tracks;
  PackedTracks shrunk;
  bool has_all = true;
  if (size_of(parts) > room) {
    has_all = shrink(parts, room, shrunk);
    parts = {&shrunk, 1};
  }
  json["isWhole"] = views.is_whole && has_all;
  json["timeUnit"] = std::int64_t{1} << (parts.empty() ? 0 : parts.front().time_shift);
  json["parts"] = Json::array();
  block.reserve(room);
  for (const PackedTracks& part : parts) {
    if (part.count == 0) continue;
    Json& own = json["parts"].emplace_back(Json{{"count", part.count}, {"rows", part.rows}});
    for (const Bytes& stream : part.streams) own["streams"].push_back(block.bytes(stream));
  }
}

}  // namespace

void add_timeline(Json& page, Block& block, const PageContent& content, const ShownPaths& shown, std::size_t room) {
  constexpr std::size_t most_paths = 1 << 15;
  const Views& views = *content.views;
  const auto seconds = [&](Ticks ticks) { return seconds_of(views, ticks); };
  const auto paths = std::span(views.track_paths).first(std::min(views.track_paths.size(), most_paths));
  Json& json = page["timeline"];
  json["tick"] = seconds(1);
  json["begin"] = seconds(views.begin);
  json["started"] = seconds(views.started);
  json["end"] = seconds(views.end);
  json["runTimes"] = block.column<double>(views.run_times, seconds);
  json["command"] = command_json(content);
  json["drawnRanks"] = Json::array({views.drawn_ranks.first.index(), views.drawn_ranks.last.index()});
  json["locations"] = locations_json(block, content.dimensions.system);
  json["bins"] = bins_json(block, views.bins);
  json["paths"] = {{"id", block.column<std::int32_t>(paths)},
                   {"number", block.column<std::int16_t>(paths, [&](PathId path) { return shown.number_of(path); })}};
  for (const Pattern& pattern : patterns_by_id) json["kinds"].push_back(pattern.name);
  json["waits"] = worst_waits_json(views, shown);
  json["waitsOfArrival"] = Views::most_waits_of_arrival;
  json["blame"] = {{"rank", block.column<std::int32_t>(views.blame, &Blame::rank)},
                   {"seconds", block.column<float>(views.blame, &Blame::seconds)},
                   {"hasAll", views.blame.size() < Views::most_blamed}};
  add_tracks(json, block, views, room - std::min(room, block.size() + page.dump().size()));
}

}  // namespace scout::html
