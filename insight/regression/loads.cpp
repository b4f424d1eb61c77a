#include "insight/regression/loads.hpp"

#include <fmt/format.h>

#include <set>

#include "insight/devices.hpp"
#include "model/sparse_sums.hpp"

namespace scout {

namespace {

constexpr const char* program_name = "(program)";

/// The region that stands for an executable: a root of Score-P's, or one that `scout run` defines.
bool is_program_region(const Region& region, bool is_root) {
  if (region.role != "artificial" || region.paradigm != "measurement") return false;
  if (!is_root) return region.description == "program";
  return region.name != "TRACE BUFFER FLUSH" && region.name != "THREADS" && region.name != "TASKS";
}

std::string executables_of(const Dimensions& dimensions) {
  std::set<std::string_view> names;
  for (const auto [parent, region] : dimensions.tree) {
    if (!parent.valid() && is_program_region(dimensions.regions[region], true)) {
      names.insert(dimensions.regions[region].name);
    }
  }
  for (const Region& region : dimensions.regions) {
    if (is_program_region(region, false)) names.insert(region.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

/// A program that died early looks fast.
bool has_reached_its_end(const Report& report) {
  const Dimensions& dimensions = report.dimensions;
  const std::optional<std::size_t> visits = dimensions.find_metric(describe(Metric::visits).name);
  if (!visits) return true;
  double open = 0;
  for (const Cell& cell : report.values[*visits]) {
    const RegionKind kind = dimensions.region_of(cell.path).kind;
    open += kind == RegionKind::init ? 1 : kind == RegionKind::finalize ? -1 : 0;
  }
  return open <= 0;
}

class LoadCollector {
 public:
  LoadCollector(const Measurement& measurement, Grain grain)
      : dimensions_(measurement.report.dimensions),
        values_(measurement.report.values),
        samples_(measurement.samples),
        sums_(ReportSums::of(dimensions_, values_)),
        run_(dimensions_, sums_, measurement.summary),
        threads_(std::max(run_.threads, 1.0)) {
    loads_.name = measurement.name;
    name_paths();
    split_gaps();
    grain == Grain::functions ? list_functions() : list_call_paths();
  }

  RunLoads loads() && {
    loads_.executables = executables_of(dimensions_);
    loads_.program = run_.summary.program.empty() ? loads_.executables : run_.summary.program;
    loads_.provenance = run_.summary.provenance;
    loads_.ranks = dimensions_.system.processes.size();
    loads_.threads = static_cast<std::size_t>(threads_);
    loads_.run_time = sums_.longest_master;
    loads_.waiting = run_.waiting / threads_;
    loads_.has_waits = run_.has_waits;
    loads_.has_hidden_waits = run_.has_hidden_waits;
    loads_.has_causes = run_.has_causes;
    loads_.sampling_period = std::max(loads_.sampling_period, samples_.period);
    loads_.focus = run_.summary.focus;
    loads_.focus.ignores_switch = !run_.summary.is_switched();
    loads_.efficiency = run_.efficiency;
    add_activity();
    add_waiting();
    add_causes();
    return std::move(loads_);
  }

 private:
  /// A path of `paths_`.
  struct Path {
    std::string source;
    bool is_sampled = false;
    bool needs_caller = false;  ///< to mean anything
    bool is_split = false;      ///< among sampled functions
    double seconds = 0;
    PathId entry;
  };

  PathId add_path(PathId parent, const std::string& name, Path path) {
    const PathId id = paths_.child(parent, name);
    if (id == details_.size()) details_.push_back(std::move(path));
    return id;
  }

  /// The program is left out of the paths below it, so that they match whatever it is called.
  void name_paths() {
    for (PathId path{0}; path < dimensions_.tree.size(); ++path) {
      const Region& region = dimensions_.region_of(path);
      const PathId caller = dimensions_.tree[path].parent;
      const bool is_program = !caller.valid() && is_program_region(region, true);
      const bool is_top = !caller.valid() || paths_.name(of_report_[caller]) == program_name;
      Path details;
      details.source = short_source(region);
      details.needs_caller = needs_caller(region);
      details.is_sampled =
          is_estimate(region) || (region.paradigm == "sampling" && region.role == "code" && samples_.paths.empty());
      if (is_estimate(region)) loads_.sampling_period = sample_seconds;
      of_report_.push_back(
          add_path(is_top ? PathId() : of_report_[caller], is_program ? program_name : region.name, details));
      details_[of_report_.back()].seconds += sums_.times[path].sum;
    }
  }

  /// A sample stands for a period of CPU time. What is left of a gap, as when the rank was off the CPU, stays with it.
  void split_gaps() {
    std::vector<PathId> of_samples;
    for (const auto& [parent, name, source] : samples_.paths) {
      Path details;
      details.source = source;
      details.is_sampled = true;
      of_samples.push_back(add_path(parent.valid() ? of_samples[parent] : parent, name, details));
    }
    std::map<std::pair<PathId, Rank>, std::pair<double, double>> gaps;  // their time, and that of their samples
    const auto seconds_of = [&](const Samples::Count& count) {
      return samples_.period * static_cast<double>(count.samples);
    };
    for (const Samples::Time& time : samples_.times) gaps[{time.gap, time.rank}].first += time.seconds;
    for (const Samples::Count& count : samples_.counts) gaps[{count.gap, count.rank}].second += seconds_of(count);
    for (const Samples::Count& count : samples_.counts) {
      const PathId gap = of_samples[count.gap];
      if (count.rank >= dimensions_.system.processes.size() || details_[gap].is_sampled) continue;
      const auto [measured, sampled] = gaps[{count.gap, count.rank}];
      const double seconds = seconds_of(count) * (sampled > measured ? measured / sampled : 1);
      const LocationId master = dimensions_.system.processes[count.rank].first_location;
      moved_.push_back({gap, master, -seconds});
      moved_.push_back({of_samples[count.function], master, seconds});
      details_[gap].is_split = true;
    }
    for (const Cell& cell : moved_) details_[cell.path].seconds += cell.value;
  }

  RunLoads::Entry& enter(PathId path, PathId entry) {
    details_[path].entry = entry;
    loads_.entries.resize(std::max<std::size_t>(loads_.entries.size(), entry + 1));
    loads_.entries[entry].is_rest_of_gap |= details_[path].is_split;
    return loads_.entries[entry];
  }

  void list_call_paths() {
    for (PathId path{0}; path < paths_.size(); ++path) {
      RunLoads::Entry& entry = enter(path, path);
      entry.source = details_[path].source;
      entry.is_sampled = details_[path].is_sampled;
    }
    loads_.tree = std::move(paths_);
  }

  void list_functions() {
    std::vector<PathId> heaviest;
    for (PathId path{0}; path < paths_.size(); ++path) {
      const PathId caller = paths_.parent(path);
      const std::string prefix = details_[path].needs_caller && caller.valid() ? paths_.name(caller) + '/' : "";
      const PathId entry = loads_.tree.child(PathId(), prefix + paths_.name(path));
      enter(path, entry);
      if (entry == heaviest.size()) heaviest.push_back(path);
      if (details_[path].seconds > details_[heaviest[entry]].seconds) heaviest[entry] = path;
    }
    for (std::size_t entry = 0; entry < heaviest.size(); ++entry) {
      loads_.entries[entry].heaviest = heaviest[entry];
      loads_.entries[entry].source = details_[heaviest[entry]].source;
    }
    loads_.call_paths = std::move(paths_);
  }

  [[nodiscard]] PathId entry_of(PathId report_path) const { return details_[of_report_[report_path]].entry; }

  void for_each_term(Metric metric, auto use) const {
    for_each_exclusive_term(dimensions_, values_, describe(metric).name, use);
  }

  struct Largest {
    double seconds = 0;
    Rank rank;
  };

  /// Sets one part of each entry's load to the mean of some terms over the threads. Returns the largest on any thread.
  std::vector<Largest> average_over_threads(double Load::*part, auto for_each) {
    std::vector<Largest> largest(loads_.entries.size());
    const std::vector<Location>& locations = dimensions_.system.locations;
    const auto place_of = [&](const Cell& cell) { return place_of_device(dimensions_.system, cell.location); };
    const Grouped<Cell> terms(locations.size(), place_of, for_each);
    SparseSums<double> sums(loads_.entries.size());
    for (std::size_t location = 0; location < locations.size(); ++location) {
      for (const Cell& cell : terms[location]) sums.add(cell.path, cell.value);
      sums.drain([&](std::uint32_t id, double seconds) {
        if (!(seconds > 0)) return;
        loads_.entries[id].load.*part += seconds / threads_;
        if (seconds > largest[id].seconds) largest[id] = {seconds, locations[location].rank};
      });
    }
    return largest;
  }

  void add_activity() {
    const auto for_each = [&](auto use) {
      const auto add = [&](double sign) {
        return [&, sign](const Cell& cell) {
          if (run_.purposes[cell.path].category == Category::startup) return;
          use(Cell{entry_of(cell.path), cell.location, sign * cell.value});
        };
      };
      for_each_term(Metric::time, add(1));
      for (const Metric metric : inactive_metrics(ActivityRule::with_management)) for_each_term(metric, add(-1));
      for (const Cell& cell : moved_) use(Cell{details_[cell.path].entry, cell.location, cell.value});
    };
    for (std::size_t id = 0; const auto [seconds, rank] : average_over_threads(&Load::mean, for_each)) {
      loads_.entries[id].load.slowest = seconds;
      loads_.entries[id++].slowest_rank = rank;
    }
  }

  void add_waiting() {
    std::vector<double> largest(loads_.entries.size());
    for (const Pattern& waiting : waiting_patterns()) {
      for (const auto [path, seconds] : run_.by_path(waiting.metric.id)) {
        const PathId entry = entry_of(path);
        loads_.entries[entry].load.waiting += seconds / threads_;
        if (seconds <= largest[entry]) continue;
        largest[entry] = seconds;
        loads_.entries[entry].wait_name = waiting.name;
      }
    }
  }

  /// Samples tell how long a function ran, but not whether anyone waited for it.
  void add_causes() {
    const auto for_each = [&](auto use) {
      const auto add = [&](const Cell& cell) {
        if (!details_[of_report_[cell.path]].is_split) use(Cell{entry_of(cell.path), cell.location, cell.value});
      };
      for (const Pattern& kind : traced_patterns()) {
        for_each_term(kind.delays.short_term, add);
        for_each_term(kind.delays.long_term(), add);
      }
    };
    for (std::size_t id = 0; const Largest& largest : average_over_threads(&Load::caused, for_each)) {
      loads_.entries[id++].causing_rank = largest.rank;
    }
  }

  const Dimensions& dimensions_;
  const Values& values_;
  const Samples& samples_;
  ReportSums sums_;
  Accounting run_;
  double threads_;

  NameTree paths_;  ///< of the report and of the samples
  std::vector<Path> details_;
  std::vector<PathId> of_report_;
  std::vector<Cell> moved_;  ///< from gaps to functions
  RunLoads loads_;
};

}  // namespace

std::string why_partial(const Measurement& run) {
  if (run.summary.is_partial()) return run.summary.why_partial();
  if (const Defect* failure = run.summary.find(DefectKind::failed_run)) return "it failed with " + failure->first_place;
  const bool has_ended = run.summary.part ? !run.summary.part->leaves_mpi_open : has_reached_its_end(run.report);
  return has_ended ? "" : "not every rank reached MPI_Finalize";
}

RunLoads loads_of(const Measurement& run, Grain grain) { return LoadCollector(run, grain).loads(); }

bool has_hidden_waits(const Measurement& run) { return counts_hidden_waits(run.report.dimensions, run.summary); }

void forget_hidden_waits(Measurement& run) {
  for (const Pattern& pattern : waiting_patterns()) {
    const std::optional<std::size_t> metric = run.report.dimensions.find_metric(pattern.metric.name);
    if (metric && pattern.is_hidden()) run.report.values[*metric].clear();
  }
  run.summary.skipped.emplace_back(hidden_waits);
}

std::vector<std::string> names_below_program(const Dimensions& dimensions, PathId path) {
  std::vector<std::string> names = dimensions.names_of(path);
  while (dimensions.tree[path].parent.valid()) path = dimensions.tree[path].parent;
  if (!is_program_region(dimensions.region_of(path), true)) return names;
  names.erase(names.begin());
  if (names.empty()) names.emplace_back(program_name);
  return names;
}

bool needs_caller(const Region& region) {
  const bool is_of_others =
      purpose_of(region).category != Category::computation || is_detail(region) || is_system_time(region);
  return is_of_others && region.name.find('@') == std::string::npos;
}

bool is_needed_for_loads(const MetricDefinition& metric) {
  const auto is = [&](Metric other) { return describe(other).name == metric.name; };
  return is(Metric::time) || is(Metric::visits) || metric.name.starts_with("delay_") ||
         metric.name == "omp_idle_threads" || std::ranges::any_of(inactive_metrics(ActivityRule::strict), is);
}

}  // namespace scout
