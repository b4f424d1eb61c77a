// `scout EXPERIMENT`: analyses a trace, writes the results and prints the findings.
#include <fmt/format.h>

#include "analyzer/comm/exchange.hpp"
#include "analyzer/comm/network.hpp"
#include "analyzer/hdf5_export.hpp"
#include "cli/commands.hpp"
#include "cli/progress_display.hpp"
#include "cli/run_parts.hpp"
#include "cli/signals.hpp"
#include "insight/attribution.hpp"
#include "io/cube/writer.hpp"
#include "io/html/writer.hpp"
#include "io/otf2/archive.hpp"
#include "io/results.hpp"
#include "io/text/json_writer.hpp"
#include "io/text/stat_writer.hpp"
#include "io/text/terminal.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

/// What the workers of a process share. Only the first worker touches the directory and the screen.
class AnalyzeCommand {
 public:
  explicit AnalyzeCommand(const AnalyzeArguments& arguments) : arguments_(arguments) {}

  void work(Exchange& exchange) {
    if (exchange.is_leader()) Pages::use_scratch(arguments_.scratch);
    const fs::path anchor = *exchange.share<std::string>([&] { return open(); });
    const auto hdf5 = arguments_.hdf5 ? std::make_unique<Hdf5Export>(exchange, directory_) : nullptr;
    const Analysis analysis = analyze(exchange, anchor, arguments_.options, progress_, hdf5.get());
    const bool is_partial = *exchange.share<bool>([&] { return analysis.summary.is_partial(); });

    progress_.begin(exchange, "write report");
    write_report(exchange, analysis, is_partial ? "scout.partial.cubex" : "scout.cubex");
    progress_.begin(exchange, "findings");
    const Assessment assessment = write_findings(exchange, analysis, anchor);
    progress_.begin(exchange, "write page");
    write_page(exchange, analysis, assessment, anchor);
    if (hdf5) hdf5->finish(analysis, progress_);
    const std::vector<StageCost> costs = progress_.costs(exchange);

    if (exchange.is_leader()) status_ = is_partial ? ExitStatus::partial : ExitStatus::success;
    if (!exchange.is_first()) return;
    if (hdf5) hdf5->publish();
    std::vector<std::string> written = results_->publish();
    if (!is_partial) results_->discard_earlier_results();
    if (hdf5) written.emplace_back(Hdf5Export::file_name);
    screen_ += fmt::format("\nWrote {} in {}\n", fmt::join(written, ", "), printable(directory_.string()));
    if (arguments_.verbose) screen_ += "\n" + stage_table(costs, exchange.processes(), exchange.threads());
    if (is_partial) warning_ = fmt::format("scout: the result is partial: {}\n", analysis.summary.why_partial());
  }

  ExitStatus finish() {
    display_.reset();
    results_.reset();
    if (!arguments_.quiet) fmt::print("{}", screen_);
    std::fflush(stdout);
    fmt::print(stderr, "{}", warning_);
    return status_;
  }

 private:
  std::string open() {
    convert_leftover_logs(arguments_.experiment);
    const fs::path anchor = find_anchor(arguments_.experiment);
    directory_ = !arguments_.output.empty() ? arguments_.output : anchor.has_parent_path() ? anchor.parent_path() : ".";
    results_.emplace(directory_);
    require_free_names();
    results_->set_aside_earlier_results();
    if (!arguments_.quiet) display_.emplace(progress_);
    return anchor;
  }

  /// Now, rather than after a long analysis.
  void require_free_names() const {
    std::vector<std::string> names{"scout.cubex", "scout.partial.cubex", "scout.json", "scout.html"};
    if (arguments_.options.statistics) names.emplace_back("trace.stat");
    if (arguments_.hdf5) names.emplace_back(Hdf5Export::file_name);
    for (const std::string& name : names) {
      const std::string reason = results_->why_kept(name);
      if (!reason.empty()) throw Error(reason + ". Move it, or analyse the trace with --output DIR");
    }
  }

  /// The first worker writes the frame, and each fills in its own columns.
  void write_report(Exchange& exchange, const Analysis& analysis, const std::string& name) {
    const Dimensions& dimensions = *analysis.dimensions;
    const auto stored =
        exchange.all_reduce(StoredPaths::of(dimensions, analysis.values), std::mem_fn(&StoredPaths::merge));
    const auto file = exchange.share<std::string>([&] { return fs::absolute(results_->draft(name).path()).string(); });
    if (exchange.is_first()) write_cube_frame(*file, dimensions, stored);
    exchange.agree();
    write_cube_values(*file, dimensions, stored, analysis.values);
    if (exchange.is_first() && arguments_.options.statistics) {
      results_->draft("trace.stat").write(trace_stat(analysis.summary.statistics));
    }
  }

  /// The first worker gets them.
  Assessment write_findings(Exchange& exchange, const Analysis& analysis, const fs::path& anchor) {
    const Dimensions& dimensions = *analysis.dimensions;
    const Digest digest = exchange.reduce(Digest::of(dimensions, analysis.values), std::mem_fn(&Digest::merge));
    const LookUp look_up = [&](const std::vector<Question>& asked) {
      const auto questions = exchange.share<std::vector<Question>>([&] { return asked; });
      return exchange.reduce(Answers::of(dimensions, analysis.values, *questions), std::mem_fn(&Answers::merge));
    };
    if (!exchange.is_first()) return look_up({}), Assessment();

    Assessment assessment = assess(dimensions, digest, analysis.summary, look_up);
    attribute_to_functions(assessment, dimensions, read_samples(anchor.parent_path()));
    results_->draft("scout.json").write(result_json(dimensions, digest, analysis.summary, assessment));
    screen_ = terminal_screen(dimensions, analysis.summary, assessment);
    return assessment;
  }

  void write_page(Exchange& exchange, const Analysis& analysis, const Assessment& assessment, const fs::path& anchor) {
    const Dimensions& dimensions = *analysis.dimensions;
    const auto sums =
        exchange.all_reduce(HierarchySums::of(dimensions, analysis.values), std::mem_fn(&HierarchySums::merge));
    const LocalBreakdown own(dimensions, analysis.values, sums, analysis.first_location, analysis.location_count);
    Totals totals = exchange.reduce(own.totals(), std::mem_fn(&Totals::merge));
    Breakdown breakdown = exchange.is_first() ? Breakdown::plan(dimensions, std::move(totals)) : Breakdown();
    const auto kept = exchange.share<std::vector<MetricAtPath>>([&] { return breakdown.kept; });
    breakdown.by_group = exchange.reduce(own.by_group(*kept), std::mem_fn(&MatrixRows<float>::merge));
    if (!exchange.is_first()) return;
    results_->draft("scout.html")
        .write(html_page({anchor, dimensions, analysis.summary, assessment, breakdown, &analysis.views}));
  }

  const AnalyzeArguments& arguments_;
  Progress progress_;
  fs::path directory_;
  std::optional<ResultDirectory> results_;
  std::optional<ProgressDisplay> display_;
  std::string screen_;
  std::string warning_;
  ExitStatus status_ = ExitStatus::success;
};

}  // namespace

ExitStatus analyze_command(const AnalyzeArguments& arguments) {
  // Ending MPI waits for all processes, so the first has spoken before a launcher sees any exit.
  Network network(arguments.use_mpi.value_or(is_launched()));
  const bool speaks = network.process() == 0;
  end_cleanly_on_signals(speaks);
  try {
    AnalyzeCommand command(arguments);
    run_workers(network, arguments.threads, [&](Exchange& exchange) { command.work(exchange); });
    return command.finish();
  } catch (const Error& error) {
    return speaks ? report_failure(error) : error.status();
  }
}

}  // namespace scout::cli
