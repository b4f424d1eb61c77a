// The whole analysis, stage by stage. A stage reads the tables that it takes by reference, and uses up those that are
// moved into it.
#include "analyzer/analysis.hpp"

#include <fmt/core.h>

#include "analyzer/causes/causes.hpp"
#include "analyzer/comm/network.hpp"
#include "analyzer/correct/correct.hpp"
#include "analyzer/devices/chains.hpp"
#include "analyzer/diagnose/diagnosis.hpp"
#include "analyzer/focus/main_part.hpp"
#include "analyzer/focus/selection.hpp"
#include "analyzer/hdf5_export.hpp"
#include "analyzer/stuck/stuck.hpp"
#include "analyzer/views/views.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/otf2/archive.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

struct MatchedTrace {
  LocalReport report;
  LocalTrace trace;
  ByRank<Threading> threading;
  Sketch sketch;
  Matches matches;
};

/// The timeline keeps no single events to move, so the trace is read again if its clocks must be corrected, or if the
/// first reading shows where its focus lies.
class TraceReader {
 public:
  TraceReader(const Context& context, Selection& selection) : context_(context), selection_(selection) {}

  std::pair<MatchedTrace, std::optional<Correction>> run() && {
    const auto needs_correcting = [&] { return needs_correction(context_.options.time_correction, overview()); };
    read(context_.options.time_correction == TimeCorrection::always ? whole_ : selection_.intervals());
    if (intervals_ != whole_ && needs_correcting()) read(whole_);  // the correction needs the run's own times
    std::optional<Correction> correction;
    if (needs_correcting()) correction = correct();
    selection_.settle(std::move(surveys_));
    if (selection_.intervals() != intervals_) read(selection_.intervals(), false);
    if (correction) correction->violations_left = overview().violations;
    return {std::move(*read_), correction};
  }

 private:
  void read(const Intervals& intervals, bool watches = true) {
    read_.reset();
    intervals_ = intervals;
    LocalReport report(context_.definitions);
    auto [trace, mpi, threading, surveys] =
        replay(context_, {clocks_, FocusedTime(intervals), watches ? selection_.watched() : nullptr}, report);
    surveys_ = std::move(surveys);
    Sketch sketch = sketch_sends(context_, trace, mpi);
    Matches matches = match(context_, trace, std::move(mpi), report);
    read_ = {std::move(report), std::move(trace), std::move(threading), std::move(sketch), std::move(matches)};
  }

  Correction correct() {
    const Overview before = overview();
    CorrectedClocks clocks =
        correct_clocks(context_, read_->trace, read_->matches, read_->threading, read_->report.defects);
    if (clocks.largest_shift > 0) {
      clocks_ = std::move(clocks.correction);
      read(selection_.intervals());
    }
    return {before.violations, 0, context_.definitions.seconds(before.largest_violation),
            context_.definitions.seconds(clocks.largest_shift)};
  }

  [[nodiscard]] const Overview& overview() const { return read_->matches.overview; }

  const Context& context_;
  Selection& selection_;
  const Intervals whole_{Interval()};
  ClockCorrection clocks_;
  // Of the last reading.
  Intervals intervals_;
  std::optional<MatchedTrace> read_;
  ByLocation<Survey> surveys_;
};

std::vector<std::string> skipped_by(const Options& options) {
  std::vector<std::string> skipped;
  if (!options.statistics) skipped.emplace_back("statistics");
  if (!options.critical_path) skipped.emplace_back("critical-path");
  if (!options.root_causes) skipped.emplace_back("rootcause");
  if (!options.late_receiver) skipped.emplace_back("late-receiver");
  if (options.classic) skipped.emplace_back(hidden_waits);
  if (options.time_correction == TimeCorrection::never) skipped.emplace_back("time-correct");
  return skipped;
}

/// The first worker gets the parts of all.
Summary summarise(const Context& context, const Overview& overview, const FocusedTime& focus,
                  const LocalReport& report) {
  Exchange& exchange = context.exchange;
  const Definitions& definitions = context.definitions;
  Summary summary;
  summary.program = definitions.program;
  summary.provenance = definitions.provenance;
  if (exchange.is_first()) summary.provenance.hosts = host_list(definitions.system);
  summary.fingerprint =
      exchange.reduce(fingerprint(context.anchor, definitions, exchange.self(), exchange.size()), add_up);
  summary.events = overview.events;
  summary.skipped = skipped_by(context.options);
  summary.damaged_files = exchange.reduce(report.damaged_files, concatenate);
  DefectLog defects = exchange.reduce(report.defects, std::mem_fn(&DefectLog::merge));
  defects.merge(definitions.defects);
  for (DefectLog::Entry& defect : defects.entries) {
    if (!focus.is_whole()) defect.time.reset();  // it may lie where time stood still
  }
  summary.defects = defects.table(definitions.system, definitions.ticks_per_second);
  if (!context.options.statistics) return summary;
  summary.statistics =
      exchange.reduce(report.statistics, std::mem_fn(&Statistics::merge)).summarise(definitions, focus);
  return summary;
}

std::shared_ptr<const Dimensions> dimensions_of(const Context& context, const CallPaths& paths,
                                                const Summary& summary) {
  return context.exchange.broadcast_in_process<const Dimensions>([&] {
    const Definitions& definitions = context.definitions;
    Dimensions dimensions{{{"Creator", fmt::format("scout {}", version())}, {"CUBE_CT_AGGR", "SUM"}},
                          metric_definitions(),
                          definitions.regions,
                          paths.tree,
                          definitions.system};
    concatenate(dimensions.metrics, definitions.counters);
    concatenate(dimensions.regions, paths.created_regions);
    store_summary(summary, dimensions);
    return std::make_shared<const Dimensions>(std::move(dimensions));
  });
}

LocalAnalysis run_stages(const Context& context, Hdf5Export* hdf5) {
  check_drawn_ranks(context);
  Selection selection(context);
  auto [read, correction] = TraceReader(context, selection).run();
  auto& [report, trace, threading, sketch, matches] = read;
  const Overview overview = matches.overview;
  const std::shared_ptr<const CallPaths> paths = trace.paths;
  CutShort cut_short = examine_end(context, trace, overview, report.defects);
  const FocusedTime focus = trace.focus;
  const std::optional<MainPart> main_part = focus.is_whole() ? find_main_part(context, trace, overview) : std::nullopt;

  Waits waits = detect(context, trace, matches, std::move(threading), hdf5 != nullptr, report);
  sketch_waits(context, trace, matches, waits, sketch);
  Diagnosis diagnosis({context, trace, matches, waits}, report.values,
                      [&matches = matches](Rank rank) { matches.release(rank); });
  matches = {};
  waits.team_losses = {};
  if (hdf5 != nullptr) hdf5->write_waits(context, trace, waits);
  CriticalPath path = context.by_location<Slice<CriticalStretch>>();
  if (context.options.critical_path) {
    path = follow_critical_path(context, trace, waits);
    measure_impact(context, trace, waits, path, report);
  }
  Views views = draw_views(context, trace, overview, waits, path, std::move(sketch));
  path = {};
  std::vector<CauseLink> causes;
  if (context.options.root_causes) {
    const KernelBlame kernels(trace, waits);
    causes = trace_back(context, std::move(trace), std::move(waits), report);
    kernels.move_to_streams(context, report.values);
  }
  views.blame = blame_ranks(context, report.values);

  context.begin_stage("summarise");
  auto [faults, times, replay_error] = diagnosis.finish(report.defects);
  Summary summary = summarise(context, overview, focus, report);
  selection.describe(overview, summary);
  summary.main_part = main_part;
  summary.correction = correction;
  summary.cut_short = std::move(cut_short);
  summary.efficiency_times = times;
  summary.faults = std::move(faults);
  summary.cause_links = std::move(causes);
  const LocationId* first = &context.partition.first_locations[context.exchange.self()];
  return {{dimensions_of(context, *paths, summary), std::move(report.values), std::move(summary)},
          std::move(views),
          first[0],
          first[1] - first[0],
          replay_error};
}

}  // namespace

LocalAnalysis analyze(Exchange& exchange, const std::filesystem::path& anchor, const Options& options,
                      Progress& progress, Hdf5Export* hdf5) {
  progress.begin(exchange, "open");
  const auto definitions = exchange.broadcast<Definitions>([&] { return read_definitions(anchor); }, 2);
  const auto partition = Partition::of(exchange, anchor, *definitions);
  return run_stages({exchange, progress, anchor, options, *definitions, *partition}, hdf5);
}

LocalAnalysis analyze_on_threads(const std::filesystem::path& experiment, const Options& options, unsigned threads) {
  const std::filesystem::path anchor = find_anchor(experiment);
  Network network(false);
  Progress progress;
  std::vector<LocalAnalysis> parts(network.agree_on_threads(threads));
  run_workers(network, threads,
              [&](Exchange& exchange) { parts[exchange.self()] = analyze(exchange, anchor, options, progress); });

  LocalAnalysis& whole = parts.front();
  for (const LocalAnalysis& part : std::span(parts).subspan(1)) {
    for (std::size_t metric = 0; metric < whole.values.size(); ++metric)
      whole.values[metric].append(part.values[metric].rows());
  }
  whole.location_count = whole.dimensions->system.locations.size();
  return std::move(whole);
}

Analysis analyze(const std::filesystem::path& experiment, const Options& options, unsigned threads) {
  return analyze_on_threads(experiment, options, threads);
}

}  // namespace scout
