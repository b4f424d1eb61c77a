// Where the loss of a finding lies in the explorer. The page adds these values up, and says so if they differ from it.
#include "io/html/data.hpp"

namespace scout::html {
namespace {

/// Some of the explorer's metrics. Each of those leaves out its children, so they are chosen with their subtrees.
class MetricChoice {
 public:
  explicit MetricChoice(const std::vector<MetricDefinition>& metrics) : metrics_(metrics), is_chosen(metrics.size()) {}

  void set(std::string_view name, bool chosen = true) {
    std::vector<bool> is_within(metrics_.size());
    for (std::size_t id = 0; id < metrics_.size(); ++id) {
      const std::optional<std::size_t> parent = metrics_[id].parent;
      is_within[id] = metrics_[id].name == name || (parent && is_within[*parent]);
      if (is_within[id]) is_chosen[id] = chosen;
    }
  }
  void set_waiting(bool chosen, bool (Pattern::*applies)() const = &Pattern::has_metric) {
    for (const Pattern& pattern : waiting_patterns()) {
      if ((pattern.*applies)()) set(pattern.metric.name, chosen);
    }
  }

 private:
  const std::vector<MetricDefinition>& metrics_;

 public:
  std::vector<bool> is_chosen;
};

/// Threads that wait while another runs a task have no delay costs. Their loss is their time in the barrier.
bool is_lost_in_barriers(const Finding& finding) {
  return finding.kind == FindingKind::late_threads && finding.costs.empty() && finding.symptoms.empty();
}

std::span<const PathId> paths_of(const Finding& finding, const Summary& summary) {
  for (const Fault& fault : summary.faults ? std::span(*summary.faults) : std::span<const Fault>()) {
    if (is_lost_in_barriers(finding) && fault.kind == finding.kind && finding.gain &&
        finding.gain->seconds == fault.gain)
      return fault.paths;
  }
  return finding.paths.empty() ? std::span(&finding.cause.path, 1) : std::span(finding.paths);
}

std::vector<bool> metrics_of(const Finding& finding, const Breakdown& breakdown) {
  using enum FindingKind;
  MetricChoice choice(breakdown.metrics);
  if (finding.kind == idle_devices || finding.kind == device_transfers) {
    choice.set(describe(finding.kind == idle_devices ? Metric::delay_device_idle : Metric::device_copy_time).name);
  } else if (!finding.costs.empty()) {
    for (const Metric cost : finding.costs) choice.set(describe(cost).name);
  } else if (finding.kind == serial_code) {
    choice.set("omp_idle_threads");
  } else if (finding.kind == needless_sync || is_lost_in_barriers(finding)) {
    choice.set("execution");
  } else if (!finding.symptoms.empty()) {
    choice.set_waiting(true, finding.kind == no_progress ? &Pattern::is_for_progress : &Pattern::has_metric);
  } else {
    choice.set("execution");
    choice.set_waiting(false);
    choice.set(finding.kind == thread_overhead ? "comp" : "omp_management", false);
  }
  return std::move(choice.is_chosen);
}

Json chosen_json(Block& block, const std::vector<bool>& is_chosen) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < is_chosen.size(); ++i) {
    if (is_chosen[i]) chosen.push_back(i);
  }
  return block.column<std::uint16_t>(chosen);
}

}  // namespace

Json finding_cells(Block& block, const Finding& finding, const PageContent& content, const ShownPaths& shown) {
  const Breakdown& breakdown = content.breakdown;
  std::vector<bool> paths(shown.paths.size(), finding.kind == FindingKind::no_progress);
  for (const PathId path : paths_of(finding, content.summary)) {
    if (path.valid()) paths[static_cast<std::size_t>(shown.number_of(path))] = true;
  }
  std::vector<bool> groups(breakdown.groups.size(), finding.locations.empty() || is_of_devices(finding.kind));
  for (LocationId location{0}; location < finding.locations.size(); ++location) {
    if (finding.locations[location]) groups[breakdown.groups.group_of(location)] = true;
  }
  return {{"metrics", chosen_json(block, metrics_of(finding, breakdown))},
          {"paths", chosen_json(block, paths)},
          {"groups", chosen_json(block, groups)}};
}

}  // namespace scout::html
