#include "analyzer/causes/impact.hpp"

#include <numeric>

#include "analyzer/causes/activity.hpp"

namespace scout {
namespace {

struct PathShare {
  PathId path;
  LocationId location;
  Ticks ticks;
};

/// The waiting that a stretch begins with is not on the path.
Column<PathShare> time_on_path(const Share& share) {
  Column<PathShare> shares;
  TimeVector time(share.paths->tree.size());
  for (const Thread& thread : share.threads) {
    const PathInfo* paths = thread.paths.data();
    for (const CriticalStretch& stretch : thread.critical_path) {
      const PathId waiting = thread.call_of(stretch.rows.begin_row).path;
      const Ticks before = time[waiting];
      time.add_all([&](auto add) {
        thread.for_each_term(stretch.rows, [&](LocalPath path, Ticks ticks) { add(paths[path].path, ticks); });
      });
      if (stretch.point != absent)
        time.add(waiting, -std::min<Ticks>(thread.points[stretch.point].wait, time[waiting] - before));
    }
    time.for_each([&](PathId path, Ticks ticks) { shares.push_back({path, thread.location, ticks}); });
    time.clear();
  }
  return shares;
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

void measure_impact(const Context& context, Share& share) {
  const std::size_t paths = share.paths->tree.size();
  const Column<PathShare> shares = time_on_path(share);
  std::vector<Ticks> critical(paths);
  for (const PathShare& part : shares) critical[part.path] += part.ticks;
  critical = context.exchange.all_reduce(
      critical, [](auto& sum, const auto& more) { std::ranges::transform(sum, more, sum.begin(), std::plus()); });
  const Ticks length = std::reduce(critical.begin(), critical.end());

  const auto charge = [&](Metric metric, PathId path, LocationId location, auto ticks) {
    const double seconds = static_cast<double>(ticks) / context.definitions.ticks_per_second;
    if (seconds > 0) share.values[index(metric)].push_back({path, location, seconds});
  };
  Impact imbalance{{}, std::vector<Fixed>(paths)};
  Impact partition = imbalance;
  Activity activity(paths);
  for (const Thread& thread : share.threads) {
    if (thread.is_accelerator) continue;
    activity.turn_to(thread);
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

  for (const auto& [path, location, ticks] : shares) {
    const double part = static_cast<double>(ticks) / static_cast<double>(critical[path]);
    charge(Metric::critical_path, path, location, ticks);
    charge(Metric::critical_imbalance_impact, path, location, part * imbalance.at(path, critical[path]));
    charge(Metric::inter_partition_imbalance, path, location, part * partition.at(path, critical[path]));
  }
}

}  // namespace scout
