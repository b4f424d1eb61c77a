#include "insight/breakdown.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/sparse_sums.hpp"

namespace scout {
namespace {

/// Collects the rows of one call path by group, and takes each out of its metric's parent.
class OwnValues {
 public:
  OwnValues(std::vector<MetricDefinition> metrics, std::vector<std::size_t> group_ends)
      : metrics_(std::move(metrics)), group_ends_(std::move(group_ends)) {}

  void add(std::size_t metric, std::span<const double> row) {
    const std::span<double> own = sums_of(metric);
    const std::optional<std::size_t> parent = metrics_[metric].parent;
    const std::span<double> above = parent ? sums_of(*parent) : std::span<double>();
    double magnitude = 0;
    for (std::size_t group = 0, location = 0; group < group_ends_.size(); ++group) {
      double sum = 0;
      for (; location < group_ends_[group]; ++location) sum += row[location];
      own[group] += sum;
      if (parent) above[group] -= sum;
      magnitude += std::abs(sum);
    }
    magnitudes_.add(metric, magnitude);
    if (parent) magnitudes_.add(*parent, 0);
  }

  /// Calls `use(metric, by_group)` where more than rounding is left, and starts afresh.
  void flush(auto use) {
    std::vector<std::uint32_t> used;
    magnitudes_.for_each([&](std::uint32_t metric, double) { used.push_back(metric); });
    std::ranges::sort(used);
    for (const std::size_t metric : used) {
      const std::span<double> own = sums_of(metric);
      const double rounding = 1e-12 * magnitudes_[metric];
      if (std::ranges::any_of(own, [&](double value) { return std::abs(value) > rounding; })) use(metric, own);
      std::ranges::fill(own, 0);
    }
    magnitudes_.clear();
  }

 private:
  std::span<double> sums_of(std::size_t metric) {
    return std::span(sums_).subspan(metric * group_ends_.size(), group_ends_.size());
  }

  std::vector<MetricDefinition> metrics_;
  std::vector<std::size_t> group_ends_;
  std::vector<double> sums_ = std::vector<double>(metrics_.size() * group_ends_.size());
  SparseSums<double> magnitudes_{metrics_.size()};  ///< by metric: of its row with its children
};

/// The `most` totals that have the largest shares of their metrics, and a rest for each metric that has more.
std::vector<MetricAtPath> largest_totals(const Totals& totals, std::size_t metrics, std::size_t most) {
  const std::vector<double> shares = totals.shares(metrics);
  float least = -1;
  if (shares.size() > most) {
    std::vector<double> sorted = shares;
    const auto cut = sorted.end() - static_cast<std::ptrdiff_t>(most) - 1;
    std::ranges::nth_element(sorted, cut);
    least = static_cast<float>(*cut);
  }
  std::vector<MetricAtPath> kept;
  std::vector<bool> has_rest(metrics);
  for (std::size_t row = 0; row < shares.size(); ++row) {
    if (static_cast<float>(shares[row]) > least) {
      kept.push_back(totals.rows[row].at);
    } else {
      has_rest[totals.rows[row].at.metric] = true;
    }
  }
  for (std::uint32_t metric = 0; metric < metrics; ++metric) {
    if (has_rest[metric]) kept.push_back({PathId(), metric});
  }
  return kept;
}

}  // namespace

LocationGroups LocationGroups::of(const Dimensions& dimensions) {
  // Many call paths leave room for fewer groups.
  const std::size_t most = std::clamp<std::size_t>((1 << 18) / (dimensions.tree.size() + 1), 128, 1024);
  const System& system = dimensions.system;
  LocationGroups groups;
  if (system.locations.size() <= most) {
    for (LocationId location{0}; location < system.locations.size(); ++location) groups.starts.push_back(location);
  } else {
    groups.ranks_each = ranks_per_row(system.processes.size(), most);
    for (std::size_t rank = 0; rank < system.processes.size(); rank += groups.ranks_each) {
      groups.starts.push_back(system.processes[rank].first_location);
    }
  }
  groups.starts.emplace_back(system.locations.size());
  return groups;
}

std::size_t LocationGroups::group_of(LocationId location) const {
  return static_cast<std::size_t>(std::upper_bound(starts.begin(), starts.end(), location) - starts.begin()) - 1;
}

std::vector<double> Totals::shares(std::size_t metrics) const {
  std::vector<double> wholes(metrics);
  for (const Row& row : rows) wholes[row.at.metric] += std::abs(row.value);
  std::vector<double> shares(rows.size());
  std::ranges::transform(rows, shares.begin(), [&](const Row& row) {
    return row.value == 0 ? 0 : std::abs(row.value) / wholes[row.at.metric];
  });
  return shares;
}

Breakdown Breakdown::plan(const Dimensions& dimensions, Totals totals) {
  constexpr std::size_t room = 1 << 18;  // in words: a kept total takes one for each group, and two for its name
  Breakdown breakdown{derived_metrics(dimensions), LocationGroups::of(dimensions), std::move(totals), {}, {}};
  std::vector<bool> is_used(breakdown.metrics.size());
  for (const Totals::Row& row : breakdown.totals.rows) is_used[row.at.metric] = true;
  const auto rests = static_cast<std::size_t>(std::ranges::count(is_used, true));
  const std::size_t rows = std::max(room / (breakdown.groups.size() + 2), rests);
  const std::size_t most = breakdown.totals.rows.size() <= rows ? rows : rows - rests;
  breakdown.kept = largest_totals(breakdown.totals, breakdown.metrics.size(), most);
  return breakdown;
}

Breakdown Breakdown::of(const Dimensions& dimensions, const Values& values) {
  const LocalBreakdown all(dimensions, values, HierarchySums::of(dimensions, values), LocationId{0},
                           dimensions.system.locations.size());
  Breakdown breakdown = plan(dimensions, all.totals());
  breakdown.by_group = all.by_group(breakdown.kept);
  return breakdown;
}

LocalBreakdown::LocalBreakdown(const Dimensions& dimensions, const Values& values, const HierarchySums& sums,
                               LocationId first, std::size_t count) {
  if (count == 0) return;
  const LocationGroups groups = LocationGroups::of(dimensions);
  first_group_ = groups.group_of(first);
  group_count_ = groups.group_of(LocationId{first + count - 1}) + 1 - first_group_;
  std::vector<std::size_t> group_ends;
  for (const LocationId end : std::span(groups.starts).subspan(first_group_ + 1, group_count_)) {
    group_ends.push_back(std::min<std::size_t>(end - first, count));
  }

  OwnValues own(derived_metrics(dimensions), std::move(group_ends));
  PathId current;
  const auto keep = [&](std::size_t metric, std::span<const double> by_group) {
    const double total = std::accumulate(by_group.begin(), by_group.end(), 0.0);
    totals_.rows.push_back({{current, static_cast<std::uint32_t>(metric)}, total});
    std::ranges::transform(by_group, by_total_.extend(group_count_),
                           [](double sum) { return static_cast<float>(sum); });
  };
  derive_rows(dimensions, values, sums, first, count, [&](std::size_t metric, PathId path, auto row) {
    if (path != current) own.flush(keep);
    current = path;
    own.add(metric, row);
  });
  own.flush(keep);
}

MatrixRows<float> LocalBreakdown::by_group(const std::vector<MetricAtPath>& kept) const {
  auto rows = MatrixRows<float>::zeros(first_group_, first_group_ + group_count_, kept.size());
  const auto rests = std::lower_bound(kept.begin(), kept.end(), MetricAtPath{PathId(), 0});
  auto next = kept.begin();
  for (const float* from = by_total_.data(); const Totals::Row& row : totals_.rows) {
    while (next != rests && *next < row.at) ++next;
    const bool is_kept = next != rests && *next == row.at;
    const auto place = is_kept ? next : std::lower_bound(rests, kept.end(), MetricAtPath{PathId(), row.at.metric});
    const auto column = static_cast<std::size_t>(place - kept.begin());
    for (std::size_t group = 0; group < group_count_; ++group) rows.values[group * kept.size() + column] += *from++;
  }
  return rows;
}

}  // namespace scout
