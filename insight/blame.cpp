#include "insight/blame.hpp"

#include <algorithm>

namespace scout::insight {
namespace {

struct Mean {
  void add(double value, double weight = 1) { sum += weight * value, weights += weight; }
  [[nodiscard]] double value() const { return weights > 0 ? sum / weights : 0; }

  double sum = 0;
  double weights = 0;
};

}  // namespace

Blame blame(const Run& run, std::span<const double> cost, std::span<const double> time, bool is_threaded) {
  const std::vector<Location>& locations = run.dimensions.system.locations;
  const auto is_peer = [&](std::size_t id) {
    return !locations[id].is_accelerator && (is_threaded || locations[id].thread == 0);
  };
  Blame result{.is_blamed = prominent(cost)};
  Mean usual;
  Mean late;
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (is_peer(id)) usual.add(time[id]);
    if (result.is_blamed[id]) late.add(time[id], cost[id]);
  }
  // If all threads wait for as long as the late ones work more, that explains the whole cost.
  const double excess = late.value() - usual.value();
  result.is_steady = excess > 0 && excess * run.threads >= late.weights / 2;

  Mean own;
  Mean others;
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (!result.is_steady) {
      result.is_blamed[id] = cost[id] > 0;
    } else if (is_peer(id)) {
      // Only the last to arrive bears a cost, but to relieve it alone gains nothing if others are as slow.
      result.is_blamed[id] = time[id] >= usual.value() + (result.is_blamed[id] ? 0.25 : 0.9) * excess;
    }
    if (is_peer(id)) (result.is_blamed[id] ? own : others).add(time[id]);
  }
  result.own_time = own.value();
  result.others_time = others.value();
  return result;
}

std::vector<bool> prominent(std::span<const double> values) {
  const double least = *std::ranges::max_element(values) / 4;
  std::vector<bool> result(values.size());
  for (std::size_t id = 0; id < values.size(); ++id) result[id] = values[id] > 0 && values[id] >= least;
  return result;
}

std::vector<RankRange> ranks_of(const System& system, const std::vector<bool>& locations) {
  std::vector<RankRange> ranges;
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (!locations[id]) continue;
    const Rank rank = system.locations[id].rank;
    if (ranges.empty() || ranges.back().last + 1 < rank) ranges.push_back({rank, rank});
    ranges.back().last = rank;
  }
  return ranges;
}

}  // namespace scout::insight
