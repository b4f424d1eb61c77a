#include <fmt/core.h>

#include "io/text/formats.hpp"
#include "model/symbols.hpp"

namespace scout {
namespace {

using enum RegionScore::Filtering;

std::string format_whole(double count) { return format_count(static_cast<std::uint64_t>(std::min(count, 1e18)), ""); }

std::string table_of_regions(const Score& score, const Dimensions& dimensions) {
  constexpr std::size_t most_shown = 15;
  constexpr std::string_view row = "{:>9} {:>6} {:>15} {:>10}  {:8}  {}\n";
  std::string text = fmt::format(row, "Size", "Share", "Visits", "Per visit", "Filter", "Region");
  std::size_t shown = 0;
  for (const RegionScore& of : score.regions) {
    if (of.filtering == filtered || shown++ >= most_shown) continue;
    text += fmt::format(row, format_bytes(of.bytes), format_percent(of.bytes / score.filtered.bytes),
                        format_whole(of.visits), format_seconds(of.seconds / of.visits),
                        of.filtering == proposed ? "proposed" : "", demangled(dimensions.regions[of.region].name));
  }
  return shown > most_shown ? text + fmt::format("and {}\n", format_count(shown - most_shown, "smaller region")) : text;
}

}  // namespace

std::string score_screen(const Score& score, const Dimensions& dimensions, const std::optional<std::string>& filter) {
  constexpr std::uint64_t score_p_limit = 4096;
  const TraceSize& size = score.filtered;
  std::string text =
      fmt::format("Estimated trace size:  {} ({} bytes)\n", format_bytes(size.bytes), format_whole(size.bytes));
  text += fmt::format("Largest process:       {}\n", format_bytes(size.largest_process));
  text += fmt::format("To trace it whole:     SCOREP_TOTAL_MEMORY={}M{}\n", size.memory_mebibytes,
                      size.memory_mebibytes < score_p_limit ? "" : ", but Score-P takes less than 4096M: filter more");
  const auto count = [&](RegionScore::Filtering filtering) {
    return static_cast<std::uint64_t>(std::ranges::count(score.regions, filtering, &RegionScore::filtering));
  };
  if (filter) {
    text += fmt::format("The filter leaves out {}. Without it, the trace takes {}.\n",
                        format_count(count(filtered), "region"), format_bytes(score.unfiltered.bytes));
  }
  text += '\n' + table_of_regions(score, dimensions) + '\n';

  const bool is_first = !filter || filter->empty();
  if (count(proposed) == 0) {
    return text + fmt::format("No {}function is short and frequent enough to be worth filtering.\n",
                              is_first ? "" : "further ");
  }
  return text + fmt::format("{} for SCOREP_FILTERING_FILE would leave {}, and need SCOREP_TOTAL_MEMORY={}M:\n\n{}",
                            is_first ? "This filter" : "These further rules", format_bytes(score.proposed.bytes),
                            score.proposed.memory_mebibytes, score.proposal);
}

}  // namespace scout
