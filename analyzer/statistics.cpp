#include "analyzer/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace scout {
namespace {

using Distribution = Statistics::Distribution;

std::vector<Metric> listed_metrics() {
  using enum Metric;
  // clang-format off
  std::vector listed{mpi_latesender, mpi_latesender_wo, mpi_latereceiver, mpi_wait_nxn, mpi_barrier_wait,
                     mpi_earlyreduce, mpi_earlyscan, mpi_latebroadcast, mpi_barrier_completion, mpi_nxn_completion,
                     omp_ebarrier_wait, omp_ibarrier_wait, omp_lock_contention_api, omp_lock_contention_critical,
                     pthread_lock_contention_mutex_lock, pthread_lock_contention_conditional, mpi_mgmt_wait,
                     mpi_nbc_wait};
  // clang-format on
  for (const MetricRow& row : metric_table().subspan(named_metrics)) listed.push_back(row.id);
  return listed;
}

// A value's bin is its leading eight bits and their place, so the middle of a bin is within 0.4% of all in it.
constexpr int bin_bits = 7;

std::size_t bin_of(Ticks value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const int dropped = std::max(0, 63 - std::countl_zero(bits) - bin_bits);
  return (static_cast<std::size_t>(dropped) << bin_bits) + (bits >> dropped);
}

Ticks middle_of(std::size_t bin) {
  const std::size_t dropped = std::max<std::size_t>(bin >> bin_bits, 1) - 1;
  return static_cast<Ticks>(((bin - (dropped << bin_bits)) << dropped) + (std::size_t{1} << dropped) / 2);
}

Ticks quantile(const Distribution& distribution, double q) {
  const auto wanted = static_cast<std::uint64_t>(std::ceil(q * static_cast<double>(distribution.count)));
  std::size_t bin = 0;
  for (std::uint64_t seen = distribution.histogram[0]; seen < wanted;) seen += distribution.histogram[++bin];
  return std::clamp(middle_of(bin), distribution.minimum, distribution.maximum);
}

bool is_worse(const Statistics::Instance& a, const Statistics::Instance& b) {
  const auto order = [](const auto& i) {
    return std::tuple(-i.duration, i.enter, i.rank.index(), i.path.index(), i.exit);
  };
  return order(a) < order(b);
}

void extend(Distribution& distribution, Ticks minimum, Ticks maximum) {
  distribution.minimum = distribution.count == 0 ? minimum : std::min(distribution.minimum, minimum);
  distribution.maximum = std::max(distribution.maximum, maximum);
  if (bin_of(maximum) >= distribution.histogram.size()) distribution.histogram.resize(bin_of(maximum) + 1);
}

}  // namespace

void Statistics::sample(Metric metric, Ticks value) {
  if (value <= 0) return;
  Distribution& distribution = by_metric[index(metric)];
  extend(distribution, value, value);
  const auto wide = static_cast<Distribution::Wide>(value);
  ++distribution.count;
  distribution.sum += wide;
  distribution.sum_of_squares += wide * wide;
  ++distribution.histogram[bin_of(value)];
}

void Statistics::add_instance(Metric metric, const Instance& instance) {
  constexpr std::size_t most = 5;
  std::vector<Instance>& worst = by_metric[index(metric)].worst;
  if (instance.duration <= 0 || (worst.size() == most && instance.duration < worst.back().duration)) return;
  const auto rival = std::ranges::find_if(worst, [&](const Instance& known) { return known.path == instance.path; });
  if (rival != worst.end() && !is_worse(instance, *rival)) return;
  (rival == worst.end() ? worst.emplace_back() : *rival) = instance;
  std::ranges::sort(worst, is_worse);
  worst.resize(std::min(worst.size(), most));
}

void Statistics::merge(const Statistics& other) {
  for (const Metric metric : listed_metrics()) {
    const Distribution& more = other.by_metric[index(metric)];
    for (const Instance& instance : more.worst) add_instance(metric, instance);
    if (more.count == 0) continue;
    Distribution& sum = by_metric[index(metric)];
    extend(sum, more.minimum, more.maximum);
    sum.count += more.count;
    sum.sum += more.sum;
    sum.sum_of_squares += more.sum_of_squares;
    for (std::size_t bin = 0; bin < more.histogram.size(); ++bin) sum.histogram[bin] += more.histogram[bin];
  }
}

std::vector<PatternStatistics> Statistics::summarise(const Definitions& definitions, const FocusedTime& focus) const {
  const auto seconds = [&](auto ticks) { return static_cast<double>(ticks) / definitions.ticks_per_second; };
  std::vector<PatternStatistics> patterns;
  for (const Metric metric : listed_metrics()) {
    const Distribution& d = by_metric[index(metric)];
    if (d.count == 0) continue;
    const auto count = static_cast<double>(d.count);
    const double mean = seconds(d.sum) / count;
    patterns.push_back({.metric = metric,
                        .count = d.count,
                        .sum = seconds(d.sum),
                        .minimum = seconds(d.minimum),
                        .maximum = seconds(d.maximum),
                        .variance = std::max(0.0, seconds(seconds(d.sum_of_squares)) / count - mean * mean),
                        .lower_quartile = seconds(quantile(d, 0.25)),
                        .median = seconds(quantile(d, 0.5)),
                        .upper_quartile = seconds(quantile(d, 0.75)),
                        .worst = {}});
    for (const Instance& i : d.worst) {
      patterns.back().worst.push_back({i.path, i.rank, seconds(focus.run_time(i.enter)),
                                       seconds(focus.run_time(i.exit, true)), seconds(i.duration)});
    }
  }
  return patterns;
}

}  // namespace scout
