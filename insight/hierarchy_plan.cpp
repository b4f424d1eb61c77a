#include "insight/hierarchy_plan.hpp"

#include <algorithm>
#include <string>

namespace scout::insight {
namespace {

bool is_met(const HierarchyRow& row, const Dimensions& dimensions, const std::vector<Purpose>& purposes) {
  switch (row.needs) {
    case Needs::nothing: return true;
    case Needs::mpi: return uses(dimensions, RegionClass::mpi);
    case Needs::openmp: return uses(dimensions, RegionClass::openmp);
    case Needs::pthread: return uses(dimensions, RegionClass::pthread);
    case Needs::use: return std::ranges::find(purposes, row.name, &Purpose::time) != purposes.end();
    case Needs::idle_threads: return has_idle_threads(dimensions);
    case Needs::peers: return dimensions.system.locations.size() > 1 && !uses(dimensions, RegionClass::pthread);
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

}  // namespace

HierarchyPlan::HierarchyPlan(const Dimensions& dimensions, const std::vector<Purpose>& purposes) {
  std::vector<std::size_t> open;  // the last row that was kept, and its ancestors
  const auto close_up_to = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_back()) {
      if (rows[open.back()]->rule != Rule::sum) continue;
      if (open.back() + 1 == rows.size()) {
        rows.pop_back();
        definitions.pop_back();
      } else {
        definitions[open.back()].unit = definitions.back().unit;
        definitions[open.back()].is_integer = definitions.back().is_integer;
      }
    }
  };
  for (const HierarchyRow& row : hierarchy_table()) {
    close_up_to(row.depth);
    const std::optional<std::size_t> source = source_of(row, dimensions);
    if (open.size() < row.depth || !source || !is_met(row, dimensions, purposes)) continue;
    MetricDefinition definition = dimensions.metrics[*source];
    definition.name = row.name;
    definition.display_name = row.display_name;
    if (row.rule != Rule::copy) definition.description = row.description;
    definition.parent = open.empty() ? std::nullopt : std::optional(open.back());
    definition.is_inclusive = false;
    open.push_back(rows.size());
    rows.push_back(&row);
    definitions.push_back(std::move(definition));
  }
  close_up_to(0);
}

std::optional<std::size_t> HierarchyPlan::find(std::string_view name) const {
  const auto found = std::ranges::find(rows, name, &HierarchyRow::name);
  return found == rows.end() ? std::nullopt : std::optional<std::size_t>(found - rows.begin());
}

std::vector<Purpose> purposes(const Report& report) {
  std::vector<Purpose> by_path = purposes(report.dimensions);
  const auto for_paths_with = [&](std::string_view name, auto use) {
    const std::optional<std::size_t> metric = report.dimensions.find_metric(name);
    if (!metric) return;
    // In a report that is derived already, a caller has the values of its callees too, but is not MPI.
    for (const Cell& cell : report.values[*metric]) {
      if (is_mpi(by_path[cell.path].activity)) use(by_path[cell.path]);
    }
  };
  const auto explain = [&](std::string_view time, std::initializer_list<std::string_view> signs) {
    for (const std::string_view sign : signs) {
      for_paths_with(sign, [&](Purpose& purpose) { purpose.time = purpose.time == "mpi" ? time : purpose.time; });
    }
  };
  for_paths_with("mpi_mgmt_wait", [](Purpose& purpose) { purpose.time = "mpi_mgmt_comm"; });
  explain("mpi_sync_collective", {"mpi_barrier_wait", "mpi_barrier_completion"});
  explain("mpi_collective", {"syncs_coll", "comms_cxch", "comms_csrc", "comms_cdst"});
  explain("mpi_point2point",
          {"syncs_send", "syncs_recv", "comms_send", "comms_recv", "mpi_latesender", "mpi_latereceiver"});
  return by_path;
}

void split_profile_bytes(Report& report, const std::vector<Purpose>& purposes) {
  Dimensions& dimensions = report.dimensions;
  const std::optional<std::size_t> sent = dimensions.find_metric("bytes_sent");
  const std::optional<std::size_t> received = dimensions.find_metric("bytes_received");
  if (!sent || !received || dimensions.find_metric("bytes_rcvd") || dimensions.metrics[*sent].is_inclusive) return;
  dimensions.metrics[*received].name = "bytes_rcvd";
  for (const auto& [metric, name] : {std::pair(*sent, "bytes_cout"), std::pair(*received, "bytes_cin")}) {
    dimensions.metrics.emplace_back(dimensions.metrics[metric]).name = name;
    Cells& collective = report.values.emplace_back();
    for (const Cell& cell : std::exchange(report.values[metric], {})) {
      (purposes[cell.path].time == "mpi_collective" ? collective : report.values[metric]).push_back(cell);
    }
  }
}

}  // namespace scout::insight
