// `scout examine`: the derived report and the findings of a report that exists already.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "insight/attribution.hpp"
#include "insight/hierarchy.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/cube/writer.hpp"
#include "io/html/writer.hpp"
#include "io/otf2/archive.hpp"
#include "io/results.hpp"
#include "io/text/json_writer.hpp"
#include "io/text/terminal.hpp"
#include "scout/cube_reader.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

bool has_analysis(const fs::path& directory) {
  return is_own_output(directory / "scout.cubex", Format::report) ||
         is_own_output(directory / "scout.partial.cubex", Format::report);
}

/// The results in an experiment must all be of its own run.
fs::path output_directory(const fs::path& report, const fs::path& wanted) {
  fs::path own = report.has_parent_path() ? report.parent_path() : ".";
  if (wanted.empty()) return own;
  if (std::error_code missing; !equivalent(wanted, own, missing) && (has_trace(wanted) || has_analysis(wanted))) {
    throw Error(fmt::format("{} belongs to another experiment: choose another --output", wanted.string()));
  }
  return wanted;
}

}  // namespace

ExitStatus examine_command(const ExamineArguments& arguments) {
  const fs::path file = find_report(arguments.report);
  Report report = read_cube(file);
  normalise(report);
  const Dimensions& dimensions = report.dimensions;
  if (!dimensions.find_metric("time")) {
    throw Error(fmt::format("cannot examine {}: it has no metric named time", printable(file.string())));
  }

  const Summary summary = stored_summary(dimensions);
  Assessment assessment = assess(dimensions, report.values, summary);
  attribute_to_functions(assessment, dimensions, read_samples(file.parent_path()));

  const fs::path directory = output_directory(file, arguments.output);
  ResultDirectory results(directory);
  const auto may_write = [&](const char* name) {
    // The report stays. So does what an analysis wrote, since that knew more than its report holds.
    std::error_code missing;
    if (equivalent(directory / name, file, missing)) return false;
    if (fs::path(name).extension() != ".cubex" && has_analysis(directory) && exists(directory / name)) return false;
    const std::string reason = results.why_kept(name);
    if (!reason.empty())
      fmt::print(stderr, "scout: {}, so it stays. To get scout's, use --output DIR\n", printable(reason));
    return reason.empty();
  };
  if (may_write("trace.cubex")) {
    const Report derived = derive_hierarchy(dimensions, report.values);
    write_cube(results.draft("trace.cubex").path(), derived.dimensions, derived.values);
  }
  if (may_write("scout.json")) results.draft("scout.json").write(result_json(dimensions, summary, assessment));
  if (may_write("scout.html")) {
    results.draft("scout.html")
        .write(html_page({file, dimensions, summary, assessment, Breakdown::of(dimensions, report.values)}));
  }
  const std::vector<std::string> written = results.publish();

  if (!arguments.quiet) {
    fmt::print("{}", terminal_screen(dimensions, summary, assessment));
    if (!written.empty()) fmt::print("\nWrote {} in {}\n", fmt::join(written, ", "), printable(directory.string()));
  }
  return summary.is_partial() ? ExitStatus::partial : ExitStatus::success;
}

}  // namespace scout::cli
