#include "insight/breakdown.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace scout {
namespace {

/// Collects the rows of one call path by group, and takes each out of its metric's parent.
class OwnValues {
 public:
  OwnValues(std::vector<MetricDefinition> metrics, std::vector<std::size_t> group_ends)
      : metrics_(std::move(metrics)),
        group_ends_(std::move(group_ends)),
        sums_(metrics_.size() * group_ends_.size()),
        magnitudes_(metrics_.size()) {}

  void add(std::size_t metric, std::span<const double> row) {
    const std::span<double> own = touch(metric);
    const std::optional<std::size_t> parent = metrics_[metric].parent;
    const std::span<double> above = parent ? touch(*parent) : std::span<double>();
    double magnitude = 0;
    for (std::size_t group = 0, location = 0; group < group_ends_.size(); ++group) {
      double sum = 0;
      for (; location < group_ends_[group]; ++location) sum += row[location];
      own[group] += sum;
      if (parent) above[group] -= sum;
      magnitude += std::abs(sum);
    }
    magnitudes_[metric] = magnitude;
  }

  /// Calls `use(metric, by_group)` where more than rounding is left, and starts afresh.
  void flush(auto use) {
    std::ranges::sort(touched_);
    for (const std::size_t metric : touched_) {
      const std::span<double> own = sums_of(metric);
      const double rounding = 1e-12 * std::exchange(magnitudes_[metric], std::nullopt).value_or(0);
      if (std::ranges::any_of(own, [&](double value) { return std::abs(value) > rounding; })) use(metric, own);
      std::ranges::fill(own, 0);
    }
    touched_.clear();
  }

 private:
  std::span<double> sums_of(std::size_t metric) {
    return std::span(sums_).subspan(metric * group_ends_.size(), group_ends_.size());
  }

  std::span<double> touch(std::size_t metric) {
    if (!magnitudes_[metric]) {
      magnitudes_[metric] = 0;
      touched_.push_back(metric);
    }
    return sums_of(metric);
  }

  std::vector<MetricDefinition> metrics_;
  std::vector<std::size_t> group_ends_;
  std::vector<double> sums_;
  std::vector<std::optional<double>> magnitudes_;  ///< by metric, if touched: of its row with its children
  std::vector<std::size_t> touched_;
};

/// The `most` totals that have the largest shares of their metrics, and a rest for each metric that has more.
std::vector<MetricAtPath> largest_totals(const Totals& totals, std::size_t metrics, std::size_t most) {
  std::vector<double> wholes(metrics);
  for (const Totals::Row& row : totals.rows) wholes[row.at.metric] += std::abs(row.value);
  const auto share_of = [&](const Totals::Row& row) {
    const auto share = static_cast<float>(std::abs(row.value) / wholes[row.at.metric]);
    return std::isnan(share) ? 0 : share;
  };
  float least = -1;
  if (totals.rows.size() > most) {
    std::vector<float> shares(totals.rows.size());
    std::ranges::transform(totals.rows, shares.begin(), share_of);
    const auto cut = shares.end() - static_cast<std::ptrdiff_t>(most) - 1;
    std::ranges::nth_element(shares, cut);
    least = *cut;
  }
  std::vector<MetricAtPath> kept;
  std::vector<bool> has_rest(metrics);
  for (const Totals::Row& row : totals.rows) {
    if (share_of(row) > least) {
      kept.push_back(row.at);
    } else {
      has_rest[row.at.metric] = true;
    }
  }
  for (std::uint32_t metric = 0; metric < metrics; ++metric) {
    if (has_rest[metric]) kept.push_back({PathId(), metric});
  }
  return kept;
}

}  // namespace

Groups Groups::of(const Dimensions& dimensions) {
  // Many call paths leave room for fewer groups.
  const std::size_t most = std::clamp<std::size_t>((1 << 18) / (dimensions.tree.size() + 1), 128, 1024);
  const System& system = dimensions.system;
  Groups groups;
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

std::size_t Groups::group_of(LocationId location) const {
  return static_cast<std::size_t>(std::upper_bound(starts.begin(), starts.end(), location) - starts.begin()) - 1;
}

void Totals::merge(const Totals& other) {
  std::vector<Row> both;
  both.reserve(rows.size() + other.rows.size());
  auto mine = rows.begin();
  for (const Row& row : other.rows) {
    for (; mine != rows.end() && mine->at < row.at; ++mine) both.push_back(*mine);
    both.push_back(row);
    if (mine != rows.end() && mine->at == row.at) both.back().value += mine++->value;
  }
  both.insert(both.end(), mine, rows.end());
  rows = std::move(both);
}

Breakdown Breakdown::plan(const Dimensions& dimensions, Totals totals) {
  constexpr std::size_t room = 1 << 18;  // in words: a kept total takes one for each group, and two for its name
  Breakdown breakdown{derived_metrics(dimensions), Groups::of(dimensions), std::move(totals), {}, {}};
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
  const Groups groups = Groups::of(dimensions);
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
  auto band = MatrixRows<float>::zeros(first_group_, first_group_ + group_count_, kept.size());
  const auto rests = std::lower_bound(kept.begin(), kept.end(), MetricAtPath{PathId(), 0});
  auto next = kept.begin();
  for (const float* from = by_total_.data(); const Totals::Row& row : totals_.rows) {
    while (next != rests && *next < row.at) ++next;
    const bool is_kept = next != rests && *next == row.at;
    const auto place = is_kept ? next : std::lower_bound(rests, kept.end(), MetricAtPath{PathId(), row.at.metric});
    const auto column = static_cast<std::size_t>(place - kept.begin());
    for (std::size_t group = 0; group < group_count_; ++group) band.values[group * kept.size() + column] += *from++;
  }
  return band;
}

}  // namespace scout
