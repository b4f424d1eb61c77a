// Derives one call path at a time, as dense rows over the locations.
#include "scout/hierarchy.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "insight/grouped.hpp"
#include "insight/hierarchy_plan.hpp"

namespace scout {
namespace {

using namespace insight;

/// The values of one metric and call path, by location. Empty if they are all zero, as most are.
using Row = std::vector<double>;

void add_row(Row& sum, const Row& row, double factor = 1) {
  if (row.empty()) return;
  sum.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) sum[i] += factor * row[i];
}

class Deriver {
 public:
  Deriver(const Report& report, std::vector<Purpose> purposes)
      : report_(report),
        dimensions_(report.dimensions),
        system_(dimensions_.system),
        purposes_(std::move(purposes)),
        plan_(dimensions_, purposes_),
        has_openmp_(uses(dimensions_, RegionClass::openmp)),
        rows_(plan_.rows.size()) {
    find_openmp_subtrees();
    find_critical_excess();
  }

  [[nodiscard]] const std::vector<MetricDefinition>& definitions() const { return plan_.definitions; }

  Values derive() {
    Values values(rows_.size());
    for (PathId path{0}; path < dimensions_.tree.size(); ++path) {
      derive_path(path);
      for (std::size_t metric = 0; metric < rows_.size(); ++metric) {
        for (LocationId location{0}; const double value : rows_[metric]) {
          if (value != 0) values[metric].push_back({path, location, value});
          ++location;
        }
        rows_[metric].clear();
      }
    }
    return values;
  }

 private:
  void for_each_term(std::string_view name, auto use) const {
    if (const auto metric = dimensions_.find_metric(name)) {
      for_each_exclusive_term(dimensions_, report_.values, *metric, use);
    }
  }

  /// Adds a row of the input.
  void add_input(Row& row, std::string_view name, PathId path, double factor = 1) {
    auto input = inputs_.find(name);
    if (input == inputs_.end()) {
      Grouped by_path(dimensions_.tree.size(), std::mem_fn(&Cell::path), [&](auto use) { for_each_term(name, use); });
      input = inputs_.emplace(name, std::move(by_path)).first;
    }
    add_cells(row, input->second[path], factor);
  }

  void add_cells(Row& row, std::span<const Cell> cells, double factor = 1) const {
    if (!cells.empty()) row.resize(system_.locations.size());
    for (const Cell& cell : cells) row[cell.location] += factor * cell.value;
  }

  /// The row of a derived metric. What goes into that of a metric which is left out is lost.
  Row& output(std::string_view name) {
    const auto [place, is_new] = outputs_.try_emplace(name);
    if (is_new) place->second = plan_.find(name);
    const std::optional<std::size_t> metric = place->second;
    if (!metric) discarded_.clear();
    return metric ? rows_[*metric] : discarded_;
  }

  /// Adds to a metric, and to those above it that have the same rule.
  void add_upwards(std::string_view name, Rule rule, const Row& row) {
    for (auto metric = plan_.find(name); metric; metric = plan_.definitions[*metric].parent) {
      if (plan_.rows[*metric]->rule == rule) add_row(rows_[*metric], row);
    }
  }

  void derive_path(PathId path) {
    Row time;
    Row visits;
    add_input(time, "time", path);
    add_input(visits, "visits", path);
    add_upwards(purposes_[path].time, Rule::time_of, time);
    if (!purposes_[path].visits.empty()) add_upwards(purposes_[path].visits, Rule::visits_of, visits);
    for (std::size_t metric = 0; metric < rows_.size(); ++metric) {
      const HierarchyRow& row = *plan_.rows[metric];
      if (row.rule == Rule::copy) add_input(rows_[metric], row.name, path);
      if (row.rule == Rule::difference) {
        add_input(rows_[metric], row.minuend, path);
        add_input(rows_[metric], row.subtrahend, path, -1);
      }
    }

    add_input(output("comp"), "omp_management", path, -1);
    if (purposes_[path].time == "mpi_point2point") add_input(output("mpi_point2point"), "mpi_nbc_wait", path, -1);
    if (purposes_[path].time != "mpi_collective") add_input(output("mpi_collective"), "mpi_nbc_wait", path);
    add_input(output("critical_path_imbalance"), "critical_path", path, critical_excess_[path]);
    add_row(output("time"), time);
    if (plan_.find("omp_idle_threads")) derive_idle_threads(path, time);
    if (plan_.find("imbalance")) derive_imbalance(path, visits);

    for (std::size_t metric = rows_.size(); metric-- > 0;) {
      const std::optional<std::size_t> parent = plan_.definitions[metric].parent;
      if (parent && plan_.rows[*parent]->rule == Rule::sum) add_row(rows_[*parent], rows_[metric]);
    }
  }

  /// A worker idles while its master is outside OpenMP, and for as long as the master stays longer in it.
  void derive_idle_threads(PathId path, Row time) {
    constexpr double rounding = 1e-10;
    const bool is_root = openmp_root_[path] == path;
    if (is_root) {
      time.clear();
      add_cells(time, (*openmp_time_)[path]);  // NOLINT(bugprone-unchecked-optional-access): set by the constructor
    } else if (openmp_root_[path].valid()) {
      return;
    }
    Row idle(time.size());
    for (std::size_t id = 0; id < time.size(); ++id) {
      const Location& location = system_.locations[id];
      if (location.thread == 0 || location.is_accelerator) continue;
      const double gap = time[system_.processes[location.rank].first_location] - (is_root ? time[id] : 0);
      if (!is_root || gap >= rounding) idle[id] = gap;
    }
    add_row(output("omp_idle_threads"), idle);
    add_row(output("time"), idle);
    if (is_root) add_row(output("omp_limited_parallelism"), idle);
  }

  void derive_imbalance(PathId path, Row visits) {
    const Row& work = output("comp");
    const bool all_take_part = is_in_parallel_[path];
    const std::size_t peers = all_take_part ? system_.locations.size() : system_.processes.size();
    const double mean = std::accumulate(work.begin(), work.end(), 0.0) / static_cast<double>(peers);
    if (mean == 0) return;

    const std::size_t width = work.size();
    visits.resize(width);
    const bool counts_visitors = all_take_part || !has_openmp_;
    const bool has_one_visitor = std::ranges::count_if(visits, [](double count) { return count != 0; }) == 1;
    const auto zeros = [&](std::string_view name) -> Row& { return output(name) = Row(width); };
    Row& above = zeros("imbalance_above");
    Row& single = zeros("imbalance_above_single");
    Row& below = zeros("imbalance_below");
    Row& bypass = zeros("imbalance_below_bypass");
    Row& singularity = zeros("imbalance_below_singularity");
    for (std::size_t id = 0; id < width; ++id) {
      if (!all_take_part && system_.locations[id].thread != 0) continue;
      above[id] = std::max(work[id] - mean, 0.0);
      below[id] = std::max(mean - work[id], 0.0);
      if (!counts_visitors) continue;
      if (visits[id] == 0) bypass[id] = mean;
      if (has_one_visitor && visits[id] == 0) singularity[id] = mean;
      if (has_one_visitor && visits[id] != 0) single[id] = mean * static_cast<double>(peers - 1);
    }
  }

  void find_openmp_subtrees() {
    for (PathId path{0}; path < dimensions_.tree.size(); ++path) {
      const PathId caller = dimensions_.tree[path].parent;
      const Region& region = dimensions_.region_of(path);
      const bool is_parallel = region.kind == RegionKind::parallel_region;
      const PathId outer = caller.valid() ? openmp_root_[caller] : PathId();
      openmp_root_.push_back(outer.valid() || !(is_parallel || region.file == "OMP") ? outer : path);
      is_in_parallel_.push_back(is_parallel || (caller.valid() && is_in_parallel_[caller]));
    }
    const auto root_of = [&](const Cell& cell) { return openmp_root_[cell.path]; };
    openmp_time_.emplace(dimensions_.tree.size(), root_of, [&](auto use) {
      for_each_term("time", [&](const Cell& cell) { root_of(cell).valid() ? use(cell) : void(); });
    });
  }

  /// The share of each call path's critical path that exceeds the mean activity of all locations.
  void find_critical_excess() {
    std::vector<double> critical(dimensions_.tree.size());
    std::vector<double> active(dimensions_.tree.size());
    const auto subtract = [&](const Cell& cell) { active[cell.path] -= cell.value; };
    for_each_term("critical_path", [&](const Cell& cell) { critical[cell.path] += cell.value; });
    for_each_term("time", [&](const Cell& cell) {
      if (purposes_[cell.path].time != "omp_ordered") active[cell.path] += cell.value;
    });
    for_each_term("omp_management", subtract);
    for (const WaitingMetric& waiting : waiting_metrics()) {
      const std::string_view name = describe(waiting.metric).name;
      if (!name.starts_with("pthread_")) for_each_term(name, subtract);
    }
    critical_excess_ = with_callees(critical, dimensions_.tree);
    active = with_callees(active, dimensions_.tree);
    for (std::size_t path = 0; double& excess : critical_excess_) {
      const double mean = active[path++] / static_cast<double>(system_.locations.size());
      excess = excess > 0 ? std::max(excess - mean, 0.0) / excess : 0;
    }
  }

  const Report& report_;
  const Dimensions& dimensions_;
  const System& system_;
  std::vector<Purpose> purposes_;
  HierarchyPlan plan_;
  bool has_openmp_;

  std::vector<PathId> openmp_root_;     ///< by path: the outermost OpenMP construct around it, if any
  std::vector<bool> is_in_parallel_;    ///< by path
  std::optional<Grouped> openmp_time_;  ///< by root
  std::vector<double> critical_excess_;

  std::map<std::string_view, Grouped> inputs_;
  std::map<std::string_view, std::optional<std::size_t>> outputs_;
  std::vector<Row> rows_;  ///< by derived metric
  Row discarded_;
};

}  // namespace

void remove_idle_time(Report& report) {
  Dimensions& dimensions = report.dimensions;
  const std::optional<std::size_t> time = dimensions.find_metric("time");
  const std::optional<std::size_t> idle = dimensions.find_metric("omp_idle_threads");
  if (!time || !idle) return;
  Cells busy;
  for_each_exclusive_term(dimensions, report.values, *time, [&](const Cell& cell) { busy.push_back(cell); });
  for_each_exclusive_term(dimensions, report.values, *idle, [&](const Cell& cell) {
    busy.push_back({cell.path, cell.location, -cell.value});
  });
  merge_duplicates(busy);
  report.values[*time] = std::move(busy);
  report.values[*idle].clear();
  dimensions.metrics[*time].is_inclusive = false;
}

Report derive_hierarchy(Report report) {
  remove_idle_time(report);
  std::vector<Purpose> by_path = purposes(report);
  split_profile_bytes(report, by_path);
  Deriver deriver(report, std::move(by_path));
  std::vector<MetricDefinition> metrics = deriver.definitions();
  Values values = deriver.derive();

  std::vector<std::optional<std::size_t>> new_ids(report.values.size());
  for (std::size_t id = 0; id < report.values.size(); ++id) {
    MetricDefinition& metric = report.dimensions.metrics[id];
    if (std::ranges::find(hierarchy_table(), metric.name, &HierarchyRow::name) != hierarchy_table().end()) continue;
    if (metric.parent) metric.parent = new_ids[*metric.parent];
    new_ids[id] = metrics.size();
    metrics.push_back(std::move(metric));
    values.push_back(std::move(report.values[id]));
  }
  report.dimensions.metrics = std::move(metrics);
  return {std::move(report.dimensions), std::move(values)};
}

}  // namespace scout
