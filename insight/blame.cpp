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

/// The time and the cost of some call paths, by location.
class Evidence {
 public:
  Evidence(const Run& run, std::span<const double> cost, std::span<const double> time, bool is_threaded)
      : run_(run), cost_(cost), time_(time), is_costly_(prominent(cost)) {
    for (std::size_t id = 0; const Location& location : run.dimensions.system.locations) {
      if (!location.is_accelerator && (is_threaded || location.thread == 0)) peers_.push_back(id);
      ++id;
    }
    for (const std::size_t id : peers_) usual_.add(time[id]);
  }

  /// The costly threads work so much longer that the others, by waiting for that, make up half of the cost.
  [[nodiscard]] std::optional<Blame> excess_explains_cost() const {
    Mean late;
    for (const std::size_t id : peers_) late.add(time_[id], is_costly_[id] ? cost_[id] : 0);
    const double excess = late.value() - usual_.value();
    if (!(excess > 0 && excess * run_.threads >= late.weights / 2)) return std::nullopt;
    return blame_the_slow(late.value());
  }

  /// Where ranks work in sequence, all bear a cost. One that works far longer than most is still the one to look at.
  [[nodiscard]] std::optional<Blame> costly_outlier() const {
    constexpr double far_longer = 1.25;
    constexpr double fair_share_of_cost = 0.2;
    std::vector<double> times;
    double longest = 0;
    for (const std::size_t id : peers_) {
      times.push_back(time_[id]);
      if (is_costly_[id]) longest = std::max(longest, time_[id]);
    }
    if (longest <= usual_.value()) return std::nullopt;
    const auto median = times.begin() + (std::ssize(times) - 1) / 2;
    std::ranges::nth_element(times, median);
    if (longest < far_longer * *median) return std::nullopt;

    Blame blame = blame_the_slow(longest);
    Mean blamed;
    for (const std::size_t id : peers_) blamed.add(blame.is_blamed[id] ? 1 : 0, cost_[id]);
    return blamed.value() >= fair_share_of_cost ? std::optional(std::move(blame)) : std::nullopt;
  }

  [[nodiscard]] Blame blame_all_with_a_cost() const {
    return blame_if(false, [&](std::size_t id) { return cost_[id] > 0; });
  }

 private:
  /// Only the last to arrive bears a cost, but to relieve it alone gains nothing if others are as slow.
  [[nodiscard]] Blame blame_the_slow(double slow_time) const {
    const double excess = slow_time - usual_.value();
    return blame_if(
        true, [&](std::size_t id) { return time_[id] >= usual_.value() + (is_costly_[id] ? 0.5 : 0.9) * excess; });
  }

  [[nodiscard]] Blame blame_if(bool is_steady, auto test) const {
    std::vector<bool> is_blamed(time_.size());
    Mean own;
    Mean others;
    for (const std::size_t id : peers_) {
      is_blamed[id] = test(id);
      (is_blamed[id] ? own : others).add(time_[id]);
    }
    return {std::move(is_blamed), is_steady, own.value(), others.value()};
  }

  const Run& run_;
  std::span<const double> cost_;
  std::span<const double> time_;
  std::vector<bool> is_costly_;
  std::vector<std::size_t> peers_;
  Mean usual_;
};

}  // namespace

Blame blame(const Run& run, std::span<const double> cost, std::span<const double> time, bool is_threaded) {
  const Evidence evidence(run, cost, time, is_threaded);
  std::optional<Blame> steady = evidence.excess_explains_cost();
  if (!steady) steady = evidence.costly_outlier();
  return steady ? std::move(*steady) : evidence.blame_all_with_a_cost();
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
