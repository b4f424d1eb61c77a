// Chooses the derived metrics of a report, and takes them out of one that has them already.
#include "insight/hierarchy_plan.hpp"

namespace scout {
namespace insight {
namespace {

const HierarchyRow* find_row(std::string_view name) {
  const auto row = std::ranges::find(hierarchy_table(), name, &HierarchyRow::name);
  return row == hierarchy_table().end() ? nullptr : &*row;
}

bool is_met(const HierarchyRow& row, const Dimensions& dimensions, const std::vector<Purpose>& purposes) {
  switch (row.needs) {
    case Needs::nothing: return true;
    case Needs::mpi: return uses(dimensions, RegionClass::mpi);
    case Needs::openmp: return uses(dimensions, RegionClass::openmp);
    case Needs::pthread: return uses(dimensions, RegionClass::pthread);
    case Needs::use: return std::ranges::find(purposes, row.name, &Purpose::time) != purposes.end();
    case Needs::system:
      return std::ranges::any_of(dimensions.regions, [](const Region& region) {
        return is_estimate(region) || is_system_time(region) ||
               (region.region_class == RegionClass::user && region.role == "file io");
      });
    case Needs::peers: return dimensions.system.locations.size() > 1 && !uses(dimensions, RegionClass::pthread);
    case Needs::devices: return std::ranges::any_of(dimensions.system.locations, &Location::is_accelerator);
  }
  return false;
}

/// The metric of the input that gives a row its unit. A row without one would only show zeros that nobody measured.
std::optional<std::size_t> source_of(const HierarchyRow& row, const Dimensions& dimensions) {
  switch (row.rule) {
    case Rule::copy: return dimensions.find_metric(row.name);
    case Rule::visits_of: return dimensions.find_metric("visits");
    case Rule::difference:
      return dimensions.find_metric(row.subtrahend) ? dimensions.find_metric(row.minuend) : std::nullopt;
    default: return dimensions.find_metric("time");
  }
}

void keep_metrics(Report& report, auto is_kept) {
  std::vector<std::optional<std::size_t>> new_ids(report.values.size());
  std::vector<MetricDefinition> metrics = std::exchange(report.dimensions.metrics, {});
  Values values = std::exchange(report.values, {});
  for (std::size_t id = 0; id < metrics.size(); ++id) {
    if (!is_kept(metrics[id])) continue;
    if (std::optional<std::size_t>& parent = metrics[id].parent) parent = new_ids[*parent];
    new_ids[id] = report.values.size();
    report.dimensions.metrics.push_back(std::move(metrics[id]));
    report.values.push_back(std::move(values[id]));
  }
}

void undo_derivation(Report& report) {
  Dimensions& dimensions = report.dimensions;
  keep_metrics(report, [](const MetricDefinition& metric) {
    const HierarchyRow* row = find_row(metric.name);
    return row == nullptr || row->rule == Rule::copy || row->name == "time" || row->name == "omp_idle_threads";
  });
  for (std::size_t metric = 0; metric < report.values.size(); ++metric) {
    if (!std::exchange(dimensions.metrics[metric].is_inclusive, false)) continue;
    report.values[metric] = to_exclusive(report.values[metric], dimensions.tree);
  }
  if (const std::optional<std::size_t> time = dimensions.find_metric("time")) {
    for_each_exclusive_term(dimensions, report.values, "omp_idle_threads", [&](const Cell& cell) {
      report.values[*time].push_back({cell.path, cell.location, -cell.value});
    });
    merge_duplicates(report.values[*time]);
  }
  keep_metrics(report, [](const MetricDefinition& metric) { return metric.name != "omp_idle_threads"; });
}

void split_profile_bytes(Report& report) {
  Dimensions& dimensions = report.dimensions;
  const std::optional<std::size_t> sent = dimensions.find_metric("bytes_sent");
  const std::optional<std::size_t> received = dimensions.find_metric("bytes_received");
  if (!sent || !received || dimensions.find_metric("bytes_rcvd")) return;
  const std::vector<Purpose> by_path = purposes(dimensions);
  dimensions.metrics[*received].name = "bytes_rcvd";
  for (const auto& [metric, name] : {std::pair(*sent, "bytes_cout"), std::pair(*received, "bytes_cin")}) {
    dimensions.metrics.emplace_back(dimensions.metrics[metric]).name = name;
    Cells& collective = report.values.emplace_back();
    for (const Cell& cell : std::exchange(report.values[metric], {})) {
      (by_path[cell.path].time == "mpi_collective" ? collective : report.values[metric]).push_back(cell);
    }
  }
}

}  // namespace

HierarchyPlan::HierarchyPlan(const Dimensions& dimensions) {
  add_hierarchy(dimensions);
  add_term(dimensions, "time", "time", 1);
  add_term(dimensions, "comp", "omp_management", -1);
  add_others(dimensions);
}

void HierarchyPlan::add_hierarchy(const Dimensions& dimensions) {
  const std::vector<Purpose> by_path = purposes(dimensions);
  std::vector<std::size_t> open;  // the last metric that was kept, and its ancestors
  const auto close_up_to = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_back()) {
      if (rules[open.back()] != Rule::sum) continue;
      if (open.back() + 1 == metrics.size()) {  // a sum of nothing
        ids_.erase(metrics.back().name);
        metrics.pop_back();
        rules.pop_back();
      } else {
        metrics[open.back()].unit = metrics.back().unit;
        metrics[open.back()].is_integer = metrics.back().is_integer;
      }
    }
  };
  for (const HierarchyRow& row : hierarchy_table()) {
    close_up_to(row.depth);
    const std::optional<std::size_t> source = source_of(row, dimensions);
    if (open.size() < row.depth || !source || !is_met(row, dimensions, by_path)) continue;
    MetricDefinition& metric = metrics.emplace_back(dimensions.metrics[*source]);
    metric.name = row.name;
    metric.display_name = row.display_name;
    if (row.rule != Rule::copy) metric.description = row.description;
    metric.parent = open.empty() ? std::nullopt : std::optional(open.back());
    metric.is_inclusive = false;
    ids_[row.name] = open.emplace_back(rules.size());
    rules.push_back(row.rule);
    if (row.rule == Rule::copy) add_term(dimensions, row.name, row.name, 1);
    if (row.rule == Rule::difference) {
      add_term(dimensions, row.name, row.minuend, 1);
      add_term(dimensions, row.name, row.subtrahend, -1);
    }
  }
  close_up_to(0);
}

void HierarchyPlan::add_others(const Dimensions& dimensions) {
  std::vector<std::optional<std::size_t>> new_ids(dimensions.metrics.size());
  for (std::size_t id = 0; id < dimensions.metrics.size(); ++id) {
    if (find_row(dimensions.metrics[id].name) != nullptr) continue;
    new_ids[id] = metrics.size();
    terms.push_back({metrics.size(), id, 1});
    rules.push_back(Rule::copy);
    MetricDefinition& metric = metrics.emplace_back(dimensions.metrics[id]);
    if (metric.parent) metric.parent = new_ids[*metric.parent];
    metric.is_inclusive = false;
  }
}

void HierarchyPlan::add_term(const Dimensions& dimensions, std::string_view output, std::string_view input,
                             double factor) {
  const std::optional<std::size_t> to = find(output);
  const std::optional<std::size_t> from = dimensions.find_metric(input);
  if (to && from) terms.push_back({*to, *from, factor});
}

std::optional<std::size_t> HierarchyPlan::find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace insight

void normalise(Report& report) {
  if (report.dimensions.find_metric("execution")) insight::undo_derivation(report);
  insight::split_profile_bytes(report);
}

}  // namespace scout
