// `scout score`: what tracing a run would take, going by its Score-P profile.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "io/output.hpp"
#include "io/text/formats.hpp"
#include "scout/cube_reader.hpp"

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

}  // namespace

ExitStatus score_command(const ScoreArguments& arguments) {
  const std::string filter_text = arguments.filter.empty() ? "" : read_text_file(arguments.filter);
  const Filter filter = using_file(arguments.filter, [&] { return Filter(filter_text); });
  std::filesystem::path file = arguments.profile / "profile.cubex";
  if (std::error_code ignored; !exists(file, ignored)) file = find_report(arguments.profile);
  const Report profile = read_cube(file, is_needed_for_score);
  const Score result = using_file(file, [&] { return score(profile, filter); });

  const auto given = arguments.filter.empty() ? std::nullopt : std::optional(filter_text);
  for (const std::string& sentence : filter.unused_patterns(profile.dimensions.regions)) {
    if (given) fmt::print(stderr, "scout: {}: {}\n", printable(arguments.filter.string()), sentence);
  }
  fmt::print("{}", score_screen(result, profile.dimensions, given));
  if (!arguments.output.empty()) {
    const std::string_view heading = filter_text.starts_with(filter_heading) ? "" : filter_heading;
    write_file(arguments.output,
               fmt::format("{}{}{}{}", heading, filter_text, filter_text.empty() ? "" : "\n", result.proposal),
               Format::filter, std::array{arguments.filter, file});
    fmt::print("\nWrote {}\n", printable(arguments.output.string()));
  }
  return ExitStatus::success;
}

}  // namespace scout::cli
