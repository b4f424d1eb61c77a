// Where the time of a run goes. Findings, the hierarchy and the regression checks all take these terms from here:
//
//   waiting     the values of the patterns in the registry, and idle time
//   idle        the time by which an OpenMP worker thread falls short of its master
//   activity    the time in a call path that is not waiting, and not OpenMP's management of teams
//   useful      activity outside MPI, the runtimes of threads and accelerators, and the measurement, that is neither
//               blocked nor preempted
//   transfer    activity in MPI, other than file I/O and the start and end of MPI
//   allocation  the time of all CPU threads, idle time included
//
// Times are in seconds, and those of a call path are exclusive of its callees.
#pragma once

#include <cmath>

#include "insight/sums.hpp"
#include "model/purpose.hpp"
#include "patterns/registry.hpp"
#include "scout/summary.hpp"

namespace scout {

/// Whether some call path ends in a region of that class.
bool uses(const Dimensions& dimensions, RegionClass region_class);

/// Not in a classic report, nor in one of Scalasca or of release 1.0.
bool counts_hidden_waits(const Dimensions& dimensions, const Summary& summary);

/// By location, whether it is an OpenMP worker. Only those can be idle. In a run with OpenMP, these are all CPU threads
/// but the masters and the POSIX threads. A POSIX thread has time below `THREADS`, or, in a run that uses pthreads, no
/// time in OpenMP. It holds only for the locations whose cells are in `values`.
std::vector<bool> openmp_workers(const Dimensions& dimensions, const Values& values);

/// What counts as activity, beyond the definition above.
enum class ActivityRule : std::uint8_t {
  strict,
  with_management,   ///< for comparing runs, where a change in it must show at its parallel region
  with_posix_locks,  ///< for the hierarchy, which counts waiting for POSIX locks as Scalasca does
};

/// The metrics that must be subtracted from `time` to leave the activity.
std::vector<Metric> inactive_metrics(ActivityRule rule);

struct PathValue {
  PathId path;
  double value = 0;
};

/// A report's values, summed up so that nothing grows with call paths × locations.
struct ReportSums {
  /// The time of one call path on the CPU threads.
  struct PathTime {
    void merge(const PathTime& other);

    double sum = 0;
    double maximum = 0;
    bool is_threaded = false;  ///< whether any thread but a master spends time there
  };

  /// The time of the accelerators in kernels.
  struct Devices {
    void merge(const Devices& other);

    std::vector<PathTime> kernels;  ///< by path, over the devices; empty without accelerators
    std::uint64_t count = 0;        ///< of those that have any
    double sum_computing = 0;
    double max_computing = 0;
  };

  /// A process's values must all be in one `values`.
  static ReportSums of(const Dimensions& dimensions, const Values& values);
  void merge(const ReportSums& other);

  /// Over all call paths and locations.
  [[nodiscard]] double total(std::size_t metric) const;

  std::vector<std::vector<PathValue>> by_metric;  ///< over all locations, by ascending path, without zeros
  std::vector<PathTime> times;                    ///< by path
  double duration = 0;                            ///< the time of the longest thread
  double workers = 0;                             ///< how many OpenMP workers there are
  double idle = 0;
  double shortest_finalize = HUGE_VAL;  ///< the least time that a rank spends in MPI_Finalize
  // Without MPI_Init and MPI_Finalize:
  double longest_master = 0;
  double max_useful = 0;
  double sum_useful = 0;
  double max_outside_mpi = 0;
  double sum_outside_mpi = 0;
  Devices devices;
};

/// The model of the POP centre of excellence. All are ratios, and 0.8 or more is acceptable.
struct Efficiency {
  /// parallel = load balance × communication
  struct Factors {
    double parallel = 0;
    double load_balance = 0;
    double communication = 0;
  };

  /// parallel = load balance × communication × orchestration. A profile does not tell the last two.
  struct OfDevices {
    double parallel = 0;
    double load_balance = 0;
    std::optional<double> communication;
    std::optional<double> orchestration;
  };

  Factors overall;
  Factors mpi;                    ///< the same as `overall` without threads
  std::optional<Factors> openmp;  ///< overall / mpi, for a run with threads
  /// MPI communication = serialisation × transfer. They need the replay of a trace.
  std::optional<double> serialisation;
  std::optional<double> transfer;
  EfficiencyTimes times;     ///< the times behind the ratios
  bool is_estimate = false;  ///< from a report's sums, which also hold the time before MPI_Init and after MPI_Finalize
  // For a run with accelerators.
  std::optional<OfDevices> device;
  std::optional<Factors> offload;  ///< overall = mpi × offload, and with threads × openmp
};

/// One of the parts that add up to the allocation.
struct TimeShare {
  std::string name;   ///< for scripts, such as "computation"
  std::string title;  ///< for people
  double seconds = 0;
};

struct TimeSplit {
  double duration = 0;  ///< of the longest thread
  double allocation = 0;
  /// What gains are shares of: the window of the efficiencies, without the time of scout's own recorder.
  double run_time = 0;
  double waiting = 0;
  bool has_waits = false;         ///< whether the report measures waiting, which a profile does not
  bool has_hidden_waits = false;  ///< whether those count too, which they do not in a classic report
  bool has_causes = false;        ///< whether it has delay costs, which name the root causes of the waiting
  std::vector<TimeShare> time;    ///< without the parts that are zero
  std::optional<Efficiency> efficiency;
};

/// The split of a run's time, with the sums behind it. The report can be scout's, Scalasca's or a profile.
struct Accounting : TimeSplit {
  Accounting(const Dimensions& dimensions, const ReportSums& sums, const Summary& summary);

  /// Where the report has one of our metrics, if it does.
  [[nodiscard]] std::optional<std::size_t> id_of(Metric metric) const { return ids[index(metric)]; }
  [[nodiscard]] std::span<const PathValue> by_path(Metric metric) const;
  [[nodiscard]] double at(Metric metric, PathId path) const;
  [[nodiscard]] double total(Metric metric) const;
  /// Whether the run is judged by its accelerators.
  [[nodiscard]] bool has_devices() const { return efficiency && efficiency->device; }
  /// How many threads share the time of a path.
  [[nodiscard]] double hosts_of(PathId path) const { return sums.times[path].is_threaded ? threads : ranks; }
  /// Summed over the devices.
  [[nodiscard]] double kernel_time(PathId path) const {
    return sums.devices.kernels.empty() ? 0 : sums.devices.kernels[path].sum;
  }
  [[nodiscard]] bool is_kernel(PathId path) const { return kernel_time(path) > std::abs(sums.times[path].sum); }

  const Dimensions& dimensions;
  const ReportSums& sums;
  const Summary& summary;
  std::vector<std::optional<std::size_t>> ids;
  std::vector<Purpose> purposes;  ///< by path
  std::vector<double> activity;   ///< by path
  double ranks = 0;
  double threads = 0;           ///< on CPUs, in all processes
  double workers_per_rank = 0;  ///< OpenMP workers, on average
  /// The allocation without the start and end of MPI, which would hide the faults of a short trial run.
  double working_time = 0;
  /// The part of it that goes to waiting, MPI and the runtime of threads.
  double lost_time = 0;
};

}  // namespace scout
