#include "insight/devices.hpp"

#include <map>

#include "model/sparse_sums.hpp"

namespace scout {

// A process has at least as many streams as devices, and they come last.
LocationId place_of_device(const System& system, LocationId location) {
  const Location& stream = system.locations[location];
  if (!stream.is_accelerator) return location;
  const Process& process = system.processes[stream.rank];
  return LocationId{process.first_location + process.location_count - 1 - stream.device};
}

namespace insight {
namespace {

double ratio_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// A profile does not tell when kernels ran, so those of one device are taken not to overlap.
DeviceTimes estimate_devices(const Accounting& run, const EfficiencyTimes& times) {
  const ReportSums::Devices& sums = run.sums.devices;
  if (sums.count == 0 || run.summary.faults) return {};
  const double most = std::min(sums.max_computing, times.window);
  double in_calls = 0;
  for (PathId path{0}; path < run.activity.size(); ++path)
    in_calls += run.purposes[path].category == Category::accelerator ? run.activity[path] / run.ranks : 0;
  return {.count = sums.count,
          .mean_computing = std::min(sums.sum_computing / static_cast<double>(sums.count), most),
          .max_computing = most,
          .mean_on_host = std::max(times.mean_outside_mpi - in_calls, 0.0),
          .max_on_host = std::max(times.max_outside_mpi - in_calls, 0.0)};
}

/// The losses that sums over the run can show. Each is at most the time for which the devices do not compute.
class DeviceLosses {
 public:
  explicit DeviceLosses(const Accounting& run) : run_(run) {}

  std::vector<Candidate> find() && {
    if (!is_measured_) {
      add_uneven_kernels();
      add_small_kernels();
    }
    add_by_function(FindingKind::device_transfers, [&](PathId path) { return copying_in(path); });
    add_by_function(FindingKind::idle_devices, [&](PathId path) { return idle_in(path); });
    for (Candidate& candidate : candidates_) candidate.seconds = std::min(candidate.seconds, unused_);
    keep_largest(candidates_, 8, &Candidate::seconds);
    return std::move(candidates_);
  }

 private:
  [[nodiscard]] RegionKind kind_of(PathId path) const { return run_.dimensions.region_of(path).kind; }
  [[nodiscard]] double sum(auto term) const {
    double total = 0;
    for (PathId path{0}; path < paths_; ++path) total += term(path);
    return total;
  }

  /// A call that copies also waits for the kernels before it, but for no longer than they take.
  [[nodiscard]] double copying_in(PathId path) const {
    if (is_measured_) return run_.at(Metric::device_copy_time, path);
    return copies(path) ? run_.activity[path] * std::max(0.0, 1 - ratio_of(computing_, in_copies_)) : 0;
  }
  [[nodiscard]] bool copies(PathId path) const {
    return kind_of(path) == RegionKind::device_copy || kind_of(path) == RegionKind::device_async_copy;
  }

  /// What a host does may overlap its kernels, so a profile gives a bound. Some of that is due to uneven devices.
  [[nodiscard]] double idle_in(PathId path) const {
    const Category category = run_.purposes[path].category;
    if (category == Category::startup || category == Category::measurement) return 0;
    if (is_measured_) return run_.at(Metric::delay_device_idle, path);
    if (is_device_call(kind_of(path)) || run_.activity[path] <= 0) return 0;
    return std::min(run_.activity[path] / run_.hosts_of(path), times_.window - times_.devices.max_computing) * devices_;
  }

  void add_by_function(FindingKind kind, auto loss_of) {
    std::map<RegionId, Candidate> by_region;
    for (PathId path{0}; path < paths_; ++path) {
      const double loss = loss_of(path);
      if (!(loss > 0)) continue;
      Candidate& candidate =
          by_region.try_emplace(run_.dimensions.tree[path].region, Candidate{kind, path, {}, 0, {}}).first->second;
      candidate.seconds += loss;
      candidate.paths.push_back(path);
      if (loss > loss_of(candidate.place)) candidate.place = path;
    }
    for (auto& [region, candidate] : by_region) candidates_.push_back(std::move(candidate));
  }

  void add_uneven_kernels() {
    const double loss = (times_.devices.max_computing - times_.devices.mean_computing) * devices_;
    const auto excess = [&](PathId path) { return kernels_[path].maximum * devices_ - kernels_[path].sum; };
    PathId worst{0};
    for (PathId path{0}; path < paths_; ++path) worst = excess(path) > excess(worst) ? path : worst;
    if (loss > 0) candidates_.push_back({FindingKind::uneven_devices, worst, {worst}, loss, {}});
  }

  void add_small_kernels() {
    const auto of_launches = [&](auto value_of) {
      return sum([&](PathId path) { return kind_of(path) == RegionKind::device_launch ? value_of(path) : 0; });
    };
    const double launch = ratio_of(of_launches([&](PathId path) { return run_.activity[path]; }),
                                   of_launches([&](PathId path) { return run_.at(Metric::visits, path); }));
    Candidate candidate{FindingKind::small_kernels, {}, {}, 0, {}};
    for (PathId path{0}; path < paths_; ++path) {
      const double launches = run_.at(Metric::visits, path);
      if (!run_.is_kernel(path) || kernels_[path].sum > small_kernel * launch * launches) continue;
      candidate.paths.push_back(path);
      candidate.seconds += launch * launches;
      if (!candidate.place.valid() || launches > run_.at(Metric::visits, candidate.place)) candidate.place = path;
    }
    if (candidate.place.valid()) candidates_.push_back(std::move(candidate));
  }

  const Accounting& run_;
  const EfficiencyTimes times_ = run_.efficiency.value_or(Efficiency()).times;
  const std::vector<ReportSums::PathTime>& kernels_ = run_.sums.devices.kernels;
  std::size_t paths_ = run_.activity.size();
  bool is_measured_ = run_.summary.efficiency_times.devices.count > 0;
  double devices_ = static_cast<double>(times_.devices.count);
  double computing_ = times_.devices.mean_computing * devices_;
  double unused_ = times_.window * devices_ - computing_;
  double in_copies_ = sum([&](PathId path) { return copies(path) ? run_.activity[path] : 0; });
  std::vector<Candidate> candidates_;
};

}  // namespace

void add_devices(ReportSums& sums, const Dimensions& dimensions, const Values& values) {
  const std::vector<Location>& locations = dimensions.system.locations;
  if (std::ranges::none_of(locations, &Location::is_accelerator)) return;
  const auto slot_of = [&](const Cell& cell) { return place_of_device(dimensions.system, cell.location); };
  const Grouped<Cell> terms(locations.size(), slot_of, [&](auto use) {
    for_each_exclusive_term(dimensions, values, "time", [&](const Cell& cell) {
      if (locations[cell.location].is_accelerator && dimensions.region_of(cell.path).role != "artificial") use(cell);
    });
  });
  ReportSums::Devices& devices = sums.devices;
  devices.kernels.resize(dimensions.tree.size());
  SparseSums<double> by_path(dimensions.tree.size());
  for (std::size_t slot = 0; slot < locations.size(); ++slot) {
    double computing = 0;
    for (const Cell& cell : terms[slot]) by_path.add(cell.path, cell.value);
    by_path.drain([&](std::uint32_t path, double time) {
      devices.kernels[path].merge({time, time});
      computing += time;
    });
    devices.merge({{}, computing > 0 ? 1U : 0U, computing, computing});
  }
}

void add_device_efficiency(Efficiency& efficiency, const Accounting& run) {
  EfficiencyTimes& times = efficiency.times;
  const bool is_measured = times.devices.count > 0;
  if (!is_measured) times.devices = estimate_devices(run, times);
  const DeviceTimes& devices = times.devices;
  if (devices.count == 0) return;
  Efficiency::OfDevices& of_devices = efficiency.device.emplace(Efficiency::OfDevices{});
  of_devices.parallel = devices.mean_computing / times.window;
  of_devices.load_balance = devices.max_computing > 0 ? devices.mean_computing / devices.max_computing : 1;
  if (is_measured) {
    of_devices.communication = ratio_of(devices.max_computing, devices.max_busy);
    of_devices.orchestration = devices.max_busy / times.window;
  }
  // With threads, the masters decide the offload factor, and the OpenMP factor is the rest.
  const double mean = efficiency.openmp ? devices.mean_on_host : times.mean_useful;
  const double most = efficiency.openmp ? devices.max_on_host : times.max_useful;
  const double parallel = ratio_of(mean, times.mean_outside_mpi);
  const double communication = ratio_of(most, times.max_outside_mpi);
  const Efficiency::Factors& offload =
      efficiency.offload.emplace(Efficiency::Factors{parallel, ratio_of(parallel, communication), communication});
  if (std::optional<Efficiency::Factors>& openmp = efficiency.openmp) {
    openmp = {ratio_of(openmp->parallel, offload.parallel), ratio_of(openmp->load_balance, offload.load_balance),
              ratio_of(openmp->communication, offload.communication)};
  }
}

void explain_device_fault(Candidate& candidate, const Accounting& run) {
  const Fault& fault = *candidate.fault;
  const DeviceTimes& times = run.summary.efficiency_times.devices;
  const auto devices = static_cast<double>(times.count);
  const auto sum_of = [&](Metric metric) {
    double total = 0;
    for (const PathId path : fault.paths) total += run.at(metric, path);
    return total;
  };
  switch (fault.kind) {
    case FindingKind::idle_devices: candidate.seconds = sum_of(Metric::delay_device_idle); break;
    case FindingKind::device_transfers: candidate.seconds = sum_of(Metric::device_copy_time); break;
    case FindingKind::uneven_devices:
      candidate.seconds = fault.late_time * devices;
      for (const PathId path : fault.paths) candidate.seconds -= run.kernel_time(path);
      // The kernels also count with their time outside the window.
      candidate.seconds = std::max(candidate.seconds, fault.late_time - fault.others_time);
      break;
    default: candidate.seconds = std::max(fault.gain, 0.0) * devices;
  }
  for (const Pattern& pattern : traced_patterns()) {
    if (!pattern.is_among_threads())
      candidate.costs.insert(candidate.costs.end(), {pattern.delays.short_term, pattern.delays.long_term()});
  }
  add_caused_waiting(candidate, run);
}

std::vector<Candidate> find_device_candidates(const Accounting& run) { return DeviceLosses(run).find(); }

CausingLocations find_late_devices(const System& system, const std::vector<double>& time) {
  std::map<LocationId, double> by_device;
  const auto time_of = [&](std::size_t stream) -> double& {
    return by_device[place_of_device(system, LocationId{stream})];
  };
  for (std::size_t id = 0; id < time.size(); ++id) {
    if (system.locations[id].is_accelerator) time_of(id) += time[id];
  }
  double most = 0;
  double mean = 0;
  for (const auto& [device, seconds] : by_device) {
    most = std::max(most, seconds);
    mean += seconds / static_cast<double>(by_device.size());
  }
  CausingLocations causing{std::vector<bool>(time.size())};
  for (std::size_t id = 0; id < time.size(); ++id)
    causing.includes[id] = system.locations[id].is_accelerator && time_of(id) >= (most + mean) / 2;
  return causing;
}

void count_device_time(Finding& finding, const Candidate& candidate, const Accounting& run) {
  const EfficiencyTimes times = run.efficiency.value_or(Efficiency()).times;
  if (finding.seconds < candidate.seconds / 10) {
    finding.symptoms.clear();
    finding.chain.clear();
  }
  finding.seconds = candidate.seconds;
  finding.indirect_seconds = 0;
  finding.share = ratio_of(finding.seconds, times.window * static_cast<double>(times.devices.count));
  if (candidate.fault != nullptr) finding.stream = candidate.fault->stream;
}

}  // namespace insight
}  // namespace scout
