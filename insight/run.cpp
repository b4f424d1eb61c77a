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
  for (const Pattern& waiting : waiting_patterns()) {
    for (const auto [path, seconds] : run.sums(waiting.metric.id)) {
      run.busy[path] -= seconds;
      (waiting.is_among_threads() ? thread_waiting : mpi_waiting) += seconds;
    }
  }
  for (const auto [path, seconds] : run.sums(Metric::omp_management)) run.busy[path] -= seconds;

  std::array<double, static_cast<std::size_t>(Category::measurement) + 1> by_activity{};
  const auto in = [&](Category activity) -> double& { return by_activity.at(static_cast<std::size_t>(activity)); };
  for (std::size_t path = 0; path < run.busy.size(); ++path) in(run.purposes[path].category) += run.busy[path];
  in(Category::threads) += run.total(Metric::omp_management);
  if (!run.has_waits) {
    const double waiting = estimate_wait_at_finalize(run);
    in(Category::startup) -= waiting;
    in(Category::mpi) += waiting;
  }

  // The threads that idle while their master starts MPI count as part of that.
  const double gaps = run.has_idle_threads ? run.digest.worker_gaps : 0;
  const double idle_in_startup = std::min(gaps, in(Category::startup) * (run.threads / run.ranks() - 1));
  const double startup = in(Category::startup) + idle_in_startup;
  const double idle = gaps - idle_in_startup;

  run.time = {{"computation", "computation", in(Category::computation)},
              {"mpi_waiting", "waiting in MPI", mpi_waiting},
              {"mpi", run.has_waits ? "MPI transfers" : "MPI", in(Category::mpi)},
              {"mpi_file_io", "MPI file I/O", in(Category::file_io)},
              {"mpi_startup", "MPI start and end", startup},
              {"thread_waiting", "waiting among threads", thread_waiting},
              {"idle_threads", "idle threads", idle},
              {"thread_runtime", "thread runtime", in(Category::threads)},
              {"accelerator_runtime", "accelerator calls", in(Category::accelerator)},
              {"measurement", "measurement", in(Category::measurement)}};
  std::erase_if(run.time, [](const TimeShare& share) { return share.seconds <= 0; });
  for (const TimeShare& share : run.time) run.allocation += share.seconds;
  run.waiting = mpi_waiting + thread_waiting + idle;
  run.working_time = run.allocation - startup;
  run.lost_time = run.waiting + in(Category::mpi) + in(Category::file_io) + in(Category::threads);
}

}  // namespace

Run::Run(const Dimensions& dimensions, const Digest& digest, const Summary& summary)
    : dimensions(dimensions),
      digest(digest),
      summary(summary),
      purposes(scout::purposes(dimensions)),
      has_idle_threads(insight::has_idle_threads(dimensions)) {
  for (const MetricRow& row : metric_table()) ids.push_back(dimensions.find_metric(row.name));
  for (const Digest::PathTime& path : digest.times) busy.push_back(path.sum);
  threads = static_cast<double>(std::ranges::count(dimensions.system.locations, false, &Location::is_accelerator));
  has_waits = id_of(Metric::mpi_latesender).has_value();

  // An analysis that skipped the root causes defines their metrics all the same.
  const auto any_kind = [](auto test) { return std::ranges::any_of(traced_patterns(), test); };
  has_causes = any_kind([&](const Pattern& kind) { return total(kind.delays.short_term) > 0; }) ||
               (id_of(Metric::delay_latesender) &&
                !any_kind([&](const Pattern& kind) { return kind.has_metric() && total(kind.metric.id) > 0; }));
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

bool Run::explains(const Pattern& waiting) const {
  const Pattern& traced = describe(waiting.traced_as);
  return has_causes && traced.has_delays() && id_of(traced.delays.short_term);
}

}  // namespace scout::insight
