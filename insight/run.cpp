#include "insight/run.hpp"

#include <algorithm>
#include <array>

namespace scout::insight {
namespace {

/// What ranks spend in MPI_Finalize beyond the shortest such call, they wait there for the last one.
double estimate_wait_at_finalize(const Run& run) {
  double seconds = 0;
  for (PathId path{0}; path < run.busy.size(); ++path) {
    if (run.dimensions.region_of(path).kind == RegionKind::finalize) seconds += run.busy[path];
  }
  return std::max(0.0, seconds - run.ranks() * run.digest.shortest_finalize);
}

/// Splits the allocation, and takes the waiting out of `run.busy`.
void split_time(Run& run) {
  double mpi_waiting = 0;
  double thread_waiting = 0;
  for (const WaitingMetric& waiting : waiting_metrics()) {
    for (const auto [path, seconds] : run.sums(waiting.metric)) {
      run.busy[path] -= seconds;
      (describe(waiting.metric).name.starts_with("mpi_") ? mpi_waiting : thread_waiting) += seconds;
    }
  }
  for (const auto [path, seconds] : run.sums(Metric::omp_management)) run.busy[path] -= seconds;

  std::array<double, static_cast<std::size_t>(Activity::measurement) + 1> by_activity{};
  const auto in = [&](Activity activity) -> double& { return by_activity.at(static_cast<std::size_t>(activity)); };
  for (std::size_t path = 0; path < run.busy.size(); ++path) in(run.purposes[path].activity) += run.busy[path];
  in(Activity::threads) += run.total(Metric::omp_management);
  if (!run.has_waits) {
    const double waiting = estimate_wait_at_finalize(run);
    in(Activity::startup) -= waiting;
    in(Activity::mpi) += waiting;
  }

  // The threads that idle while their master starts MPI count as part of that.
  const double gaps = run.has_idle_threads ? run.digest.worker_gaps : 0;
  const double idle_in_startup = std::min(gaps, in(Activity::startup) * (run.threads / run.ranks() - 1));
  const double startup = in(Activity::startup) + idle_in_startup;
  const double idle = gaps - idle_in_startup;

  run.time = {{"computation", "computation", in(Activity::computation)},
              {"mpi_waiting", "waiting in MPI", mpi_waiting},
              {"mpi", run.has_waits ? "MPI transfers" : "MPI", in(Activity::mpi)},
              {"mpi_file_io", "MPI file I/O", in(Activity::file_io)},
              {"mpi_startup", "MPI start and end", startup},
              {"thread_waiting", "waiting among threads", thread_waiting},
              {"idle_threads", "idle threads", idle},
              {"thread_runtime", "thread runtime", in(Activity::threads)},
              {"accelerator_runtime", "accelerator calls", in(Activity::accelerator)},
              {"measurement", "measurement", in(Activity::measurement)}};
  std::erase_if(run.time, [](const TimeShare& share) { return share.seconds <= 0; });
  for (const TimeShare& share : run.time) run.allocation += share.seconds;
  run.waiting = mpi_waiting + thread_waiting + idle;
  run.working_time = run.allocation - startup;
  run.lost_time = run.waiting + in(Activity::mpi) + in(Activity::file_io) + in(Activity::threads);
}

}  // namespace

Run::Run(const Dimensions& dimensions, const Digest& digest, const Summary& summary)
    : dimensions(dimensions),
      digest(digest),
      summary(summary),
      purposes(insight::purposes(dimensions)),
      has_idle_threads(insight::has_idle_threads(dimensions)) {
  for (const MetricRow& row : metric_table()) ids.push_back(dimensions.find_metric(row.name));
  for (const Digest::PathTime& path : digest.times) busy.push_back(path.sum);
  threads = static_cast<double>(std::ranges::count(dimensions.system.locations, false, &Location::is_accelerator));
  has_waits = id_of(Metric::mpi_latesender).has_value();

  // An analysis that skipped the root causes defines their metrics all the same.
  const auto any_kind = [](auto test) { return std::ranges::any_of(wait_kind_table(), test); };
  has_causes = any_kind([&](const WaitKindRow& kind) { return total(kind.short_term) > 0; }) ||
               (id_of(Metric::delay_latesender) &&
                !any_kind([&](const WaitKindRow& kind) { return kind.wait && total(*kind.wait) > 0; }));
  split_time(*this);
}

std::span<const PathValue> Run::sums(Metric metric) const {
  const std::optional<std::size_t> id = id_of(metric);
  return id ? digest.sums[*id] : std::span<const PathValue>();
}

double Run::sum(Metric metric, PathId path) const {
  const std::span<const PathValue> all = sums(metric);
  const auto found =
      std::ranges::lower_bound(all, path.index(), {}, [](PathValue entry) { return entry.path.index(); });
  return found != all.end() && found->path == path ? found->value : 0;
}

double Run::total(Metric metric) const {
  const std::optional<std::size_t> id = id_of(metric);
  return id ? digest.total(*id) : 0;
}

bool Run::explains(Metric waiting_metric) const {
  if (waiting_metric == Metric::omp_ebarrier_wait) waiting_metric = Metric::omp_ibarrier_wait;
  return has_causes && std::ranges::any_of(wait_kind_table(), [&](const WaitKindRow& kind) {
           return kind.wait == waiting_metric && id_of(kind.short_term);
         });
}

}  // namespace scout::insight
