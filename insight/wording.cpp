// The sentences of the findings. Each states only what was measured.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "insight/devices.hpp"

namespace scout::insight {
namespace {

/// A function that only passes on one call, for several callers.
bool is_wrapper(const CallTree& tree, PathId path) {
  std::set<RegionId> callers;
  std::size_t callees = 0;
  for (const auto [parent, region] : tree) {
    if (region == tree[path].region && parent.valid()) callers.insert(tree[parent].region);
    callees += parent == path ? 1U : 0U;
  }
  return callees == 1 && callers.size() > 1;
}

/// A call of MPI or of a runtime means little without the function of the program that makes it.
std::string subject_of(const Dimensions& dimensions, const Finding& finding) {
  constexpr int most_wrappers = 4;
  if (!finding.sampled.empty()) return quoted_name(finding.sampled.front().call_path.back());
  const Region& region = dimensions.region_of(finding.cause.path);
  PathId caller = named_caller(dimensions, finding.cause.path);
  const bool is_own = region.region_class == RegionClass::user && purpose_of(region).category != Category::accelerator;
  const bool names_its_place =
      !is_system_time(region) && !is_unnamed(region) && (is_own || region.name.find('@') != std::string::npos);
  if ((names_its_place && !finding.has_namesake) || !caller.valid()) return quoted_name(region.name);
  for (int i = 0; i < most_wrappers && dimensions.tree[caller].parent.valid() && is_wrapper(dimensions.tree, caller);
       ++i)
    caller = named_caller(dimensions, caller);
  return fmt::format("{} in {}", quoted_name(region.name), quoted_name(dimensions.region_of(caller).name));
}

std::string source_of(const Dimensions& dimensions, PathId path) {
  for (; path.valid(); path = dimensions.tree[path].parent) {
    const Region& region = dimensions.region_of(path);
    if (region.first_line > 0 && !region.file.empty()) return fmt::format("{}:{}", region.file, region.first_line);
  }
  return {};
}

std::string count_of(double count, std::string_view noun) {
  return format_count(static_cast<std::uint64_t>(std::llround(count)), noun);
}

void apply(Words words, Finding& finding) {
  finding.title = std::move(words.title);
  finding.detail = std::move(words.detail);
  finding.advice = std::move(words.advice);
  if (!finding.gain) return;
  finding.gain->condition = std::move(words.condition);
  finding.gain->is_bound = words.is_bound;
}

/// Faults in what the program computes.
class WorkWords {
 public:
  WorkWords(const Finding& finding, const Dimensions& dimensions) : finding_(finding), dimensions_(dimensions) {}

  [[nodiscard]] Words words() const {
    using enum FindingKind;
    switch (finding_.kind) {
      case uneven_decomposition:
        return {fmt::format("The work is split unevenly: {} {} {} as much as the others", ranks_,
                            is_one_rank() ? "has" : "have", factor()),
                fmt::format("Most functions take longer there by about that factor, {} above all. {}", subject_,
                            comparison("They take", "rank")),
                fmt::format("Partition the problem anew, so that {} {} no more than the others.", ranks_,
                            is_one_rank() ? "gets" : "get"),
                "all ranks had as much work"};
      case slow_ranks:
        return {fmt::format("All work takes {} as long on {}", factor(), node()),
                fmt::format("That is so for every rank of the node: {}. {}", ranks_, comparison("It takes", "rank")),
                "Look for other load, a lower clock rate or shared cores on that node, or run without it.",
                "those ranks were as fast as the others"};
      case moving_load:
        return {fmt::format("The load in {} moves from rank to rank", subject_),
                "The late rank changes as the run goes, so totals hide how uneven each step is.",
                "Rebalance the work as the run goes, or deal it out in small pieces that are spread over all ranks.",
                "all ranks had as much work in every step"};
      case serial_chain:
        return {fmt::format("The ranks run {} one after the other", subject_), "",
                "Let all ranks work on each step, or start the next step before this one has ended.",
                "all ranks shared the work of every step", true};
      case no_progress:
        return {fmt::format("{} on {} keeps pending messages from moving", subject_, ranks_),
                "They were posted before, but MPI moves them only while the rank is in one of its calls.",
                "Call MPI_Test on the requests during this work, complete them before it, or turn on the MPI's "
                "asynchronous progress.",
                "messages moved while their ranks compute"};
      case serial_code:
        return {fmt::format("{} on {} runs on one thread while the others idle", subject_, ranks_), "",
                "Give this code to all threads, or run more ranks with fewer threads each.",
                "all threads shared this work"};
      case late_threads:
        return {fmt::format("{} on some threads of {} keeps their team waiting", subject_, ranks_),
                comparison(opening(), "thread"),
                "Share the work evenly among the threads, for instance by a dynamic schedule.",
                "the threads of each team had as much work"};
      default: return for_late_ranks();
    }
  }

 private:
  [[nodiscard]] Words for_late_ranks() const {
    if (finding_.work.late == 0) {
      return {fmt::format("{} keeps ranks waiting, as they are late by turns", subject_),
              "It is not imbalanced overall.",
              "The work varies or runs in sequence. Synchronise less often, or pass results on earlier."};
    }
    const bool is_alone = finding_.work.others < 0.01 * finding_.work.late;
    const std::string_view activity = purpose_of(dimensions_.region_of(finding_.cause.path)).time;
    return {
        fmt::format(fmt::runtime(finding_.kind == FindingKind::imbalance ? "{} on {} takes longer than elsewhere"
                                                                         : "{} on {} keeps the other ranks waiting"),
                    subject_, ranks_),
        comparison(opening(), "rank"),
        activity == "sleep"     ? "Remove the sleep, or wait for the event itself. That gains more than to share it."
        : activity == "blocked" ? "The rank waits there, for another thread or in the kernel. Shorten what it waits "
                                  "for, or share that among the ranks."
        : is_alone ? fmt::format("Share this work among the ranks, or give the others work to do meanwhile. "
                                 "To avoid it would gain up to {}.",
                                 format_seconds(finding_.work.excess()))
                   : "Move part of this work to the other ranks, or make it cheaper there.",
        "all ranks had an equal share of this work"};
  }

  [[nodiscard]] std::string_view opening() const {
    const CallTree& tree = dimensions_.tree;
    const auto is_same = [&](PathId path) { return tree[path].region == tree[finding_.cause.path].region; };
    const bool is_all = finding_.sampled.empty() && std::ranges::all_of(finding_.paths, is_same);
    return is_all ? "It takes" : "With the work that goes with it, it takes";
  }

  [[nodiscard]] std::string comparison(std::string_view opening, std::string_view peer) const {
    const auto [late, others] = finding_.work;
    if (late == 0) return {};
    if (others <= 0)
      return fmt::format("{} {} there, and no time on the other {}s.", opening, format_seconds(late), peer);
    return fmt::format("{} {} there, and {} on the other {}s on average.", opening, format_seconds(late),
                       format_seconds(others), peer);
  }

  [[nodiscard]] std::string factor() const {
    const double ratio = finding_.work.late / finding_.work.others;
    return ratio < 100 ? fmt::format("{:.{}f} times", ratio, ratio < 2 ? 2 : ratio < 10 ? 1 : 0) : "over 100 times";
  }

  [[nodiscard]] bool is_one_rank() const {
    return finding_.cause.ranks.front().first == finding_.cause.ranks.back().last;
  }

  [[nodiscard]] std::string node() const {
    const System& system = dimensions_.system;
    const NodeId first = system.processes[finding_.cause.ranks.front().first].node;
    const NodeId last = system.processes[finding_.cause.ranks.back().last].node;
    return quoted_name(system.nodes[first].name) + (first == last ? "" : " and others");
  }

  const Finding& finding_;
  const Dimensions& dimensions_;
  std::string subject_ = subject_of(dimensions_, finding_);
  std::string ranks_ = format_ranks(dimensions_, finding_.cause);
};

/// Faults in the calls of MPI and of the runtime of threads.
class CallWords {
 public:
  CallWords(const Finding& finding, const Accounting& run) : finding_(finding), run_(run) {}

  [[nodiscard]] Words words() const {
    using enum FindingKind;
    switch (finding_.kind) {
      case needless_sync: return for_barrier();
      case serial_chain: return for_chain();
      case small_messages:
        return {
            fmt::format("{} is called {} for little data", subject_, count_of(calls_, "time")), traffic(),
            fmt::format("Pack the messages into fewer and larger ones, or use fewer ranks for this size of problem.{}",
                        each_call_ > 50e-6 ? " So long a latency can also mean that ranks share cores." : ""),
            "each run of small messages were one"};
      case slow_polling:
        return {fmt::format("The ranks oversleep between their calls of {}", subject_),
                "A rank is mostly still asleep when what it waits for has come.",
                "Wait in a blocking call, such as MPI_Waitall or MPI_Probe, or sleep for less.",
                "each rank went on as soon as its message had come", true};
      case communication: return for_transfers();
      case file_io: return for_files();
      case thread_overhead: return for_threads();
      default: return for_waiting();
    }
  }

 private:
  [[nodiscard]] double sum(std::initializer_list<Metric> metrics) const {
    double total = 0;
    for (const PathId path : finding_.paths) {
      for (const Metric metric : metrics) total += run_.at(metric, path);
    }
    return total;
  }

  /// Of all call paths. Receives count only if the sends are elsewhere.
  [[nodiscard]] std::string traffic() const {
    using enum Metric;
    const double messages = std::max(sum({comms_send, syncs_send}), sum({comms_recv, syncs_recv}));
    const double operations = messages + sum({comms_cxch, comms_csrc, comms_cdst});
    if (operations == 0 || bytes_ == 0) return fmt::format("A call takes {} on average.", format_seconds(each_call_));
    return fmt::format("In all, {} of {} on average take {} each, waiting aside.", count_of(operations, "message"),
                       format_bytes(bytes_ / operations), format_seconds(finding_.seconds / operations));
  }

  /// Names the function that causes most of the waiting among ranks, if there is one.
  [[nodiscard]] Words for_chain() const {
    Words words{fmt::format("The ranks work one after the other, and wait for their turn in {}", subject_),
                "Even the busiest rank waits for much of the run.",
                "Pipeline the chain: pass results on in smaller pieces, or post the messages before the work.",
                "no rank had to wait for its turn", true};
    const PathId work = most_awaited_work(run_);
    if (work == finding_.cause.path) {
      words.title = fmt::format("The ranks run {} one after the other, and wait for their turn", subject_);
    } else if (work.valid()) {
      words.detail += fmt::format(" The ranks wait above all for each other's {}.",
                                  quoted_name(run_.dimensions.region_of(work).name));
    }
    return words;
  }

  [[nodiscard]] Words for_barrier() const {
    const bool is_costly = run_.activity[finding_.cause.path] > finding_.seconds / 2;
    return {is_costly ? fmt::format("{} is called {}", subject_, count_of(calls_, "time"))
                      : fmt::format("{} makes the ranks wait for each other in turn", subject_),
            is_costly ? fmt::format("A call takes {} on average, waiting aside.", format_seconds(each_call_))
                      : "Different ranks are late at different times, so their work evens out without it.",
            "Remove the barrier. Messages and other collectives need none to be correct.", "the barrier were gone"};
  }

  [[nodiscard]] Words for_threads() const {
    Words words{fmt::format("Managing threads in {} lengthens the run", subject_),
                fmt::format("It is entered {} in all.", count_of(calls_, "time")),
                "Give the threads larger pieces of work, for instance by joining parallel regions.",
                "teams started, met and ended at no cost", true};
    // A runtime that spins at first goes to sleep only in waits of a millisecond or more.
    const double asleep = sum({Metric::off_cpu_blocked});
    if (asleep < finding_.seconds / 10 || asleep > 1e-3 * calls_) return words;
    words.detail += " The threads go to sleep when they wait, and waking them takes long.";
    words.advice = "If each thread has a core, let them spin: OMP_WAIT_POLICY=active. " + words.advice;
    return words;
  }

  [[nodiscard]] Words for_transfers() const {
    constexpr double slow = 1e7;  // bytes a second
    Words words{fmt::format("{} takes {} of the allocation", subject_, format_percent(finding_.share)), "",
                "A profile cannot tell waiting from transfer. Record a trace to find the cause.",
                "these calls took no time but their waiting", true};
    if (!run_.has_waits) return words;
    const double bandwidth = bytes_ / finding_.seconds;
    words.detail = traffic();
    if (bandwidth < slow) {
      words.title = fmt::format("{} is slow, though it moves little data", subject_);
      words.advice = "So little data should not take so long. Check that each rank has a core of its own.";
      return words;
    }
    words.title = fmt::format("Moving data in {} lengthens the run", subject_);
    words.detail += fmt::format(" That is {} at {}/s for each rank.", format_bytes(bytes_), format_bytes(bandwidth));
    words.advice = "Send less data or send it less often, or overlap the transfer with work by non-blocking calls.";
    return words;
  }

  [[nodiscard]] Words for_files() const {
    constexpr double short_call = 200e-6;  // seconds
    double preparing = 0;
    PathId call = finding_.cause.path;  // the one that moves most data, if the cause is a function
    const auto bytes_at = [&](PathId path) {
      return run_.at(Metric::io_bytes_read, path) + run_.at(Metric::io_bytes_written, path);
    };
    const auto is_call = [&](PathId path) {
      return run_.dimensions.region_of(path).role.starts_with("file io") ||
             run_.purposes[path].category == Category::file_io;
    };
    const bool names_call = is_call(call);
    double calls = 0;
    double in_calls = 0;
    for (const PathId path : finding_.paths) {
      if (!is_call(path)) preparing += run_.activity[path];
      if (!is_call(path) || (names_call && path != call)) continue;
      calls += run_.at(Metric::visits, path);
      in_calls += run_.activity[path];
      if (bytes_at(path) > bytes_at(call)) call = path;
    }
    const double each_call = in_calls / std::max(calls, 1.0);
    const double read = sum({Metric::io_bytes_read});
    const double written = sum({Metric::io_bytes_written});
    const std::string ranks = format_ranks(run_.dimensions, finding_.cause);
    std::string detail = names_call ? fmt::format("It is called {} on {}, for {} on average.", count_of(calls, "time"),
                                                  ranks, format_seconds(each_call))
                                    : fmt::format("It makes {} on {}, above all {}.", count_of(calls, "file call"),
                                                  ranks, quoted_name(run_.dimensions.region_of(call).name));
    if (bytes_at(call) > 0) {
      detail +=
          fmt::format(" In all, the run {}{}{}.", read > 0 ? "reads " + format_bytes(read) : "",
                      read > 0 && written > 0 ? " and " : "", written > 0 ? "writes " + format_bytes(written) : "");
    }
    const bool prepares = preparing > finding_.seconds / 10;
    if (prepares) detail += fmt::format(" Preparing the data takes {} in all.", format_seconds(preparing));

    const std::vector<RankRange>& users = finding_.cause.ranks;
    const bool is_one_rank = run_.ranks > 1 && users.size() == 1 && users[0].first == users[0].last;
    const std::string& name = run_.dimensions.region_of(call).name;
    const bool is_text =
        preparing > finding_.seconds / 2 || name.find("printf") != name.npos || name.find("scanf") != name.npos;
    return {
        fmt::format("File I/O by {} lengthens the run", subject_), detail,
        is_text && read > written ? "Read the data once, or keep it in a binary format that needs less work."
        : is_text                 ? "Write less often, or in a binary format that needs less work."
        : each_call < short_call  ? "Collect the data, and read or write it in fewer and larger calls."
        : is_one_rank             ? "Read or write less often, or let all ranks do it in a collective call."
                                  : "Read or write less, or less often, and check the file system's striping.",
        prepares ? "the file calls took no time, nor the work that prepares their data" : "the file calls took no time",
        true};
  }

  [[nodiscard]] Words for_waiting() const {
    const auto is_here = [&](const Pattern& pattern) { return run_.at(pattern.metric.id, finding_.cause.path); };
    const Pattern& pattern = *std::ranges::max_element(waiting_patterns(), {}, is_here);
    return {
        fmt::format("{} on {} holds {} of all waiting, as {}", subject_, format_ranks(run_.dimensions, finding_.cause),
                    format_percent(finding_.seconds / std::max(run_.waiting, finding_.seconds)), pattern.name),
        "", std::string(pattern.metric.advice), "no thread had to wait there", true};
  }

  const Finding& finding_;
  const Accounting& run_;
  std::string subject_ = subject_of(run_.dimensions, finding_);
  double calls_ = run_.at(Metric::visits, finding_.cause.path);
  double each_call_ = run_.activity[finding_.cause.path] / std::max(calls_, 1.0);
  double bytes_ = std::max(sum({Metric::bytes_sent}), sum({Metric::bytes_rcvd})) +
                  sum({Metric::bytes_cout, Metric::bytes_put, Metric::bytes_get});
};

/// The line or the library that has most of a function's time. Not valid if there is none.
PathId main_detail_of(const Accounting& run, PathId function) {
  PathId found;
  double all = run.activity[function];
  for (PathId path{0}; path < run.activity.size(); ++path) {
    if (run.dimensions.tree[path].parent != function || !is_detail(run.dimensions.region_of(path))) continue;
    all += run.activity[path];
    if (!found.valid() || run.activity[path] > run.activity[found]) found = path;
  }
  return found.valid() && run.activity[found] > all / 2 ? found : PathId();
}

/// A sentence on where the time of a place in the program's work really goes, if there is more to tell.
std::string what_lies_behind(const Accounting& run, PathId place) {
  const auto name = [&](PathId path) { return quoted_name(run.dimensions.region_of(path).name); };
  if (run.purposes[place].time == "blocked") {
    const PathId other = hottest_of_posix_threads(run);
    const bool matters = other.valid() && run.activity[other] > run.activity[place] / 20;
    return matters ? fmt::format("Other threads run mostly {}.", name(other)) : "";
  }
  const PathId detail = main_detail_of(run, place);
  return detail.valid() ? fmt::format("The function spends most of its own time in {}.", name(detail)) : "";
}

/// Whether the analysis has left out records that might have shown a fault.
bool has_ignored_records(const Summary& summary) {
  using enum DefectKind;
  return std::ranges::any_of(std::array{unmatched_send, unmatched_receive, incomplete_collective,
                                        inconsistent_collective, unknown_record, skipped_location, unmatched_launch},
                             [&](DefectKind kind) { return summary.find(kind) != nullptr; });
}

}  // namespace

void word_work(Finding& finding, const Dimensions& dimensions) {
  apply(WorkWords(finding, dimensions).words(), finding);
}

void put_in_words(Finding& finding, const Accounting& run) {
  using enum FindingKind;
  finding.source = source_of(run.dimensions, finding.cause.path);
  if (finding.kind == slow_ranks && (finding.work.late == 0 || finding.cause.ranks.empty()))
    return word_shared_cores(finding, run);
  if (is_of_devices(finding.kind))
    return apply(device_words(finding, run, subject_of(run.dimensions, finding)), finding);
  const auto computes = [&](PathId path) { return run.purposes[path].category == Category::computation; };
  const bool is_in_work = finding.kind == serial_chain
                              ? std::ranges::any_of(finding.paths, computes)
                              : std::ranges::count(std::array{needless_sync, slow_polling, small_messages,
                                                              communication, file_io, thread_overhead, waiting},
                                                   finding.kind) == 0;
  is_in_work ? word_work(finding, run.dimensions) : apply(CallWords(finding, run).words(), finding);
  if (const std::string more = is_in_work ? what_lies_behind(run, finding.cause.path) : ""; !more.empty())
    finding.detail += (finding.detail.empty() ? "" : " ") + more;
}

void word_gains(std::span<Finding> findings, double run_time) {
  constexpr double noticeable = 0.02;
  const auto share = [&](double seconds) { return format_percent(std::max(seconds, 0.0) / run_time); };
  // What the change of a finding gains beyond its own, because those above it are made too.
  const auto uncovered = [&](std::size_t i) {
    return added_gain(findings, i) - findings[i].gain.value_or(Gain()).seconds;
  };
  for (std::size_t i = 0; i < findings.size(); ++i) {
    std::optional<Gain>& gain = findings[i].gain;
    if (!gain) continue;
    gain->amount = gain->seconds <= 0 ? "nothing"
                                      : fmt::format("{}{} of the run time ({})", gain->is_bound ? "at most " : "",
                                                    share(gain->seconds), format_seconds(gain->seconds));
    std::size_t last = i;
    while (last + 1 < findings.size() && uncovered(last + 1) > noticeable * run_time) ++last;
    if (last > i) {
      gain->amount += fmt::format(" alone, and {} with {}the next{}",
                                  share(findings[last].gain.value_or(Gain()).cumulative_seconds),
                                  i > 0 ? "those above and " : "", last > i + 1 ? fmt::format(" {}", last - i) : "");
    } else if (i > 0) {
      gain->amount +=
          fmt::format(" alone, and {} with {} above", share(gain->cumulative_seconds), i > 1 ? "those" : "the one");
    }
  }
}

std::string verdict_on(const Accounting& run, bool has_findings, bool is_inefficient,
                       std::optional<double> low_efficiency) {
  if (!(run.working_time > 0)) return "The run has no measured time to judge.";
  const std::string loss =
      fmt::format("{} of its time {}{}", format_percent(run.lost_time / run.working_time),
                  run.threads > run.ranks ? "waiting, in MPI or on threading" : "waiting or communicating",
                  run.working_time < 0.95 * run.allocation ? ", MPI's start and end aside" : "");
  if (const Defect* failure = run.summary.find(DefectKind::failed_run)) {
    return fmt::format("This run FAILED with {}. It spends {}.", failure->first_place, loss);
  }
  if (run.has_devices() && (has_findings || is_inefficient)) return fmt::format("This run {}.", device_use(run));
  if (low_efficiency && !run.has_devices()) {
    return fmt::format("This run has a parallel efficiency of only {:.2f}, though it spends just {}.", *low_efficiency,
                       loss);
  }
  if (has_findings) return fmt::format("This run spends {}.", loss);
  if (run.summary.is_partial()) return "Nothing stands out in the part of the run that could be read.";
  if (is_inefficient) return fmt::format("This run spends {}, but no loss is long enough to be worth fixing.", loss);
  if (run.summary.find(DefectKind::unknown_call) != nullptr) {
    return "Nothing stands out, but some of the run's communication is unknown.";
  }
  if (has_ignored_records(run.summary)) {
    return "Nothing stands out, but some records could not be used: see the defects." +
           (run.has_devices() ? fmt::format(" The run {}.{}", device_use(run), main_kernels(run)) : "");
  }
  return fmt::format("This run {} healthy: no cause stands out. It {}.{}", run.has_causes ? "is" : "looks",
                     run.has_devices() ? device_use(run) : "spends " + loss, main_kernels(run));
}

}  // namespace scout::insight
