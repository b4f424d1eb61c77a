#include "insight/regression/gains.hpp"

#include "insight/attribution.hpp"

namespace scout {
namespace {

constexpr double notably_smaller = 0.75;
constexpr double least_decrease = 0.01;  // of the run time

NamedFinding named(const Finding& finding, const Dimensions& dimensions, bool is_minor) {
  NamedFinding result{.kind = finding.kind,
                      .title = finding.title,
                      .call_path = names_below_program(dimensions, finding.cause.path),
                      .gap = {},
                      .is_minor = is_minor,
                      .seconds = finding.seconds,
                      .gain = finding.gain};
  if (finding.sampled.empty()) {
    result.needs_caller = finding.paths.size() <= 1 && needs_caller(dimensions.region_of(finding.cause.path));
  } else {
    result.gap = std::exchange(result.call_path, finding.sampled.front().call_path);
    const bool starts_at_program = result.gap.size() < dimensions.names_of(finding.cause.path).size();
    if (starts_at_program && result.call_path.size() > 1) result.call_path.erase(result.call_path.begin());
  }
  return result;
}

bool has_same_path(const NamedFinding& one, const NamedFinding& other) { return one.call_path == other.call_path; }

bool has_same_function(const NamedFinding& one, const NamedFinding& other) {
  const auto caller_of = [](const NamedFinding& of) { return of.call_path.size() > 1 ? of.call_path.rbegin()[1] : ""; };
  return one.call_path.back() == other.call_path.back() &&
         (!one.needs_caller || !other.needs_caller || caller_of(one) == caller_of(other));
}

/// With too few samples, a finding stays with its gap.
bool has_same_gap(const NamedFinding& one, const NamedFinding& other) {
  return one.gap == other.call_path || other.gap == one.call_path;
}

/// These are faults of all work, whichever function happens to stand for it.
bool is_of_all_work(const NamedFinding& one, const NamedFinding& /*other*/) {
  return one.kind == FindingKind::uneven_decomposition || one.kind == FindingKind::slow_ranks;
}

/// For each earlier finding, the later one of the same fault. The surest pairs are made first.
std::vector<std::optional<std::size_t>> successors_of(std::span<const NamedFinding> earlier,
                                                      std::span<const NamedFinding> later) {
  std::vector<std::optional<std::size_t>> successors(earlier.size());
  for (const auto is_same : {has_same_path, has_same_function, has_same_gap, is_of_all_work}) {
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      for (std::size_t j = 0; j < later.size() && !successors[i]; ++j) {
        if (earlier[i].kind == later[j].kind && is_same(earlier[i], later[j]) && std::ranges::count(successors, j) == 0)
          successors[i] = j;
      }
    }
  }
  return successors;
}

/// What a fix gains alone, or else once the findings above it are fixed, which may hide it.
std::optional<double> worth_of(const RunFindings& run, std::size_t index) {
  const std::optional<Gain>& gain = run.findings[index].gain;
  if (!gain) return std::nullopt;
  double above = 0;
  for (const NamedFinding& finding : std::span(run.findings).first(index)) {
    if (finding.gain) above = finding.gain->cumulative_seconds;
  }
  return std::max(gain->seconds, gain->cumulative_seconds - above);
}

Fate fate_of(const RunFindings& before, std::size_t earlier, const RunFindings& after, std::size_t later) {
  const std::optional<double> old_worth = worth_of(before, earlier);
  const std::optional<double> new_worth = worth_of(after, later);
  const auto threads = static_cast<double>(before.threads);
  const auto [was, is] = old_worth && new_worth ? std::pair(*old_worth, *new_worth)
                                                : std::pair(before.findings[earlier].seconds / threads,
                                                            after.findings[later].seconds / threads);
  if (is > notably_smaller * was || was - is < least_decrease * before.run_time) return Fate::remains;
  return after.findings[later].is_minor ? Fate::gone : Fate::smaller;
}

/// The replay has tried each change alone, and the first few together. Any other choice gains about the sum of such
/// parts, but no more than all changes down to its last one.
void add_prediction(Realisation& result) {
  bool are_first_few = true;
  std::size_t fixed = 0;
  for (const FindingChange& change : result.findings) {
    const std::optional<Gain>& gain = change.finding.gain;
    const bool is_fixed = change.fate != Fate::remains;
    if (!gain) {
      result.is_estimate |= is_fixed;
    } else if (!is_fixed) {
      are_first_few = false;
    } else {
      result.is_bound |= gain->is_bound;
      result.is_estimate |= ++fixed > 1 && !are_first_few;
      const double with_this = std::min(result.predicted + gain->seconds, gain->cumulative_seconds);
      result.predicted = are_first_few ? gain->cumulative_seconds : fixed == 1 ? gain->seconds : with_this;
    }
  }
}

}  // namespace

std::optional<RunFindings> findings_of(const Measurement& run) {
  if (!why_partial(run).empty()) return std::nullopt;
  const auto& [dimensions, values] = run.report;
  Assessment assessment = assess(dimensions, values, run.summary);
  if (!assessment.has_causes) return std::nullopt;
  attribute_to_functions(assessment, dimensions, run.samples);
  RunFindings result{.ranks = dimensions.system.processes.size(),
                     .threads = static_cast<std::size_t>(
                         std::ranges::count(dimensions.system.locations, false, &Location::is_accelerator)),
                     .run_time = assessment.run_time,
                     .has_hidden_waits = assessment.has_hidden_waits,
                     .findings = {}};
  for (const Finding& finding : assessment.findings) result.findings.push_back(named(finding, dimensions, false));
  for (const Finding& finding : assessment.minor_findings) result.findings.push_back(named(finding, dimensions, true));
  return result;
}

bool has_prediction(const RunFindings& run) {
  return std::ranges::any_of(run.findings,
                             [](const NamedFinding& finding) { return finding.gain && !finding.is_minor; });
}

std::optional<Realisation> realisation_of(const RunFindings& before, const RunFindings& after) {
  const bool are_alike = before.ranks == after.ranks && before.threads == after.threads &&
                         before.has_hidden_waits == after.has_hidden_waits;
  if (!are_alike || !has_prediction(before) || !(after.run_time > 0)) return std::nullopt;
  const std::span earlier(before.findings.begin(), std::ranges::find_if(before.findings, &NamedFinding::is_minor));
  const std::vector<std::optional<std::size_t>> successors = successors_of(earlier, after.findings);

  Realisation result;
  result.gained = before.run_time - after.run_time;
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    const std::optional<std::size_t> later = successors[i];
    const Fate fate = later ? fate_of(before, i, after, *later) : Fate::gone;
    result.findings.push_back({fate, i + 1, earlier[i], later ? after.findings[*later].gain : std::nullopt});
  }
  add_prediction(result);
  for (std::size_t j = 0; j < after.findings.size(); ++j) {
    const NamedFinding& finding = after.findings[j];
    if (!finding.is_minor && std::ranges::count(successors, j) == 0)
      result.findings.push_back({Fate::appeared, j + 1, finding, {}});
  }
  return result;
}

}  // namespace scout
