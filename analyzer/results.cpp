// Writes the results of an analysis. Only the first worker touches the directory.
#include "io/results.hpp"
#include "analyzer/analysis.hpp"
#include "analyzer/comm/network.hpp"
#include "analyzer/hdf5_export.hpp"
#include "insight/attribution.hpp"
#include "insight/focused_samples.hpp"
#include "io/cube/writer.hpp"
#include "io/html/writer.hpp"
#include "io/otf2/archive.hpp"
#include "io/text/formats.hpp"

namespace scout {
namespace {

namespace fs = std::filesystem;

class ResultWriter {
 public:
  ResultWriter(Exchange& exchange, const Options& options, const OutputOptions& output)
      : exchange_(exchange), options_(options), output_(output) {}

  WrittenResults run(const fs::path& experiment, Progress& progress) && {
    const fs::path anchor = *exchange_.broadcast<std::string>([&] { return open(experiment); });
    std::optional<Hdf5Export> hdf5;
    if (output_.hdf5) hdf5.emplace(exchange_, directory_ ? directory_->draft("scout.h5").path() : fs::path());
    const LocalAnalysis analysis = analyze(exchange_, anchor, options_, progress, hdf5 ? &*hdf5 : nullptr);
    const Summary& summary = analysis.summary;
    written_.why_partial =
        *exchange_.broadcast<std::string>([&] { return summary.is_partial() ? summary.why_partial() : ""; });
    const bool is_partial = !written_.why_partial.empty();

    progress.begin(exchange_, "write report");
    write_report(analysis, is_partial ? "scout.partial.cubex" : "scout.cubex");
    progress.begin(exchange_, "findings");
    const Assessment assessment = write_findings(analysis, anchor);
    progress.begin(exchange_, "write page");
    write_page(analysis, assessment, anchor);
    if (hdf5) hdf5->finish(analysis, progress);
    exchange_.barrier();

    if (directory_) written_.files = directory_->publish();
    if (directory_ && !is_partial) directory_->discard_earlier_results();
    return std::move(written_);
  }

 private:
  /// Returns the anchor. A name that is taken is an error now, rather than after a long analysis.
  std::string open(const fs::path& experiment) {
    const fs::path anchor = find_anchor(experiment);
    written_.directory = !output_.directory.empty() ? output_.directory
                         : anchor.has_parent_path() ? anchor.parent_path()
                                                    : ".";
    directory_ = std::make_unique<ResultDirectory>(written_.directory);
    std::vector<std::string> names{"scout.cubex", "scout.partial.cubex", "scout.json", "scout.html"};
    if (options_.statistics) names.emplace_back("trace.stat");
    if (output_.hdf5) names.emplace_back("scout.h5");
    for (const std::string& name : names) {
      const std::string reason = directory_->why_kept(name);
      if (!reason.empty()) throw Error(reason + ". Move it, or analyse the trace with --output DIR");
    }
    directory_->set_aside_earlier_results();
    return anchor;
  }

  void write_report(const LocalAnalysis& analysis, const std::string& name) {
    const Dimensions& dimensions = *analysis.dimensions;
    const auto stored =
        exchange_.all_reduce(StoredPaths::of(dimensions, analysis.values), std::mem_fn(&StoredPaths::merge));
    const auto file = exchange_.broadcast<std::string>([&] {
      const fs::path path = fs::absolute(directory_->draft(name).path());
      File(path, File::Mode::create).close();
      return path.string();
    });
    const auto deal = [&](const Cells& cells, const auto& writer_of) {
      Cells own;
      Mailbox<Cell> mail(exchange_, [&](const Cell& cell) { own.push_back(cell); });
      for (const Cell& cell : cells) mail.post(WorkerId{writer_of(cell.path)}, cell);
      mail.finish();
      return own;
    };
    const auto sizes = [&](std::uint64_t own) { return exchange_.all_reduce(std::vector{own}, concatenate); };
    write_cube_part(*file, dimensions, stored, analysis.values, {exchange_.self(), exchange_.size(), deal, sizes});
    if (exchange_.is_first() && options_.statistics) {
      directory_->draft("trace.stat").write(trace_stat(analysis.summary.statistics));
    }
  }

  /// The first worker gets them.
  Assessment write_findings(const LocalAnalysis& analysis, const fs::path& anchor) {
    const Dimensions& dimensions = *analysis.dimensions;
    const auto sums = exchange_.reduce(ReportSums::of(dimensions, analysis.values), std::mem_fn(&ReportSums::merge));
    const SumByLocation on_all_workers = [&](const std::vector<LocationQuery>& asked) {
      const auto queries = exchange_.broadcast<std::vector<LocationQuery>>([&] { return asked; });
      return exchange_.reduce(sum_by_location(dimensions, analysis.values, *queries), concatenate);
    };
    if (!exchange_.is_first()) return on_all_workers({}), Assessment();

    Assessment assessment = assess(dimensions, sums, analysis.summary, on_all_workers);
    attribute_to_functions(assessment, dimensions,
                           samples_in_focus(read_samples(anchor.parent_path()), dimensions, sums, analysis.summary));
    directory_->draft("scout.json").write(result_json(dimensions, analysis.summary, assessment));
    written_.findings = terminal_screen(dimensions, analysis.summary, assessment);
    return assessment;
  }

  void write_page(const LocalAnalysis& analysis, const Assessment& assessment, const fs::path& anchor) {
    const Dimensions& dimensions = *analysis.dimensions;
    const auto sums =
        exchange_.all_reduce(HierarchySums::of(dimensions, analysis.values), std::mem_fn(&HierarchySums::merge));
    const LocalBreakdown own(dimensions, analysis.values, sums, analysis.first_location, analysis.location_count);
    Totals totals = exchange_.reduce(own.totals(), std::mem_fn(&Totals::merge));
    Breakdown breakdown = exchange_.is_first() ? Breakdown::plan(dimensions, std::move(totals)) : Breakdown();
    const auto kept = exchange_.broadcast<std::vector<MetricAtPath>>([&] { return breakdown.kept; });
    breakdown.by_group = exchange_.reduce(own.by_group(*kept), std::mem_fn(&MatrixRows<float>::merge));
    if (!exchange_.is_first()) return;
    directory_->draft("scout.html")
        .write(html_page({anchor, dimensions, analysis.summary, assessment, breakdown, &analysis.views}));
  }

  Exchange& exchange_;
  const Options& options_;
  const OutputOptions& output_;
  std::unique_ptr<ResultDirectory> directory_;
  WrittenResults written_;
};

}  // namespace

WrittenResults write_results(Exchange& exchange, const fs::path& experiment, const Options& options,
                             const OutputOptions& output, Progress& progress) {
  return ResultWriter(exchange, options, output).run(experiment, progress);
}

WrittenResults write_results(const fs::path& experiment, const Options& options, const OutputOptions& output,
                             unsigned threads) {
  Network network(false);
  Progress progress;
  WrittenResults written;
  run_workers(network, threads, [&](Exchange& exchange) {
    WrittenResults own = write_results(exchange, experiment, options, output, progress);
    if (exchange.is_first()) written = std::move(own);
  });
  return written;
}

}  // namespace scout
