// The time on the critical path, and what it costs the threads that are not on it.
#include <numeric>

#include "analyzer/causes/activity.hpp"
#include "analyzer/causes/causes.hpp"
#include "analyzer/devices/chains.hpp"

namespace scout {
namespace {

/// The waiting that a stretch begins with is not on the path.
Column<TimeOnPath> time_on_path(const LocalTrace& trace, const Waits& waits, const CriticalPath& critical_path) {
  Column<TimeOnPath> times;
  TimeVector time(trace.path_count());
  for (const Thread& thread : trace.threads) {
    const PathInfo* paths = thread.paths.data();
    for (const CriticalStretch& stretch : critical_path[thread.location]) {
      const PathId waiting = thread.call_of(stretch.rows.begin_row).path;
      const Ticks before = time[waiting];
      time.add_all([&](auto add) {
        thread.for_each_term(stretch.rows, [&](LocalPath path, Ticks ticks) { add(paths[path].path, ticks); });
      });
      if (stretch.has_last_call) {
        const Call last = thread.call_of(stretch.rows.end_row);
        time.add(last.path, last.duration());
      }
      if (stretch.point != absent)
        time.add(waiting, -std::min<Ticks>(waits.points[thread.location][stretch.point].wait, time[waiting] - before));
    }
    time.for_each([&](PathId path, Ticks ticks) { times.push_back({path, thread.location, ticks}); });
    time.clear();
  }
  add_chains(trace, waits, critical_path, times);
  return times;
}

/// A sum over all threads of a factor times a vector that mostly equals the critical path. It is kept as the sum of the
/// factors and what the vectors lack, so a thread costs time only for its own call paths.
struct Impact {
  /// Adds `amount`, spread over the critical path less `lack(path, activity)` on the paths that a thread was active in.
  void add(Ticks amount, Ticks length, const TimeVector& activity, auto lack) {
    activity.for_each([&](PathId path, Ticks ticks) { length -= lack(path, ticks); });
    if (length == 0) return;
    const Fixed factor(static_cast<double>(amount) / static_cast<double>(length));
    factors += factor;
    activity.for_each([&](PathId path, Ticks ticks) { corrections[path] += factor * -lack(path, ticks); });
  }
  void merge(const Impact& other) {
    factors += other.factors;
    for (std::size_t path = 0; path < corrections.size(); ++path) corrections[path] += other.corrections[path];
  }
  [[nodiscard]] double at(PathId path, Ticks critical) const {
    return (factors * critical += corrections[path]).value();
  }

  Fixed factors;
  std::vector<Fixed> corrections;
};

}  // namespace

void measure_impact(const Context& context, const LocalTrace& trace, const Waits& waits,
                    const CriticalPath& critical_path, LocalReport& report) {
  const std::size_t paths = trace.path_count();
  const Column<TimeOnPath> times = time_on_path(trace, waits, critical_path);
  std::vector<Ticks> critical(paths);
  for (const TimeOnPath& part : times) critical[part.path] += part.ticks;
  critical = context.exchange.all_reduce(
      critical, [](auto& sum, const auto& more) { std::ranges::transform(sum, more, sum.begin(), std::plus()); });
  const Ticks length = std::reduce(critical.begin(), critical.end());

  const auto charge = [&](Metric metric, PathId path, LocationId location, auto ticks) {
    const double seconds = static_cast<double>(ticks) / context.definitions.ticks_per_second;
    if (seconds > 0) report.values[index(metric)].push_back({path, location, seconds});
  };
  Impact imbalance{{}, std::vector<Fixed>(paths)};
  Impact partition = imbalance;
  Activity activity(paths);
  for (const Thread& thread : trace.threads) {
    if (thread.is_accelerator) continue;
    activity.turn_to(thread, waits.points[thread.location]);
    activity.measure_whole();
    Ticks active = 0;
    Ticks covered = 0;
    activity.time.for_each([&](PathId path, Ticks ticks) {
      charge(Metric::critical_path_activities, path, thread.location, std::min(critical[path], ticks));
      charge(Metric::non_critical_path_activities, path, thread.location, ticks - critical[path]);
      active += ticks;
      covered += std::max(critical[path], ticks);
    });
    imbalance.add(length - active, length, activity.time,
                  [&](PathId path, Ticks ticks) { return std::min(critical[path], ticks); });
    partition.add(length - covered, length, activity.time, [&](PathId path, Ticks) { return critical[path]; });
  }
  imbalance = context.exchange.all_reduce(imbalance, std::mem_fn(&Impact::merge));
  partition = context.exchange.all_reduce(partition, std::mem_fn(&Impact::merge));

  for (const auto& [path, location, ticks] : times) {
    const double part = static_cast<double>(ticks) / static_cast<double>(critical[path]);
    charge(Metric::critical_path, path, location, ticks);
    charge(Metric::critical_imbalance_impact, path, location, part * imbalance.at(path, critical[path]));
    charge(Metric::inter_partition_imbalance, path, location, part * partition.at(path, critical[path]));
  }
}

}  // namespace scout
