// `scout examine`: the derived report and the findings of a report that exists already.
#include <fmt/format.h>

#include "analyzer/cli/commands.hpp"
#include "scout/attribution.hpp"
#include "scout/cube_reader.hpp"
#include "scout/cube_writer.hpp"
#include "scout/hierarchy.hpp"
#include "scout/html_writer.hpp"
#include "scout/json_writer.hpp"
#include "scout/output.hpp"
#include "scout/stored_summary.hpp"
#include "scout/terminal.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

/// Where the results go, and which of the files there must stay.
class ExamineOutput {
 public:
  ExamineOutput(const fs::path& report, const fs::path& directory)
      : report_(report), directory_(directory.empty() ? report.parent_path() : directory) {
    std::error_code error;
    if (!directory.empty()) fs::create_directories(directory, error);
    if (error) throw Error(fmt::format("cannot create {}: {}", printable(directory.string()), error.message()));
  }

  /// The report is never replaced. Nor is what an analysis wrote, since it knew more than its report holds.
  [[nodiscard]] bool may_write(const fs::path& name) const {
    if (!has(name)) return true;
    if (name.extension() == ".cubex") return !fs::equivalent(directory_ / name, report_);
    return !has("scout.cubex") && !has("scout.partial.cubex");
  }

  /// Calls `fill(draft)`, unless the file must stay.
  void write(const fs::path& name, auto fill) {
    if (!may_write(name)) return;
    Draft draft(directory_ / name);
    fill(draft);
    draft.publish();
    written_.push_back(printable(draft.destination().string()));
  }

  [[nodiscard]] const std::vector<std::string>& written() const { return written_; }

 private:
  [[nodiscard]] bool has(const fs::path& name) const { return fs::exists(directory_ / name); }

  fs::path report_;
  fs::path directory_;
  std::vector<std::string> written_;
};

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
  const Digest digest = Digest::of(dimensions, report.values);
  Assessment assessment = assess(dimensions, digest, summary, look_up_in(dimensions, report.values));
  attribute_to_functions(assessment, dimensions, read_samples(file.parent_path()));

  ExamineOutput output(file, arguments.output);
  output.write("trace.cubex", [&](const Draft& draft) {
    const Report derived = derive_hierarchy(dimensions, report.values);
    write_cube(draft.path(), derived.dimensions, derived.values);
  });
  output.write("scout.json",
               [&](const Draft& draft) { draft.write(result_json(dimensions, digest, summary, assessment)); });
  output.write("scout.html", [&](const Draft& draft) {
    draft.write(html_page({file, dimensions, summary, assessment, Breakdown::of(dimensions, report.values)}));
  });

  if (!arguments.quiet) {
    fmt::print("{}", terminal_screen(dimensions, summary, assessment));
    if (!output.written().empty()) fmt::print("\nWrote {}\n", fmt::join(output.written(), ", "));
  }
  return summary.damaged_files.empty() ? ExitStatus::success : ExitStatus::partial;
}

}  // namespace scout::cli
