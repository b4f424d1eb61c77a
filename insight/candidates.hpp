// The steps from a report to a finding. findings.cpp takes them in this order. An analysis has found the faults by a
// replay, and they only need explaining. In any other report, the findings are the largest losses.
//
// A delay is extra time on one rank or thread that makes others wait. Its delay costs are that waiting, charged to the
// call path and location of the delay: short-term costs for the waiting that it causes directly, and long-term costs
// for what those waits cause in turn. The analyzer stores both as metrics, a pair for each pattern.
#pragma once

#include "insight/findings.hpp"

namespace scout::insight {

/// The waiting of one pattern that a candidate causes.
struct CausedWaiting {
  const Pattern* pattern = nullptr;
  std::vector<Wait> chain;  ///< each makes the next, and the last is of the pattern; empty for idle threads
  bool is_traced = false;   ///< otherwise the report does not tell, and the chain is just the pattern's worst wait
};

/// A function that may deserve a finding, going by sums over all locations.
struct Candidate {
  [[nodiscard]] bool has(Metric cost) const { return std::ranges::count(costs, cost) > 0; }
  /// Whether the analysis has told which ranks are late.
  [[nodiscard]] bool has_ranks() const { return fault != nullptr && !fault->ranks.empty(); }

  FindingKind kind{};
  PathId place;               ///< the call path to name
  std::vector<PathId> paths;  ///< all that it sums up
  double seconds = 0;         ///< that are lost
  /// The metrics that add up to the loss: delay costs, or a pattern's waiting. If there are none, it is plain time.
  std::vector<Metric> costs;
  std::vector<CausedWaiting> caused = {};  ///< if the costs are delay costs
  std::vector<Wait> waits = {};            ///< in its own call paths, if those are what it loses
  const Fault* fault = nullptr;
};

/// The delay costs of waiting among ranks, among threads, and of idle threads.
struct DelayCosts {
  explicit DelayCosts(const Accounting& run);

  std::vector<Metric> of_ranks;
  std::vector<Metric> of_threads;
  std::vector<Metric> of_idle_time;
};
/// The sum of some metrics, by path.
std::vector<double> sum_by_path(const Accounting& run, std::span<const Metric> metrics);
Wait wait_at(const Accounting& run, const Pattern& pattern, PathId path);
/// Keeps the costs that occur in its call paths, and follows them to the waits.
void add_caused_waiting(Candidate& candidate, const Accounting& run);

/// Step 1 (faults.cpp). Its waits have no ranks yet.
Candidate explain_fault(const Accounting& run, const Fault& fault);
/// The heaviest call path of the function that causes over a third of all waiting among ranks, if one does.
PathId most_awaited_work(const Accounting& run);
/// Or else (candidates.cpp): the few functions that lose most, worst first.
std::vector<Candidate> find_candidates(const Accounting& run);
/// The largest waits, whatever their causes. They have no ranks yet either.
std::vector<Wait> worst_waits(const Accounting& run);

struct WaitSite {
  WaitKind kind{};
  PathId path;
};

/// From the wait that a delay causes directly to the last one.
using WaitChain = std::vector<WaitSite>;

/// Part of step 1 (wait_chains.cpp): for each pattern, the chain that carries most of the delay in `causes` to the call
/// path where most waiting of that pattern ends up. Empty for the patterns that the delay does not reach.
std::array<WaitChain, most_wait_kinds> heaviest_chains(std::span<const CauseLink> links,
                                                       std::span<const PathId> causes);

/// The threads on which a candidate's loss arises.
struct CausingLocations {
  std::vector<bool> includes;  ///< by location
  /// Whether they are late because they have more to do there. Otherwise all have about the same, and take turns.
  bool is_steady = false;
  LateAndOthers time = {};  ///< the mean of these threads in the function, and of the others
};

/// Step 2 (causing_locations.cpp). `cost` and `time` are the candidate's, by location.
CausingLocations find_causing_locations(const Accounting& run, const Candidate& candidate, std::vector<double> cost,
                                        const std::vector<double>& time);
/// The locations that have at least a quarter of the largest value.
std::vector<bool> prominent(const std::vector<double>& values);

// Step 3 (findings.cpp) keeps the costs of those locations, and judges whether that loss is worth fixing.

struct Words {
  std::string title;
  std::string detail;
  std::string advice;
  std::string condition = {};  ///< follows "if"
  bool is_bound = false;
};

/// Step 4 (wording.cpp): fills in the title, the detail, the advice, the source and the assumed change.
void put_in_words(Finding& finding, const Accounting& run);
/// The same for threads that were preempted (shared_cores.cpp).
void word_shared_cores(Finding& finding, const Accounting& run);
/// The part of it for a fault in the program's own work, which is named anew if samples know better.
void word_work(Finding& finding, const Dimensions& dimensions);
/// Says how much each gains, alone and with the others.
void word_gains(std::span<Finding> findings, double run_time);
/// `low_efficiency` is the parallel efficiency, if it is lower than the lost time suggests.
std::string verdict_on(const Accounting& run, bool has_findings, bool is_inefficient,
                       std::optional<double> low_efficiency);

}  // namespace scout::insight
