// The sentences of the findings.
#include <fmt/core.h>

#include "insight/candidates.hpp"

namespace scout {
namespace insight {
namespace {

/// A call of MPI or of a runtime means little without its caller.
std::string subject_of(const Dimensions& dimensions, const Finding& finding) {
  const Region& region = dimensions.region_of(finding.cause.path);
  const PathId caller = dimensions.tree[finding.cause.path].parent;
  const bool names_its_place = region.region_class == RegionClass::user || region.name.find('@') != std::string::npos;
  if (names_its_place || !caller.valid() || finding.path_count > 1) return quoted_name(region.name);
  return fmt::format("{} in {}", quoted_name(region.name), quoted_name(dimensions.region_of(caller).name));
}

std::string source_of(const Dimensions& dimensions, PathId path) {
  for (; path.valid(); path = dimensions.tree[path].parent) {
    const Region& region = dimensions.region_of(path);
    if (region.first_line > 0 && !region.file.empty()) return fmt::format("{}:{}", region.file, region.first_line);
  }
  return {};
}

std::string_view name_of_waiting(Metric metric) {
  return std::ranges::find(waiting_patterns(), metric, [](const Pattern& each) { return each.metric.id; })->name;
}

bool is_by_turns(const Finding& finding, const CausingLocations& causing) {
  const std::vector<RankRange>& ranks = finding.cause.ranks;
  return !causing.is_steady && !ranks.empty() && ranks.front().first != ranks.back().last;
}

std::string title_of(const Finding& finding, const Accounting& run, const Candidate& candidate,
                     const CausingLocations& causing) {
  using enum FindingKind;
  std::string subject = subject_of(run.dimensions, finding);
  const std::string ranks = format_ranks(run.dimensions, finding.cause);
  const std::string of_waiting = format_percent(finding.seconds / std::max(run.waiting, finding.seconds));
  const std::string of_allocation = format_percent(finding.share);
  switch (finding.kind) {
    case late_ranks:
      if (is_by_turns(finding, causing))
        return fmt::format("{} causes {} of all waiting, as ranks are late by turns", subject, of_waiting);
      return fmt::format("{} on {} causes {} of all waiting", subject, ranks, of_waiting);
    case late_threads:
      return fmt::format("{} on some threads of {} causes {} of all waiting", subject, ranks, of_waiting);
    case serial_code: return fmt::format("{} on {} runs on one thread while the others idle", subject, ranks);
    case imbalance: return fmt::format("{} on {} takes longer than elsewhere", subject, ranks);
    case waiting:
      return fmt::format("{} on {} holds {} of all waiting, as {}", subject, ranks, of_waiting,
                         name_of_waiting(candidate.costs.front()));
    case communication:
      return fmt::format("{} takes {} of the allocation{}", subject, of_allocation,
                         run.has_waits ? " without waiting" : "");
    case file_io: return fmt::format("File I/O by {} takes {} of the allocation", subject, of_allocation);
    case thread_overhead:
      return fmt::format("Managing threads in {} takes {} of the allocation", subject, of_allocation);
    case stuck: break;
  }
  return subject;
}

std::string detail_of(const Finding& finding, const Accounting& run, const CausingLocations& causing) {
  using enum FindingKind;
  if (finding.kind != late_ranks && finding.kind != late_threads && finding.kind != imbalance) return {};
  const bool is_threaded = run.sums.times[finding.cause.path].is_threaded;
  const std::string_view peer = is_threaded ? "thread" : "rank";
  const std::string own = format_seconds(causing.own_time);
  if (!causing.is_steady)
    return fmt::format("It takes about {} on each {}, so it is not imbalanced overall.", own, peer);
  if (causing.others_time <= 0) return fmt::format("It takes {} there, and no other {} runs it.", own, peer);
  return fmt::format("It takes {} there, and {} on the other {}s on average.", own, format_seconds(causing.others_time),
                     peer);
}

std::string_view advice_on_lateness(const Finding& finding, const Accounting& run, const CausingLocations& causing) {
  switch (run.purposes[finding.cause.path].category) {
    case Category::measurement: return "This is the measurement's own doing. Record again with larger buffers.";
    case Category::file_io: return "Spread the I/O over the ranks, make it collective, or overlap it with work.";
    case Category::mpi: return "The call itself is slow. Send less, or overlap it with work by non-blocking calls.";
    default: break;
  }
  if (finding.kind == FindingKind::late_threads)
    return "Share the work evenly among the threads, for instance by a dynamic schedule.";
  if (!causing.is_steady) {
    return "The work varies or runs in sequence. Synchronise less often, or pass results on earlier.";
  }
  if (causing.others_time <= 0) return "Share this work among the ranks, or give the others work to do meanwhile.";
  return "Move part of this work to the other ranks. If all have as much, look for a slow node.";
}

std::string_view advice_on(const Finding& finding, const Accounting& run, const Candidate& candidate,
                           const CausingLocations& causing) {
  using enum FindingKind;
  switch (finding.kind) {
    case serial_code: return "Give this code to all threads, or run more ranks with fewer threads each.";
    case waiting: return describe(candidate.costs.front()).advice;
    case communication:
      return run.has_waits ? "Send fewer and larger messages, overlap them with work, or use fewer ranks."
                           : "A profile cannot tell waiting from transfer. Record a trace to find the cause.";
    case file_io: return "Read and write in fewer, larger, collective calls, and check the file system's striping.";
    case thread_overhead: return "Give the threads larger pieces of work, for instance by joining parallel regions.";
    default: return advice_on_lateness(finding, run, causing);
  }
}

}  // namespace

void put_in_words(Finding& finding, const Accounting& run, const Candidate& candidate,
                  const CausingLocations& causing) {
  finding.title = title_of(finding, run, candidate, causing);
  finding.detail = detail_of(finding, run, causing);
  if (const double rest = candidate.seconds - finding.seconds; rest > finding.seconds / 4) {
    finding.detail += fmt::format(" Elsewhere it causes another {} of waiting.", format_seconds(rest));
  }
  finding.advice = advice_on(finding, run, candidate, causing);
  finding.source = source_of(run.dimensions, finding.cause.path);
}

void mention(Finding& finding, const Finding& lesser) {
  using enum FindingKind;
  const std::string seconds = format_seconds(lesser.seconds);
  if (!finding.detail.empty()) finding.detail += ' ';
  switch (lesser.kind) {
    case late_ranks:
    case late_threads: finding.detail += fmt::format("It also causes {} of waiting.", seconds); break;
    case serial_code: finding.detail += fmt::format("Other threads idle for {} meanwhile.", seconds); break;
    case imbalance: finding.detail += fmt::format("Its imbalance costs up to {}.", seconds); break;
    case waiting: finding.detail += fmt::format("It also waits for {}.", seconds); break;
    default: finding.detail += fmt::format("The calls themselves take {} in all.", seconds);
  }
}

std::string verdict_on(const Accounting& run, bool has_findings, std::optional<double> low_efficiency) {
  if (!(run.working_time > 0)) return "The run has no measured time to judge.";
  const std::string loss =
      fmt::format("{} of its time {}{}", format_percent(run.lost_time / run.working_time),
                  run.threads > run.ranks ? "waiting, in MPI or on threading" : "waiting or communicating",
                  run.working_time < 0.95 * run.allocation ? ", MPI's start and end aside" : "");
  if (const Defect* failure = run.summary.find(DefectKind::failed_run)) {
    return fmt::format("This run FAILED with {}. It spends {}.", failure->first_place, loss);
  }
  if (low_efficiency) {
    return fmt::format("This run has a parallel efficiency of only {:.2f}, though it spends just {}.", *low_efficiency,
                       loss);
  }
  if (has_findings) return fmt::format("This run spends {}.", loss);
  if (run.summary.is_partial()) return "Nothing stands out in the part of the run that could be read.";
  if (run.summary.find(DefectKind::unknown_call) != nullptr) {
    return "Nothing stands out, but some of the run's communication is unknown.";
  }
  return fmt::format("This run {} healthy: no cause stands out. It spends {}.", run.has_causes ? "is" : "looks", loss);
}

}  // namespace insight

std::string_view name_of(FindingKind kind) {
  constexpr std::array names{"late_ranks",    "late_threads", "serial_code",     "imbalance", "waiting",
                             "communication", "file_io",      "thread_overhead", "stuck"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace scout
