// The whole analysis, stage by stage.
#include "scout/analysis.hpp"

#include <fmt/core.h>

#include "analyzer/comm/network.hpp"
#include "analyzer/hdf5_export.hpp"
#include "analyzer/stages.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/otf2/archive.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

/// Clean traces have a few violations of microseconds, which the patterns clamp. Drifting clocks give far more.
bool needs_correction(TimeCorrection policy, const Overview& run) {
  constexpr double tolerated_share = 1e-4;
  if (policy != TimeCorrection::when_needed) return policy == TimeCorrection::always;
  return run.violation_sum.value() > tolerated_share * run.thread_time.value();
}

Share read_and_match(const Context& context, ClockCorrection correction) {
  Share share = replay(context, std::move(correction));
  count_messages(context, share);
  match(context, share);
  return share;
}

/// The timeline keeps no single events to move, so the trace is read again with the new clocks.
Correction correct(const Context& context, Share& share) {
  const Overview before = share.overview;
  auto [correction, largest_shift] = correct_clocks(context, share);
  if (largest_shift > 0) {
    share = Share(context);
    share = read_and_match(context, std::move(correction));
  }
  return {before.violations, share.overview.violations, context.definitions.seconds(before.largest_violation),
          context.definitions.seconds(largest_shift)};
}

std::vector<std::string> skipped_by(const Options& options) {
  std::vector<std::string> skipped;
  if (!options.statistics) skipped.emplace_back("statistics");
  if (!options.critical_path) skipped.emplace_back("critical-path");
  if (!options.root_causes) skipped.emplace_back("rootcause");
  if (!options.late_receiver) skipped.emplace_back("late-receiver");
  if (options.time_correction == TimeCorrection::never) skipped.emplace_back("time-correct");
  return skipped;
}

void summarise(const Context& context, Share& share, Summary& summary) {
  Exchange& exchange = context.exchange;
  const Definitions& definitions = context.definitions;
  summary.events = share.overview.events;
  summary.begin = definitions.seconds(share.overview.begin.value_or(0));
  summary.end = definitions.seconds(share.overview.end.value_or(0));
  summary.skipped = skipped_by(context.options);
  summary.damaged_files = exchange.reduce(
      share.damaged_files, [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); });
  DefectLog defects = exchange.reduce(share.defects, std::mem_fn(&DefectLog::merge));
  defects.merge(definitions.defects);
  summary.defects = defects.table(definitions.system, definitions.ticks_per_second);
  if (!context.options.statistics) return;
  summary.statistics = exchange.reduce(share.statistics, std::mem_fn(&Statistics::merge)).summarise(definitions);
}

std::shared_ptr<const Dimensions> dimensions_of(const Definitions& definitions, const CallPaths& paths,
                                                const Summary& summary) {
  Dimensions dimensions{{{"Creator", fmt::format("scout {}", version())}, {"CUBE_CT_AGGR", "SUM"}},
                        metric_definitions(),
                        definitions.regions,
                        paths.tree,
                        definitions.system};
  std::ranges::copy(definitions.counters, std::back_inserter(dimensions.metrics));
  std::ranges::copy(paths.created_regions, std::back_inserter(dimensions.regions));
  store_summary(summary, dimensions);
  return std::make_shared<const Dimensions>(std::move(dimensions));
}

}  // namespace

Analysis analyze(Exchange& exchange, const std::filesystem::path& anchor, const Options& options, Progress& progress,
                 Hdf5Export* hdf5) {
  progress.begin(exchange, "open");
  const auto definitions = exchange.share<Definitions>([&] { return read_definitions(anchor); });
  const auto partition = Partition::of(exchange, anchor, *definitions);
  const Context context{exchange, progress, anchor, options, *definitions, *partition};

  Summary summary;
  summary.program = definitions->program;
  summary.fingerprint = exchange.reduce(fingerprint(anchor, *definitions, exchange.self(), exchange.size()),
                                        [](auto& sum, auto part) { sum += part; });
  Share share = read_and_match(context, {});
  if (needs_correction(options.time_correction, share.overview)) summary.correction = correct(context, share);
  const std::function<EfficiencyTimes()> usage = measure_usage(context, share);
  choose_details(context, share);
  share.keeps_untraced_waits = hdf5 != nullptr;
  detect(context, share);
  if (hdf5 != nullptr) hdf5->write_waits(context, share);
  if (options.critical_path) follow_critical_path(context, share);
  Views views = draw_pictures(context, share);
  if (options.root_causes) summary.cause_links = charge_delays(context, share);

  progress.begin(exchange, "summarise");
  summary.usage = usage();
  summarise(context, share, summary);
  return {exchange.share_within_process<const Dimensions>(
              [&] { return dimensions_of(*definitions, *share.paths, summary); }),
          std::move(share.values),
          std::move(summary),
          std::move(views),
          share.first_location,
          share.threads.size()};
}

Analysis analyze(const std::filesystem::path& experiment, const Options& options, unsigned threads) {
  const std::filesystem::path anchor = find_anchor(experiment);
  Network network(false);
  Progress progress;
  std::vector<Analysis> parts(network.agree_on_threads(threads));
  run_workers(network, threads,
              [&](Exchange& exchange) { parts[exchange.self()] = analyze(exchange, anchor, options, progress); });

  Analysis& whole = parts.front();
  for (const Analysis& part : std::span(parts).subspan(1)) {
    for (std::size_t metric = 0; metric < whole.values.size(); ++metric)
      whole.values[metric].append(part.values[metric].rows());
  }
  whole.location_count = whole.dimensions->system.locations.size();
  return std::move(whole);
}

}  // namespace scout
