#include "io/examine.hpp"

#include <fmt/core.h>

#include "insight/attribution.hpp"
#include "insight/focused_samples.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/cube/writer.hpp"
#include "io/html/writer.hpp"
#include "io/otf2/archive.hpp"
#include "io/results.hpp"
#include "io/text/formats.hpp"
#include "scout/error.hpp"

namespace scout {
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

Measurement read_measurement(const fs::path& file, const MetricFilter& wanted, std::string_view verb) {
  Measurement run{{}, read_cube(file, wanted), {}, read_samples(file.parent_path())};
  normalise(run.report);
  if (!run.report.dimensions.find_metric("time")) {
    throw Error(fmt::format("cannot {} {}: it has no metric named time", verb, printable(file.string())));
  }
  run.summary = stored_summary(run.report.dimensions);
  keep_samples_in_focus(run);
  return run;
}

std::optional<Measurement> stored_measurement(const fs::path& anchor, const MetricFilter& wanted) {
  try {
    Measurement run = read_measurement(anchor.parent_path() / "scout.cubex", wanted);
    if (run.summary.fingerprint != fingerprint(anchor, read_definitions(anchor))) return std::nullopt;
    return run;
  } catch (const Error&) {
    return std::nullopt;  // if the trace is at fault, its analysis will say so
  }
}

Examination examine(const fs::path& file, const fs::path& output, std::optional<std::size_t> functions) {
  const Measurement run = read_measurement(file, {}, "examine");
  const auto& [dimensions, values] = run.report;
  Assessment assessment = assess(dimensions, values, run.summary);
  attribute_to_functions(assessment, dimensions, run.samples);

  const fs::path directory = output_directory(file, output);
  ResultDirectory results(directory);
  std::vector<std::string> kept;
  const auto may_write = [&](const char* name) {
    // The report stays. So does what an analysis wrote, since that knew more than its report holds.
    std::error_code missing;
    if (equivalent(directory / name, file, missing)) return false;
    if (fs::path(name).extension() != ".cubex" && has_analysis(directory) && exists(directory / name)) return false;
    const std::string reason = results.why_kept(name);
    if (!reason.empty()) kept.push_back(reason);
    return reason.empty();
  };
  if (may_write("trace.cubex")) {
    const Report derived = derive_hierarchy(dimensions, values);
    write_cube(results.draft("trace.cubex").path(), derived.dimensions, derived.values);
  }
  if (may_write("scout.json")) results.draft("scout.json").write(result_json(dimensions, run.summary, assessment));
  if (may_write("scout.html")) {
    results.draft("scout.html")
        .write(html_page({file, dimensions, run.summary, assessment, Breakdown::of(dimensions, values)}));
  }
  return {directory, results.publish(), kept, terminal_screen(dimensions, run.summary, assessment, functions),
          run.summary.is_partial()};
}

}  // namespace scout
