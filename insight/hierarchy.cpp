// Derives one call path at a time, as dense rows over the locations.
#include "insight/hierarchy.hpp"

#include <bit>

#include "insight/hierarchy_plan.hpp"

namespace scout {
namespace {

using namespace insight;

/// An MPI call path that has values of `metric` belongs to the derived metric `time`.
struct Indicator {
  std::string_view metric;
  std::string_view time;
};

// The first that shows counts. It only explains unknown calls, except for the first of all.
constexpr auto indicators = std::to_array<Indicator>({
    {"mpi_mgmt_wait", "mpi_mgmt_comm"},
    {"mpi_barrier_wait", "mpi_sync_collective"},
    {"mpi_barrier_completion", "mpi_sync_collective"},
    {"syncs_coll", "mpi_collective"},
    {"comms_cxch", "mpi_collective"},
    {"comms_csrc", "mpi_collective"},
    {"comms_cdst", "mpi_collective"},
    {"syncs_send", "mpi_point2point"},
    {"syncs_recv", "mpi_point2point"},
    {"comms_send", "mpi_point2point"},
    {"comms_recv", "mpi_point2point"},
    {"mpi_latesender", "mpi_point2point"},
    {"mpi_latereceiver", "mpi_point2point"},
});

/// `purposes`, and for the MPI calls that neither name nor role explains, what their values show.
std::vector<Purpose> indicated_purposes(const Dimensions& dimensions, const HierarchySums& sums) {
  std::vector<Purpose> by_path = purposes(dimensions);
  for (std::size_t path = 0; path < by_path.size(); ++path) {
    const auto first = static_cast<std::size_t>(std::countr_zero(sums.paths[path].indicators));
    if (first == 0 || (first < indicators.size() && by_path[path].time == "mpi"))
      by_path[path].time = indicators[first].time;
  }
  return by_path;
}

/// The values of one metric and call path, by location. Empty if they are all zero, as most are.
using Row = std::vector<double>;

void add_row(Row& sum, const Row& row) {
  if (sum.empty()) {
    sum = row;
  } else {
    std::ranges::transform(row, sum, sum.begin(), std::plus());
  }
}

/// The metric of a pattern whose calls can be of any category, and the category that its time belongs to.
using RoamingWait = std::pair<std::optional<std::size_t>, std::string_view>;

std::vector<RoamingWait> roaming_waits(const Dimensions& dimensions) {
  std::vector<RoamingWait> waits;
  for (const Pattern& pattern : waiting_patterns()) {
    if (!pattern.is_hidden() && pattern.family != Family::member) continue;
    waits.emplace_back(dimensions.find_metric(pattern.metric.name), pattern.metric.category);
  }
  return waits;
}

class Deriver {
 public:
  Deriver(const Dimensions& dimensions, const Values& values, const HierarchySums& sums, LocationId first,
          std::size_t count)
      : dimensions_(dimensions),
        sums_(sums),
        first_(first),
        locations_(std::span(dimensions.system.locations).subspan(first, count)),
        purposes_(indicated_purposes(dimensions, sums)),
        is_worker_(openmp_workers(dimensions, values)) {
    group_inputs(values);
    find_openmp_subtrees(values);
    find_critical_excess();
  }

  void derive(PathId path, const RowReceiver& receive) {
    for (const HierarchyPlan::Term& term : plan_.terms) {
      add_cells(rows_[term.output], inputs_[term.input][path], term.factor);
    }
    split_by_purpose(path);
    if (critical_excess_[path] > 0)
      add_cells(output("critical_path_imbalance"), input(critical_path_, path), critical_excess_[path]);
    if (shows_idle_threads_) add_idle_threads(path);
    if (shows_imbalance_) add_imbalance(path);

    for (std::size_t metric = rows_.size(); metric-- > 0;) {
      if (rows_[metric].empty()) continue;
      const std::optional<std::size_t> parent = plan_.metrics[metric].parent;
      if (parent && plan_.rules[*parent] == Rule::sum) add_row(rows_[*parent], rows_[metric]);
      receive(metric, path, rows_[metric]);
      rows_[metric].clear();
    }
  }

 private:
  [[nodiscard]] std::span<const Cell> input(std::optional<std::size_t> metric, PathId path) const {
    return metric ? inputs_[*metric][path] : std::span<const Cell>();
  }

  /// The row of a derived metric. What goes into that of a metric which is left out is lost.
  Row& output(std::string_view name) {
    const std::optional<std::size_t> metric = plan_.find(name);
    return metric ? rows_[*metric] : discarded_;
  }

  void add_cells(Row& row, std::span<const Cell> cells, double factor = 1) const {
    if (cells.empty() || factor == 0) return;
    row.resize(locations_.size());
    for (const Cell& cell : cells) row[cell.location - first_] += factor * cell.value;
  }

  [[nodiscard]] Row row_of(std::span<const Cell> cells) const {
    Row row(locations_.size());
    add_cells(row, cells);
    return row;
  }

  void split_by_purpose(PathId path) {
    const auto add_upwards = [&](std::string_view name, Rule rule, std::span<const Cell> cells, double factor = 1) {
      for (auto metric = plan_.find(name); metric; metric = plan_.metrics[*metric].parent) {
        if (plan_.rules[*metric] == rule) add_cells(rows_[*metric], cells, factor);
      }
    };
    const Purpose& purpose = purposes_[path];
    add_upwards(purpose.time, Rule::time_of, input(time_, path));
    if (!purpose.visits.empty()) add_upwards(purpose.visits, Rule::visits_of, input(visits_, path));
    // A wait can lie in a call of another category: a non-blocking collective's in MPI_Wait, polling's in user code.
    for (const auto& [metric, category] : roaming_waits_) {
      const std::span<const Cell> waits = input(metric, path);
      if (waits.empty() || purpose.time == category) continue;
      add_upwards(purpose.time, Rule::time_of, waits, -1);
      add_upwards(category, Rule::time_of, waits, +1);
    }
  }

  /// Puts idle time at call paths. A worker idles while its master is outside OpenMP, and for as long as the
  /// master stays longer in it.
  void add_idle_threads(PathId path) {
    constexpr double rounding = 1e-10;
    const bool is_root = openmp_root_[path] == path;
    if (!is_root && openmp_root_[path].valid()) return;
    const Row time = row_of(is_root ? openmp_time_[path] : input(time_, path));
    Row idle(time.size());
    for (std::size_t i = 0; i < time.size(); ++i) {
      if (!is_worker_[first_ + i]) continue;
      const LocationId master = dimensions_.system.processes[locations_[i].rank].first_location;
      const double gap = time[master - first_] - (is_root ? time[i] : 0);
      if (!is_root || gap >= rounding) idle[i] = gap;
    }
    add_row(output("omp_idle_threads"), idle);
    add_row(output("time"), idle);
    if (is_root) add_row(output("omp_limited_parallelism"), idle);
  }

  void add_imbalance(PathId path) {
    const System& system = dimensions_.system;
    const bool all_take_part = is_in_parallel_[path];
    const auto peers = static_cast<double>(all_take_part ? system.locations.size() : system.processes.size());
    const double mean = sums_.paths[path].computation / peers;
    if (mean == 0) return;

    const auto dense = [&](std::string_view name) -> Row& {
      Row& row = output(name);
      row.resize(locations_.size());
      return row;
    };
    const Row& work = dense("comp");
    Row& above = dense("imbalance_above");
    Row& below = dense("imbalance_below");
    const Row visits = row_of(input(visits_, path));
    const bool counts_visitors = visits_ && (all_take_part || !has_openmp_);
    const bool has_one_visitor = sums_.paths[path].visitors == 1;
    for (std::size_t i = 0; i < locations_.size(); ++i) {
      if (!all_take_part && locations_[i].thread != 0) continue;
      above[i] = std::max(work[i] - mean, 0.0);
      below[i] = std::max(mean - work[i], 0.0);
      if (!counts_visitors) continue;
      if (visits[i] == 0) dense("imbalance_below_bypass")[i] = mean;
      if (has_one_visitor && visits[i] == 0) dense("imbalance_below_singularity")[i] = mean;
      if (has_one_visitor && visits[i] != 0) dense("imbalance_above_single")[i] = mean * (peers - 1);
    }
  }

  void group_inputs(const Values& values) {
    std::erase_if(plan_.terms, [&](const HierarchyPlan::Term& term) { return values[term.input].empty(); });
    inputs_.resize(values.size());
    for (std::size_t metric = 0; metric < values.size(); ++metric) {
      if (values[metric].empty()) continue;
      inputs_[metric] = Grouped<Cell>(dimensions_.tree.size(), std::mem_fn(&Cell::path),
                                      [&](auto use) { for_each_exclusive_term(dimensions_, values, metric, use); });
    }
  }

  void find_openmp_subtrees(const Values& values) {
    for (PathId path{0}; path < dimensions_.tree.size(); ++path) {
      const PathId caller = dimensions_.tree[path].parent;
      const Region& region = dimensions_.region_of(path);
      const bool is_parallel = region.kind == RegionKind::parallel_region;
      const PathId outer = caller.valid() ? openmp_root_[caller] : PathId();
      openmp_root_.push_back(outer.valid() || !(is_parallel || region.file == "OMP") ? outer : path);
      is_in_parallel_.push_back(is_parallel || (caller.valid() && is_in_parallel_[caller]));
    }
    if (!has_openmp_) return;
    const auto root_of = [&](const Cell& cell) { return openmp_root_[cell.path]; };
    openmp_time_ = Grouped<Cell>(dimensions_.tree.size(), root_of, [&](auto use) {
      for_each_exclusive_term(dimensions_, values, "time", [&](const Cell& cell) {
        if (root_of(cell).valid()) use(cell);
      });
    });
  }

  void find_critical_excess() {
    const auto inclusive = [&](double HierarchySums::Path::*field) {
      std::vector<double> values(sums_.paths.size());
      std::ranges::transform(sums_.paths, values.begin(), field);
      return with_callees(std::move(values), dimensions_.tree);
    };
    const std::vector<double> activity = inclusive(&HierarchySums::Path::activity);
    for (std::size_t path = 0; const double critical : inclusive(&HierarchySums::Path::critical_path)) {
      const double mean = activity[path++] / static_cast<double>(dimensions_.system.locations.size());
      critical_excess_.push_back(critical > 0 ? std::max(critical - mean, 0.0) / critical : 0);
    }
  }

  const Dimensions& dimensions_;
  const HierarchySums& sums_;
  LocationId first_;
  std::span<const Location> locations_;
  std::vector<Purpose> purposes_;
  std::vector<bool> is_worker_;  ///< by location
  HierarchyPlan plan_{dimensions_};
  bool has_openmp_ = uses(dimensions_, RegionClass::openmp);
  bool shows_idle_threads_ = plan_.find("omp_idle_threads").has_value();
  bool shows_imbalance_ = plan_.find("imbalance").has_value();

  std::vector<Grouped<Cell>> inputs_;  ///< by metric, then path
  std::optional<std::size_t> time_ = dimensions_.find_metric("time");
  std::optional<std::size_t> visits_ = dimensions_.find_metric("visits");
  std::optional<std::size_t> critical_path_ = dimensions_.find_metric("critical_path");
  std::vector<RoamingWait> roaming_waits_ = roaming_waits(dimensions_);

  std::vector<PathId> openmp_root_;      ///< by path: the outermost OpenMP construct around it, if any
  std::vector<bool> is_in_parallel_;     ///< by path
  Grouped<Cell> openmp_time_;            ///< by root
  std::vector<double> critical_excess_;  ///< by path: the share of its critical path beyond the mean activity

  std::vector<Row> rows_ = std::vector<Row>(plan_.metrics.size());  ///< by derived metric
  Row discarded_;
};

}  // namespace

HierarchySums HierarchySums::of(const Dimensions& dimensions, const Values& values) {
  const std::vector<Purpose> by_path = purposes(dimensions);
  std::vector<Path> paths(by_path.size());
  const auto add = [&](std::string_view metric, auto to_path) {
    for_each_exclusive_term(dimensions, values, metric,
                            [&](const Cell& cell) { to_path(paths[cell.path], cell.value); });
  };
  add("time", [](Path& path, double time) { path.activity += time; });
  for (std::size_t path = 0; path < paths.size(); ++path) {
    if (by_path[path].category == Category::computation) paths[path].computation = paths[path].activity;
    if (by_path[path].time == "omp_ordered") paths[path].activity = 0;  // waiting that no pattern measures
  }
  add("omp_management", [](Path& path, double time) { path.computation -= time; });
  for (const Metric metric : inactive_metrics(ActivityRule::with_posix_locks)) {
    add(describe(metric).name, [](Path& path, double time) { path.activity -= time; });
  }
  add("critical_path", [](Path& path, double time) { path.critical_path += time; });
  add("visits", [](Path& path, double) { ++path.visitors; });
  for (std::size_t bit = 0; bit < indicators.size(); ++bit) {
    add(indicators[bit].metric, [&](Path& path, double) { path.indicators |= 1U << bit; });
  }
  return {std::move(paths)};
}

void HierarchySums::merge(const HierarchySums& other) {
  for (std::size_t id = 0; id < paths.size(); ++id) {
    paths[id].computation += other.paths[id].computation;
    paths[id].activity += other.paths[id].activity;
    paths[id].critical_path += other.paths[id].critical_path;
    paths[id].visitors += other.paths[id].visitors;
    paths[id].indicators |= other.paths[id].indicators;
  }
}

std::vector<MetricDefinition> derived_metrics(const Dimensions& dimensions) {
  return HierarchyPlan(dimensions).metrics;
}

void derive_rows(const Dimensions& dimensions, const Values& values, const HierarchySums& sums, LocationId first,
                 std::size_t count, const RowReceiver& receive) {
  if (count == 0) return;
  Deriver deriver(dimensions, values, sums, first, count);
  for (PathId path{0}; path < dimensions.tree.size(); ++path) deriver.derive(path, receive);
}

Report derive_hierarchy(const Dimensions& dimensions, const Values& values) {
  Report report{dimensions, {}};
  report.dimensions.metrics = derived_metrics(dimensions);
  report.values.resize(report.dimensions.metrics.size());
  const auto keep = [&](std::size_t metric, PathId path, std::span<const double> row) {
    for (LocationId location{0}; location < row.size(); ++location) {
      if (row[location] != 0) report.values[metric].push_back({path, location, row[location]});
    }
  };
  derive_rows(dimensions, values, HierarchySums::of(dimensions, values), LocationId{0},
              dimensions.system.locations.size(), keep);
  return report;
}

}  // namespace scout
