#include "insight/accounting.hpp"

#include <algorithm>
#include <map>

#include "insight/devices.hpp"
#include "model/sparse_sums.hpp"

namespace scout {
namespace {

constexpr double rounding = 1e-9;  // what is left of a caller's inclusive time after its callees'

/// By location, whether it has time in or below a region that passes the test.
std::vector<bool> has_time_within(const Dimensions& dimensions, const Values& values, auto test) {
  std::vector<bool> is_within;
  for (const auto [caller, region] : dimensions.tree) {
    is_within.push_back((caller.valid() && is_within[caller]) || test(dimensions.regions[region]));
  }
  std::vector<bool> has_time(dimensions.system.locations.size());
  for_each_exclusive_term(dimensions, values, "time", [&](const Cell& cell) {
    if (is_within[cell.path] && cell.value > rounding) has_time[cell.location] = true;
  });
  return has_time;
}

void add_threads(ReportSums& sums, const Dimensions& dimensions, const Values& values) {
  const std::vector<Location>& locations = dimensions.system.locations;
  const std::vector<Purpose> purpose = purposes(dimensions);
  const std::vector<bool> is_worker = openmp_workers(dimensions, values);
  const Grouped<Cell> terms(locations.size(), std::mem_fn(&Cell::location),
                            [&](auto use) { for_each_exclusive_term(dimensions, values, "time", use); });
  std::vector<double> management(locations.size());
  for_each_exclusive_term(dimensions, values, "omp_management",
                          [&](const Cell& cell) { management[cell.location] += cell.value; });

  SparseSums<double> by_path(purpose.size());
  double master = 0;
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (locations[id].is_accelerator) continue;
    const bool is_master = locations[id].thread == 0;
    double all = 0;
    double startup = 0;
    double finalize = 0;
    double outside_mpi = 0;
    double useful = -management[id];
    for (const Cell& cell : terms[id]) by_path.add(cell.path, cell.value);
    by_path.drain([&](std::uint32_t path, double time) {
      sums.times[path].merge({time, time, !is_master && time > rounding});
      const Category category = purpose[path].category;
      all += time;
      if (category == Category::startup) startup += time;
      if (dimensions.region_of(PathId{path}).kind == RegionKind::finalize) finalize += time;
      if (is_useful(purpose[path])) useful += time;
      if (!is_mpi(category)) outside_mpi += time;
    });
    if (finalize > rounding) sums.shortest_finalize = std::min(sums.shortest_finalize, finalize);
    sums.duration = std::max(sums.duration, all);
    sums.max_useful = std::max(sums.max_useful, useful);
    sums.sum_useful += useful;
    if (is_worker[id] && master > 0) {  // a master has no time if its process is not in `values`
      ++sums.workers;
      sums.idle += std::max(master - all, 0.0);
    }
    if (!is_master) continue;
    master = all;
    sums.longest_master = std::max(sums.longest_master, all - startup);
    sums.max_outside_mpi = std::max(sums.max_outside_mpi, outside_mpi);
    sums.sum_outside_mpi += outside_mpi;
  }
}

void split_allocation(Accounting& run) {
  double mpi_waiting = 0;
  double thread_waiting = 0;
  double device_waiting = 0;
  for (const Pattern& pattern : waiting_patterns()) {
    double& waiting = pattern.is_for_devices()     ? device_waiting
                      : pattern.is_among_threads() ? thread_waiting
                                                   : mpi_waiting;
    for (const PathValue& entry : run.by_path(pattern.metric.id)) waiting += entry.value;
  }

  std::array<double, static_cast<std::size_t>(Category::measurement) + 1> by_category{};
  const auto in = [&](Category category) -> double& { return by_category.at(static_cast<std::size_t>(category)); };
  double finalize = 0;
  std::map<std::string_view, double> of_system;
  for (PathId path{0}; path < run.activity.size(); ++path) {
    const Purpose& purpose = run.purposes[path];
    const Region& region = run.dimensions.region_of(path);
    const double asleep =
        is_between_polls(region) ? std::min(run.at(Metric::off_cpu_sleeping, path), run.activity[path]) : 0;
    of_system["sleep"] += asleep;
    (is_system_time(region) ? of_system[purpose.time] : in(purpose.category)) += run.activity[path] - asleep;
    if (region.kind == RegionKind::finalize) finalize += run.activity[path];
  }
  in(Category::threads) += run.total(Metric::omp_management);
  if (!run.has_waits) {
    // What ranks spend in MPI_Finalize beyond the shortest such call, they wait there for the last one.
    const double waiting = std::max(0.0, finalize - run.ranks * run.sums.shortest_finalize);
    in(Category::startup) -= waiting;
    in(Category::mpi) += waiting;
  }

  // The threads that idle while their master starts MPI count as part of that.
  const double idle_in_startup = std::min(run.sums.idle, in(Category::startup)*run.workers_per_rank);
  const double startup = in(Category::startup) + idle_in_startup;
  const double idle = run.sums.idle - idle_in_startup;

  run.time = {{"computation", "computation", in(Category::computation)},
              {"posix_io", "file calls", of_system["posix_io"]},
              {"sleeping", "sleeping", of_system["sleep"]},
              {"blocked", "blocked", of_system["blocked"]},
              {"preempted", "preempted", of_system["preempted"]},
              {"mpi_waiting", "waiting in MPI", mpi_waiting},
              {"mpi", run.has_waits ? "MPI transfers" : "MPI", in(Category::mpi)},
              {"mpi_file_io", "MPI file I/O", in(Category::file_io)},
              {"mpi_startup", "MPI start and end", startup},
              {"thread_waiting", "waiting among threads", thread_waiting},
              {"idle_threads", "idle threads", idle},
              {"thread_runtime", "thread runtime", in(Category::threads)},
              {"accelerator_runtime", "accelerator calls", in(Category::accelerator)},
              {"measurement", "measurement", in(Category::measurement)},
              {"device_waiting", "waiting for devices", device_waiting}};
  std::erase_if(run.time, [](const TimeShare& share) { return share.seconds <= 0; });
  for (const TimeShare& share : run.time) run.allocation += share.seconds;
  run.waiting = mpi_waiting + thread_waiting + idle;
  run.working_time = run.allocation - startup;
  run.lost_time = run.waiting + in(Category::mpi) + in(Category::file_io) + in(Category::threads);
  run.waiting += device_waiting;  // which is no loss
}

std::optional<Efficiency> efficiency_of(const Accounting& run) {
  const EfficiencyTimes estimate{.window = run.sums.longest_master,
                                 .mean_useful = run.sums.sum_useful / run.threads,
                                 .max_useful = run.sums.max_useful,
                                 .mean_outside_mpi = run.sums.sum_outside_mpi / run.ranks,
                                 .max_outside_mpi = run.sums.max_outside_mpi};
  Efficiency efficiency;
  efficiency.is_estimate = run.summary.efficiency_times.window <= 0;
  const EfficiencyTimes& times = efficiency.times = efficiency.is_estimate ? estimate : run.summary.efficiency_times;
  const bool computes = times.mean_useful > 0 || times.devices.count > 0;
  if (!(times.window > 0 && computes && times.mean_outside_mpi > 0)) return std::nullopt;

  const auto factors = [&](double mean, double maximum) -> Efficiency::Factors {
    return {mean / times.window, maximum > 0 ? mean / maximum : 1, maximum / times.window};
  };
  const auto& overall = efficiency.overall = factors(times.mean_useful, times.max_useful);
  const auto& mpi = efficiency.mpi = factors(times.mean_outside_mpi, times.max_outside_mpi);
  if (run.threads > run.ranks) {
    efficiency.openmp = {overall.parallel / mpi.parallel, overall.load_balance / mpi.load_balance,
                         overall.communication / mpi.communication};
  }
  if (times.ideal_window > 0) {
    efficiency.serialisation = times.max_outside_mpi / times.ideal_window;
    efficiency.transfer = times.ideal_window / times.window;
  }
  insight::add_device_efficiency(efficiency, run);
  return efficiency;
}

}  // namespace

bool uses(const Dimensions& dimensions, RegionClass region_class) {
  const auto class_of = [&](const CallPath& path) { return dimensions.regions[path.region].region_class; };
  return std::ranges::find(dimensions.tree, region_class, class_of) != dimensions.tree.end();
}

bool counts_hidden_waits(const Dimensions& dimensions, const Summary& summary) {
  return dimensions.find_metric(describe(WaitKind::late_partner).metric.name) &&
         std::ranges::count(summary.skipped, hidden_waits) == 0;
}

std::vector<bool> openmp_workers(const Dimensions& dimensions, const Values& values) {
  const std::vector<Location>& locations = dimensions.system.locations;
  std::vector<bool> is_worker(locations.size());
  if (!uses(dimensions, RegionClass::openmp)) return is_worker;
  const auto is_openmp = [](const Region& region) { return region.region_class == RegionClass::openmp; };
  const auto is_root = [](const Region& region) { return region.name == "THREADS" && region.role == "artificial"; };
  const std::vector<bool> runs_openmp = has_time_within(dimensions, values, is_openmp);
  const std::vector<bool> is_posix = has_time_within(dimensions, values, is_root);
  const bool uses_pthreads = uses(dimensions, RegionClass::pthread);
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (locations[id].thread == 0 || locations[id].is_accelerator) continue;
    is_worker[id] = !is_posix[id] && (runs_openmp[id] || !uses_pthreads);
  }
  return is_worker;
}

std::vector<Metric> inactive_metrics(ActivityRule rule) {
  std::vector<Metric> metrics;
  for (const Pattern& pattern : waiting_patterns()) {
    const bool is_posix = pattern.metric.category.starts_with("pthread_");
    if (!is_posix || rule != ActivityRule::with_posix_locks) metrics.push_back(pattern.metric.id);
  }
  if (rule != ActivityRule::with_management) metrics.push_back(Metric::omp_management);
  return metrics;
}

void ReportSums::PathTime::merge(const PathTime& other) {
  *this = {sum + other.sum, std::max(maximum, other.maximum), is_threaded || other.is_threaded};
}

void ReportSums::Devices::merge(const Devices& other) {
  for (std::size_t path = 0; path < other.kernels.size(); ++path) kernels[path].merge(other.kernels[path]);
  count += other.count;
  sum_computing += other.sum_computing;
  max_computing = std::max(max_computing, other.max_computing);
}

ReportSums ReportSums::of(const Dimensions& dimensions, const Values& values) {
  ReportSums sums;
  sums.by_metric.resize(values.size());
  std::vector<double> by_path(dimensions.tree.size());
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    if (values[metric].empty()) continue;
    for_each_exclusive_term(dimensions, values, metric, [&](const Cell& cell) { by_path[cell.path] += cell.value; });
    for (PathId path{0}; path < by_path.size(); ++path) {
      if (by_path[path] != 0) sums.by_metric[metric].push_back({path, std::exchange(by_path[path], 0)});
    }
  }
  sums.times.resize(dimensions.tree.size());
  add_threads(sums, dimensions, values);
  insight::add_devices(sums, dimensions, values);
  return sums;
}

void ReportSums::merge(const ReportSums& other) {
  using Sums = ReportSums;
  for (std::size_t id = 0; id < by_metric.size(); ++id)
    add_sorted(by_metric[id], other.by_metric[id], &PathValue::path);
  for (std::size_t path = 0; path < times.size(); ++path) times[path].merge(other.times[path]);
  devices.merge(other.devices);
  shortest_finalize = std::min(shortest_finalize, other.shortest_finalize);
  for (const auto sum : {&Sums::workers, &Sums::idle, &Sums::sum_useful, &Sums::sum_outside_mpi})
    this->*sum += other.*sum;
  for (const auto most : {&Sums::duration, &Sums::longest_master, &Sums::max_useful, &Sums::max_outside_mpi}) {
    this->*most = std::max(this->*most, other.*most);
  }
}

double ReportSums::total(std::size_t metric) const {
  double total = 0;
  for (const PathValue& entry : by_metric[metric]) total += entry.value;
  return total;
}

Accounting::Accounting(const Dimensions& dimensions, const ReportSums& sums, const Summary& summary)
    : dimensions(dimensions), sums(sums), summary(summary), purposes(scout::purposes(dimensions)) {
  for (const MetricRow& row : metric_table()) ids.push_back(dimensions.find_metric(row.name));
  for (const ReportSums::PathTime& path : sums.times) activity.push_back(path.sum);
  for (const Metric metric : inactive_metrics(ActivityRule::strict)) {
    for (const auto [path, seconds] : by_path(metric)) activity[path] -= seconds;
  }
  ranks = static_cast<double>(dimensions.system.processes.size());
  threads = static_cast<double>(std::ranges::count(dimensions.system.locations, false, &Location::is_accelerator));
  workers_per_rank = (ranks + sums.workers) / ranks - 1;
  duration = sums.duration;
  has_waits = id_of(Metric::mpi_latesender).has_value();
  has_hidden_waits = counts_hidden_waits(dimensions, summary);

  // An analysis that skipped the root causes defines their metrics all the same.
  const auto has_costs = [&](const Pattern& pattern) { return total(pattern.delays.short_term) > 0; };
  const auto occurs = [&](const Pattern& pattern) {
    return pattern.classic == Classic::traced && pattern.has_metric() && total(pattern.metric.id) > 0;
  };
  has_causes = std::ranges::any_of(traced_patterns(), has_costs) ||
               (id_of(Metric::delay_latesender) && std::ranges::none_of(traced_patterns(), occurs));
  split_allocation(*this);
  efficiency = efficiency_of(*this);
  run_time = summary.efficiency_times.window;
  for (PathId path{0}; path < activity.size(); ++path) {
    if (purposes[path].category == Category::measurement && is_estimate(dimensions.region_of(path)))
      run_time -= activity[path] / ranks;
  }
}

std::span<const PathValue> Accounting::by_path(Metric metric) const {
  const std::optional<std::size_t> id = id_of(metric);
  return id ? std::span(sums.by_metric[*id]) : std::span<const PathValue>();
}

double Accounting::at(Metric metric, PathId path) const {
  const std::span<const PathValue> found = rows_with(by_path(metric), path, &PathValue::path);
  return found.empty() ? 0 : found[0].value;
}

double Accounting::total(Metric metric) const {
  const std::optional<std::size_t> id = id_of(metric);
  return id ? sums.total(*id) : 0;
}

}  // namespace scout
