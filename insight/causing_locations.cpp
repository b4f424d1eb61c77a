// Delay costs fall on the last thread to arrive. This tells whether that thread is slow, or only happens to be last.
#include "insight/candidates.hpp"

namespace scout::insight {
namespace {

/// The threads that are compared, and their time and cost in a candidate's call paths.
struct Peers {
  [[nodiscard]] double sum(auto term) const {
    double total = 0;
    for (const std::size_t id : ids) total += static_cast<double>(term(id));
    return total;
  }

  [[nodiscard]] double mean_time(auto weight) const {
    const double weights = sum(weight);
    return weights > 0 ? sum([&](std::size_t id) { return static_cast<double>(weight(id)) * time[id]; }) / weights : 0;
  }

  [[nodiscard]] CausingLocations select(bool is_steady, auto test) const {
    std::vector<bool> includes(time.size());
    for (const std::size_t id : ids) includes[id] = test(id);
    return {includes, is_steady, {mean_time(test), mean_time(std::not_fn(test))}};
  }

  /// To relieve only the last to arrive gains nothing if others are as slow, so these are included.
  [[nodiscard]] CausingLocations as_slow_as(double slow) const {
    return select(true,
                  [&](std::size_t id) { return time[id] >= usual + (is_costly[id] ? 0.5 : 0.9) * (slow - usual); });
  }

  std::vector<std::size_t> ids;
  const std::vector<double>& time;
  const std::vector<double>& cost;
  std::vector<bool> is_costly = prominent(cost);
  double usual = mean_time([](std::size_t) { return 1.0; });
};

/// The costly threads work so much longer that the others, by waiting for that, make up half of the cost.
std::optional<CausingLocations> slow_enough_for_the_cost(const Peers& peers, double threads) {
  const auto weight = [&](std::size_t id) { return peers.is_costly[id] ? peers.cost[id] : 0; };
  const double slow = peers.mean_time(weight);
  if (!(slow > peers.usual && (slow - peers.usual) * threads >= peers.sum(weight) / 2)) return std::nullopt;
  return peers.as_slow_as(slow);
}

/// Where ranks work in sequence, all have a cost. One that works far longer than most is still the one to look at.
std::optional<CausingLocations> costly_outliers(const Peers& peers) {
  constexpr double far_longer = 1.25;
  constexpr double least_share_of_cost = 0.2;
  std::vector<double> times;
  double longest = 0;
  for (const std::size_t id : peers.ids) {
    times.push_back(peers.time[id]);
    if (peers.is_costly[id]) longest = std::max(longest, peers.time[id]);
  }
  if (longest <= peers.usual) return std::nullopt;
  const auto median = times.begin() + (std::ssize(times) - 1) / 2;
  std::ranges::nth_element(times, median);
  if (longest < far_longer * *median) return std::nullopt;

  const CausingLocations slow = peers.as_slow_as(longest);
  const double their_cost = peers.sum([&](std::size_t id) { return slow.includes[id] ? peers.cost[id] : 0; });
  const double all_cost = peers.sum([&](std::size_t id) { return peers.cost[id]; });
  return their_cost / all_cost >= least_share_of_cost ? std::optional(slow) : std::nullopt;
}

}  // namespace

CausingLocations find_causing_locations(const Accounting& run, const Candidate& candidate, std::vector<double> cost,
                                        const std::vector<double>& time) {
  if (candidate.kind == FindingKind::imbalance) {
    const double longest = std::ranges::max(time);
    for (double& value : cost) value = value == longest ? candidate.seconds / run.threads : 0;
  } else if (candidate.caused.empty()) {
    return {prominent(cost)};
  }
  // Unless other threads run the function too, only masters are compared.
  const bool is_threaded =
      std::ranges::any_of(candidate.paths, [&](PathId path) { return run.sums.times[path].is_threaded; });
  std::vector<std::size_t> ids;
  for (std::size_t id = 0; const Location& location : run.dimensions.system.locations) {
    if (!location.is_accelerator && (is_threaded || location.thread == 0)) ids.push_back(id);
    ++id;
  }
  const Peers peers{std::move(ids), time, cost};
  if (auto slow = slow_enough_for_the_cost(peers, run.threads)) return *slow;
  if (auto slow = costly_outliers(peers)) return *slow;
  return peers.select(false, [&](std::size_t id) { return cost[id] > 0; });
}

std::vector<bool> prominent(const std::vector<double>& values) {
  const double least = std::ranges::max(values) / 4;
  std::vector<bool> result(values.size());
  for (std::size_t id = 0; id < values.size(); ++id) result[id] = values[id] > 0 && values[id] >= least;
  return result;
}

}  // namespace scout::insight
