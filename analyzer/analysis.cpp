// The whole analysis, stage by stage. A stage reads the tables that it takes by reference, and uses up those that are
// moved into it.
#include "analyzer/analysis.hpp"

#include <fmt/core.h>

#include "analyzer/causes/causes.hpp"
#include "analyzer/comm/network.hpp"
#include "analyzer/correct/correct.hpp"
#include "analyzer/diagnose/diagnosis.hpp"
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
  MatrixRows<Flow> matrix;
  Matches matches;
};

MatchedTrace replay_and_match(const Context& context, ClockCorrection correction) {
  LocalReport report(context.definitions);
  auto [trace, mpi, threading] = replay(context, std::move(correction), report);
  MatrixRows<Flow> matrix = count_messages(context, mpi);
  Matches matches = match(context, trace, std::move(mpi), report);
  return {std::move(report), std::move(trace), std::move(threading), std::move(matrix), std::move(matches)};
}

/// The timeline keeps no single events to move, so a trace whose clocks must be corrected is read twice.
std::pair<MatchedTrace, std::optional<Correction>> read_trace(const Context& context) {
  std::optional<MatchedTrace> read = replay_and_match(context, {});
  const Overview before = read->matches.overview;
  if (!needs_correction(context.options.time_correction, before)) return {std::move(*read), std::nullopt};
  CorrectedClocks clocks = correct_clocks(context, read->trace, read->matches, read->threading, read->report.defects);
  if (clocks.largest_shift > 0) {
    read.reset();
    read = replay_and_match(context, std::move(clocks.correction));
  }
  const Correction correction{before.violations, read->matches.overview.violations,
                              context.definitions.seconds(before.largest_violation),
                              context.definitions.seconds(clocks.largest_shift)};
  return {std::move(*read), correction};
}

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
Summary summarise(const Context& context, const Overview& overview, const LocalReport& report) {
  Exchange& exchange = context.exchange;
  const Definitions& definitions = context.definitions;
  Summary summary;
  summary.program = definitions.program;
  summary.fingerprint =
      exchange.reduce(fingerprint(context.anchor, definitions, exchange.self(), exchange.size()), add_up);
  summary.events = overview.events;
  summary.begin = definitions.seconds(overview.begin.value_or(0));
  summary.end = definitions.seconds(overview.end.value_or(0));
  summary.skipped = skipped_by(context.options);
  summary.damaged_files = exchange.reduce(report.damaged_files, concatenate);
  DefectLog defects = exchange.reduce(report.defects, std::mem_fn(&DefectLog::merge));
  defects.merge(definitions.defects);
  summary.defects = defects.table(definitions.system, definitions.ticks_per_second);
  if (!context.options.statistics) return summary;
  summary.statistics = exchange.reduce(report.statistics, std::mem_fn(&Statistics::merge)).summarise(definitions);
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
  auto [read, correction] = read_trace(context);
  auto& [report, trace, threading, matrix, matches] = read;
  const Overview overview = matches.overview;
  const std::shared_ptr<const CallPaths> paths = trace.paths;
  CutShort cut_short = examine_end(context, trace, overview, report.defects);

  DetailChoice details = choose_details(context, trace, matches);
  Waits waits = detect(context, trace, matches, threading, hdf5 != nullptr, report);
  Diagnosis diagnosis({context, trace, matches, threading, waits}, report.values);
  matches = {};
  threading = {};
  if (hdf5 != nullptr) hdf5->write_waits(context, trace, waits);
  CriticalPath path = context.by_location<Slice<CriticalStretch>>();
  if (context.options.critical_path) {
    path = follow_critical_path(context, trace, waits);
    measure_impact(context, trace, waits, path, report);
  }
  Views views = draw_views(context, trace, overview, waits, std::move(path), std::move(matrix), std::move(details));
  std::vector<CauseLink> causes;
  if (context.options.root_causes) causes = trace_back(context, std::move(trace), std::move(waits), report);

  context.begin_stage("summarise");
  auto [faults, times, replay_error] = diagnosis.finish(report.defects);
  Summary summary = summarise(context, overview, report);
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
  const auto definitions = exchange.broadcast<Definitions>([&] { return read_definitions(anchor); });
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
