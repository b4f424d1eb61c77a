#include "insight/attribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "insight/candidates.hpp"
#include "insight/stuck.hpp"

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

  /// A sample in the C library has no callers, so it hangs below a function that calls MPI.
  [[nodiscard]] bool is_library_call(PathId path) const {
    const std::string_view function = name(path);
    const bool is_reserved = function.starts_with('[') || function.starts_with("MPI_") ||
                             function.starts_with("PMPI_") ||
                             (function.starts_with("__") && function.find("_MOD_") == std::string_view::npos);
    return !is_traced[path] && (is_reserved || (sources[path].empty() && !sources[parent(path)].empty()));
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

/// The samples of some gaps, by function, on the ranks of a finding and on others to compare them with.
class GapComparison {
 public:
  enum class With : std::uint8_t {
    other_ranks,
    all_work,  ///< the other ranks, in all gaps
    own_mean,  ///< what the same ranks would have if the gaps did not vary
    nothing,
  };

  GapComparison(const Finding& finding, const Dimensions& dimensions, const Samples& samples, const SampledTree& tree,
                With with)
      : tree_(tree), is_late_(dimensions.system.processes.size(), with == With::own_mean), own_(tree.size()) {
    for (const auto [first, last] : finding.cause.ranks) std::fill_n(is_late_.begin() + first, last - first + 1, true);
    late_ranks_ = static_cast<double>(std::ranges::count(is_late_, true));
    choose_gaps(finding, samples, with);
    for (const auto& [gap, rank, seconds] : samples.times) duration_ += counts_of(gap, rank, seconds / samples.period);
    std::vector<double> variation(own_.size());
    for (const Samples::Count& count : samples.counts) {
      own_[tree.of_samples[count.function]] += counts_of(count.gap, count.rank, static_cast<double>(count.samples));
      if (late_gaps_[count.gap]) variation[tree.of_samples[count.function]] += count.excess;
    }
    if (with == With::own_mean) take_off_variation(variation);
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

  /// The program's functions that do work themselves, with their callees. None if the samples are too few to tell.
  [[nodiscard]] std::vector<LateAndOthers> working_functions() const {
    constexpr double enough_samples = 100;
    std::vector<LateAndOthers> functions;
    std::vector<bool> is_counted(own_.size());
    for (PathId path{0}; path < own_.size() && computed_.late * late_ranks_ >= enough_samples; ++path) {
      const PathId parent = tree_.parent(path);
      is_counted[path] = parent.valid() && (is_counted[parent] || tree_.is_library_call(path));
      if (is_counted[path]) continue;
      SampleCounts own = own_[path];
      for (const PathId callee : tree_.children[path]) {
        if (tree_.is_library_call(callee) && !tree_.is_traced[path]) own += with_callees_[callee];
      }
      is_counted[path] = !tree_.is_traced[path] && own.late >= 0.1 * with_callees_[path].late;
      if (is_counted[path]) own = with_callees_[path];
      if (own.late * late_ranks_ >= enough_samples / 5) functions.push_back({own.late, own.others});
    }
    return functions;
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

  /// Ranks whose MPI calls differ have different gaps. If no other rank has those of the finding, their work is taken
  /// to be in the gaps that the late ranks lack.
  void choose_gaps(const Finding& finding, const Samples& samples, With with) {
    std::vector<bool> is_chosen(tree_.size(), with == With::all_work);
    for (const PathId path : finding.paths) {
      if (tree_.of_report[path].valid()) is_chosen[tree_.of_report[path]] = true;
    }
    for (const PathId path : tree_.of_samples) late_gaps_.push_back(is_chosen[path]);
    others_gaps_.resize(late_gaps_.size());
    if (with == With::nothing) return;
    others_gaps_ = late_gaps_;
    if (std::ranges::any_of(samples.times,
                            [&](const auto& time) { return late_gaps_[time.gap] && !is_late(time.rank); }))
      return;
    others_gaps_.assign(late_gaps_.size(), true);
    for (const Samples::Time& time : samples.times)
      others_gaps_[time.gap] = others_gaps_[time.gap] && !is_late(time.rank);
  }

  /// Only the proportions of the variation are known. It is taken to be half of all samples.
  void take_off_variation(std::span<const double> variation) {
    double samples = 0;
    double all = 0;
    for (std::size_t path = 0; path < own_.size(); ++path) {
      samples += own_[path].late;
      all += variation[path];
    }
    for (std::size_t path = 0; path < own_.size() && all > 0; ++path)
      own_[path].others = own_[path].late - variation[path] / all * samples / 2;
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
      const bool rest_is_even = rest.excess() / rest.late < part.excess() / part.late / 2;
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

std::optional<GapComparison::With> comparison_for(FindingKind kind) {
  switch (kind) {
    using enum FindingKind;
    case late_ranks: return GapComparison::With::other_ranks;
    case moving_load: return GapComparison::With::own_mean;
    // All functions are late alike, so the longest is late by most.
    case uneven_decomposition:
    case slow_ranks:
    case serial_chain:
    case no_progress: return GapComparison::With::nothing;
    default: return std::nullopt;
  }
}

/// Gaps are no functions: one gap can hold many, and one function can run in many gaps.
void reconsider_kind(Finding& finding, const GapComparison& all_work) {
  using enum FindingKind;
  if (finding.kind != late_ranks && finding.kind != uneven_decomposition) return;
  const std::vector<LateAndOthers> functions = all_work.working_functions();
  if (functions.empty() || all_work.computing_share() < 0.5 || !(finding.work.others > 0)) return;
  finding.kind = is_uneven_decomposition(functions) ? uneven_decomposition : late_ranks;
}

void attribute(Finding& finding, const GapComparison& comparison, const Dimensions& dimensions) {
  constexpr double least_computing = 0.15;  // ranks that share cores are off the CPU in proportion to their work
  constexpr double least_further = 0.1;
  const double least_first = finding.kind == FindingKind::late_ranks ? 0.25 : 0;
  const double computing = finding.kind == FindingKind::moving_load ? 1 : comparison.computing_share();
  std::vector<SampledFunction> functions = comparison.split();
  while (functions.size() > 1 && functions.back().share < least_further) functions.pop_back();
  if (computing >= least_computing && !functions.empty() && functions.front().share >= least_first) {
    finding.sampled = std::move(functions);
    finding.source = finding.sampled.front().source;
  }
  insight::word_work(finding, dimensions);
  const auto add = [&](const std::string& sentence) {
    finding.detail += (finding.detail.empty() ? "" : " ") + sentence;
  };
  if (!finding.sampled.empty()) {
    std::string shares = fmt::format("{} of the delay in {}", format_percent(finding.sampled.front().share),
                                     quoted_name(finding.sampled.front().call_path.back()));
    for (const SampledFunction& other : std::span(finding.sampled).subspan(1))
      shares += fmt::format(", {} in {}", format_percent(other.share), quoted_name(other.call_path.back()));
    add(fmt::format("Samples put {}.", shares));
  }
  if (computing < 0.5)
    add("Most of the extra time is off the CPU: asleep, in I/O, or waiting for threads or for a core.");
}

}  // namespace

void attribute_to_functions(Assessment& assessment, const Dimensions& dimensions, const Samples& samples) {
  if (!(samples.period > 0)) return;
  const SampledTree tree(dimensions, samples);
  for (std::vector<Finding>* findings : {&assessment.findings, &assessment.minor_findings}) {
    for (Finding& finding : *findings) {
      name_endless_function(finding, dimensions, samples);
      const bool is_in_gap = tree.of_report[finding.cause.path].valid() &&
                             dimensions.region_of(finding.cause.path).region_class == RegionClass::user;
      if (!is_in_gap) continue;
      reconsider_kind(finding, {finding, dimensions, samples, tree, GapComparison::With::all_work});
      if (const auto with = comparison_for(finding.kind))
        attribute(finding, {finding, dimensions, samples, tree, *with}, dimensions);
    }
  }
}

}  // namespace scout
