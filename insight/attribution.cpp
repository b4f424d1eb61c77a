#include "insight/attribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace scout {
namespace {

/// The call paths of the samples, with equal names under one parent as one, and how they relate to the report's.
struct SampledTree : NameTree {
  SampledTree(const Dimensions& dimensions, const Samples& samples) {
    for (const auto& [caller, name, source] : samples.paths) {
      const PathId path = of_samples.emplace_back(child(caller.valid() ? of_samples[caller] : caller, name));
      if (path < sources.size()) continue;
      sources.push_back(source);
      children.emplace_back();
      if (caller.valid()) children[parent(path)].push_back(path);
    }
    is_traced.resize(size());
    for (const auto [caller, region] : dimensions.tree) {
      of_report.push_back(find(caller.valid() ? of_report[caller] : caller, dimensions.regions[region].name));
      if (of_report.back().valid()) is_traced[of_report.back()] = true;
    }
  }

  std::vector<std::string> sources;
  std::vector<std::vector<PathId>> children;
  std::vector<bool> is_traced;  ///< it calls MPI
  std::vector<PathId> of_samples;
  std::vector<PathId> of_report;
};

/// Samples per rank, on the late ranks and on the others.
struct SampleCounts {
  double late = 0;
  double others = 0;
  double variance = 0;  ///< of their difference

  [[nodiscard]] double excess() const { return late - others; }
  [[nodiscard]] bool is_beyond_chance() const { return excess() > 2 * std::sqrt(variance); }
  SampleCounts operator-(const SampleCounts& part) const {
    return {late - part.late, others - part.others, variance - part.variance};
  }
  void operator+=(const SampleCounts& more) {
    *this = {late + more.late, others + more.others, variance + more.variance};
  }
};

/// Compares the late ranks of one finding with the others.
class GapComparison {
 public:
  GapComparison(const Finding& finding, const Dimensions& dimensions, const Samples& samples, const SampledTree& tree)
      : tree_(tree), is_late_(dimensions.system.processes.size()), own_(tree.size()) {
    for (const auto [first, last] : finding.cause.ranks) std::fill_n(is_late_.begin() + first, last - first + 1, true);
    late_ranks_ = static_cast<double>(std::ranges::count(is_late_, true));
    choose_gaps(finding, samples);
    for (const auto& [gap, rank, seconds] : samples.times) duration_ += counts_of(gap, rank, seconds / samples.period);
    for (const auto& [gap, rank, function, count, excess] : samples.counts) {
      own_[tree.of_samples[function]] += counts_of(gap, rank, static_cast<double>(count));
    }
    with_callees_ = own_;
    for (std::size_t path = own_.size(); path-- > 0;) {
      computed_ += own_[path];
      late_by_name_[tree.name(PathId(path))] += with_callees_[path].late;
      if (const PathId parent = tree.parent(PathId(path)); parent.valid()) with_callees_[parent] += with_callees_[path];
    }
  }

  /// The part of the late ranks' extra time in which they used the CPU.
  [[nodiscard]] double computing_share() const {
    return duration_.is_beyond_chance() ? std::clamp(computed_.excess() / duration_.excess(), 0.0, 1.0) : 1;
  }

  /// Largest first. It compares the own code of the functions that call MPI, and their other callees.
  [[nodiscard]] std::vector<SampledFunction> split() const {
    std::vector<SampledFunction> functions;
    double total = 0;
    for (PathId path{0}; path < own_.size(); ++path) {
      const PathId parent = tree_.parent(path);
      const bool is_traced = tree_.is_traced[path];
      if (!is_traced && parent.valid() && !tree_.is_traced[parent]) continue;
      const SampleCounts& counts = is_traced ? own_[path] : with_callees_[path];
      total += std::max(counts.excess(), 0.0);
      if (!counts.is_beyond_chance()) continue;
      const PathId function = is_traced ? path : narrow_down(path);
      const double excess = is_traced ? counts.excess() : std::min(with_callees_[function].excess(), counts.excess());
      functions.push_back({tree_.names_of(function), tree_.sources[function], excess});
    }
    for (SampledFunction& function : functions) function.share /= total;
    std::ranges::stable_sort(functions, std::greater(), &SampledFunction::share);
    return functions;
  }

 private:
  [[nodiscard]] bool is_late(Rank rank) const { return rank < is_late_.size() && is_late_[rank]; }

  /// Ranks whose MPI calls differ have different gaps. If no other rank has that of the finding, their work is taken
  /// to be in the gaps that the late ranks lack.
  void choose_gaps(const Finding& finding, const Samples& samples) {
    const PathId cause = tree_.of_report[finding.cause.path];
    for (const PathId path : tree_.of_samples) {
      late_gaps_.push_back(finding.path_count > 1 ? tree_.name(path) == tree_.name(cause) : path == cause);
    }
    others_gaps_ = late_gaps_;
    if (std::ranges::any_of(samples.times,
                            [&](const auto& time) { return late_gaps_[time.gap] && !is_late(time.rank); }))
      return;
    others_gaps_.assign(late_gaps_.size(), true);
    for (const Samples::Time& time : samples.times)
      others_gaps_[time.gap] = others_gaps_[time.gap] && !is_late(time.rank);
  }

  [[nodiscard]] SampleCounts counts_of(PathId gap, Rank rank, double samples) const {
    if (rank >= is_late_.size() || !(is_late(rank) ? late_gaps_ : others_gaps_)[gap]) return {};
    const double ranks = is_late(rank) ? late_ranks_ : static_cast<double>(is_late_.size()) - late_ranks_;
    const double mean = samples / ranks;
    return {is_late(rank) ? mean : 0, is_late(rank) ? 0 : mean, mean / ranks};
  }

  /// Goes on to a callee that has most of the excess, as long as that tells more: not to a helper that others use too,
  /// and not from a function that is as uneven in its other work.
  [[nodiscard]] PathId narrow_down(PathId path) const {
    while (!tree_.children[path].empty()) {
      const PathId callee =
          std::ranges::max(tree_.children[path], {}, [&](PathId of) { return with_callees_[of].excess(); });
      const SampleCounts& whole = with_callees_[path];
      const SampleCounts& part = with_callees_[callee];
      const SampleCounts rest = whole - part;
      const bool has_most = part.excess() >= whole.excess() * 2 / 3;
      const bool is_helper = late_by_name_.at(tree_.name(callee)) > 1.25 * part.late;
      const bool is_all = rest.late <= 0.03 * whole.late;
      const bool rest_is_even =
          rest.late >= 0.1 * whole.late && rest.excess() / rest.late < part.excess() / part.late / 2;
      if (!has_most || is_helper || !(is_all || rest_is_even)) break;
      path = callee;
    }
    return path;
  }

  const SampledTree& tree_;
  std::vector<bool> is_late_;
  double late_ranks_ = 0;
  std::vector<bool> late_gaps_;
  std::vector<bool> others_gaps_;
  SampleCounts duration_;  ///< in periods
  SampleCounts computed_;
  std::vector<SampleCounts> own_;
  std::vector<SampleCounts> with_callees_;
  std::map<std::string_view, double> late_by_name_;
};

void reword(Finding& finding, const Dimensions& dimensions, double all_waiting) {
  const SampledFunction& first = finding.sampled.front();
  const double share = first.share * finding.seconds / std::max(all_waiting, finding.seconds);
  finding.title = fmt::format("{} on {} causes an estimated {} of all waiting", quoted_name(first.call_path.back()),
                              format_ranks(dimensions, finding.cause), format_percent(share));
  finding.source = first.source;
  std::string shares = fmt::format("{} of the delay in it", format_percent(first.share));
  for (const SampledFunction& other : std::span(finding.sampled).subspan(1)) {
    shares += fmt::format(", {} in {}", format_percent(other.share), quoted_name(other.call_path.back()));
  }
  constexpr std::string_view subject = "It ";
  const std::string gap = "The " + dimensions.region_of(finding.cause.path).name + ' ';
  if (finding.detail.starts_with(subject)) finding.detail.replace(0, subject.size(), gap);
  finding.detail = fmt::format("Samples put {}. {}", shares, finding.detail);
}

void attribute(Finding& finding, const GapComparison& comparison, const Dimensions& dimensions, double all_waiting) {
  constexpr double least_computing = 0.15;  // ranks that share cores are off the CPU in proportion to their work
  constexpr double least_first = 0.25;
  constexpr double least_further = 0.1;
  const double computing = comparison.computing_share();
  std::vector<SampledFunction> functions = comparison.split();
  std::erase_if(functions, [](const SampledFunction& function) { return function.share < least_further; });
  if (computing >= least_computing && !functions.empty() && functions.front().share >= least_first) {
    finding.sampled = std::move(functions);
    reword(finding, dimensions, all_waiting);
  }
  if (computing < 0.5) {
    finding.detail += " Most of the extra time is off the CPU: asleep, in I/O, or waiting for threads or for a core.";
  }
}

}  // namespace

void attribute_to_functions(Assessment& assessment, const Dimensions& dimensions, const Samples& samples) {
  if (!(samples.period > 0)) return;
  const SampledTree tree(dimensions, samples);
  for (std::vector<Finding>* findings : {&assessment.findings, &assessment.minor_findings}) {
    for (Finding& finding : *findings) {
      if (finding.kind != FindingKind::late_ranks || !tree.of_report[finding.cause.path].valid()) continue;
      attribute(finding, GapComparison(finding, dimensions, samples, tree), dimensions, assessment.waiting);
    }
  }
}

}  // namespace scout
