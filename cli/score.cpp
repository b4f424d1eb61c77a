// `scout score`: what tracing a run would take, going by its Score-P profile.
#include "insight/score.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "io/output.hpp"
#include "model/symbols.hpp"
#include "scout/cube_reader.hpp"
#include "scout/text.hpp"

namespace scout::cli {
namespace {

/// Runs a step, and names the file in its error.
auto using_file(const std::filesystem::path& path, auto step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
  }
}

std::string format_whole(double count) { return format_count(static_cast<std::uint64_t>(std::min(count, 1e18)), ""); }

void print_size(const TraceSize& size) {
  constexpr std::uint64_t score_p_limit = 4096;
  fmt::print("Estimated trace size:  {} ({} bytes)\n", format_bytes(size.bytes), format_whole(size.bytes));
  fmt::print("Largest process:       {}\n", format_bytes(size.largest_process));
  fmt::print("To trace it whole:     SCOREP_TOTAL_MEMORY={}M{}\n", size.memory_mebibytes,
             size.memory_mebibytes < score_p_limit ? "" : ", but Score-P takes less than 4096M: filter more");
}

void print_regions(const Score& score, const Dimensions& dimensions) {
  constexpr std::size_t most_shown = 15;
  constexpr std::string_view row = "{:>9} {:>6} {:>15} {:>10}  {:8}  {}\n";
  fmt::print("\n");
  fmt::print(row, "Size", "Share", "Visits", "Per visit", "Filter", "Region");
  std::size_t shown = 0;
  for (const RegionScore& scored : score.regions) {
    if (scored.filtering == RegionScore::Filtering::filtered || shown++ >= most_shown) continue;
    fmt::print(row, format_bytes(scored.bytes), format_percent(scored.bytes / score.filtered.bytes),
               format_whole(scored.visits), format_seconds(scored.seconds / scored.visits),
               scored.filtering == RegionScore::Filtering::proposed ? "proposed" : "",
               demangled(dimensions.regions[scored.region].name));
  }
  if (shown > most_shown) fmt::print("and {}\n", format_count(shown - most_shown, "smaller region"));
}

std::vector<RegionId> regions_with(RegionScore::Filtering filtering, const Score& score) {
  std::vector<RegionId> regions;
  for (const RegionScore& scored : score.regions) {
    if (scored.filtering == filtering) regions.push_back(scored.region);
  }
  return regions;
}

}  // namespace

ExitStatus score_command(const ScoreArguments& arguments) {
  const std::string filter_text = arguments.filter.empty() ? "" : read_text_file(arguments.filter);
  const Filter filter = using_file(arguments.filter, [&] { return Filter(filter_text); });
  std::filesystem::path file = arguments.profile / "profile.cubex";
  if (std::error_code ignored; !exists(file, ignored)) file = find_report(arguments.profile);
  const Report profile = read_cube(file, is_needed_for_score);
  const Score result = using_file(file, [&] { return score(profile, filter); });

  for (const std::string& sentence : filter.idle_patterns(profile.dimensions.regions)) {
    if (!arguments.filter.empty())
      fmt::print(stderr, "scout: {}: {}\n", printable(arguments.filter.string()), sentence);
  }
  print_size(result.filtered);
  if (!arguments.filter.empty()) {
    fmt::print("The filter leaves out {}. Without it, the trace takes {}.\n",
               format_count(regions_with(RegionScore::Filtering::filtered, result).size(), "region"),
               format_bytes(result.unfiltered.bytes));
  }
  print_regions(result, profile.dimensions);

  const std::vector<RegionId> proposed = regions_with(RegionScore::Filtering::proposed, result);
  const std::string rules = filter_excluding(profile.dimensions.regions, proposed);
  if (proposed.empty()) {
    fmt::print("\nNo {}function is short and frequent enough to be worth filtering.\n",
               filter_text.empty() ? "" : "further ");
  } else {
    fmt::print("\n{} for SCOREP_FILTERING_FILE would leave {}, and need SCOREP_TOTAL_MEMORY={}M:\n\n{}",
               filter_text.empty() ? "This filter" : "These further rules", format_bytes(result.proposed.bytes),
               result.proposed.memory_mebibytes, rules);
  }
  if (!arguments.output.empty()) {
    const std::string_view heading = filter_text.starts_with(filter_heading) ? "" : filter_heading;
    write_file(arguments.output, fmt::format("{}{}{}{}", heading, filter_text, filter_text.empty() ? "" : "\n", rules),
               Format::filter, std::array{arguments.filter, file});
    fmt::print("\nWrote {}\n", printable(arguments.output.string()));
  }
  return ExitStatus::success;
}

}  // namespace scout::cli
