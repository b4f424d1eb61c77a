// One worker's part of the report. Every stage may add to it, and none reads it.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "analyzer/statistics.hpp"

namespace scout {

/// Empties a flat map for its next use. Plain clearing takes time in proportion to the largest size that it ever had.
template <class Map>
void reset(Map& map) {
  if (map.bucket_count() > 1024 && map.size() < map.bucket_count() / 16) map = Map();
  map.clear();
}

/// A metric, a call path and a location in one word. The limits on each leave room for that.
class CellKey {
 public:
  CellKey() = default;
  CellKey(std::size_t metric, PathId path, LocationId location)
      : bits_(std::uint64_t{metric} << 48 | std::uint64_t{location} << 24 | path) {}

  [[nodiscard]] std::size_t metric() const { return bits_ >> 48; }
  [[nodiscard]] LocationId location() const { return LocationId{bits_ >> 24 & mask}; }
  [[nodiscard]] PathId path() const { return PathId{bits_ & mask}; }

  bool operator==(const CellKey&) const = default;
  friend std::size_t hash_value(CellKey key) { return key.bits_; }

 private:
  static constexpr std::uint64_t mask = (1 << 24) - 1;
  std::uint64_t bits_ = 0;
};

class LocalReport {
 public:
  explicit LocalReport(const Definitions& definitions)
      : values(metric_table().size() + definitions.counters.size()), ticks_per_second_(definitions.ticks_per_second) {}

  /// Times are added in ticks, which is exact.
  void add(CellKey cell, double value) {
    if (value == 0) return;
    Recent& recent = recent_[cell.metric() % recent_.size()];
    if (recent.cell != cell) [[unlikely]]
      replace(recent, cell);
    recent.sum += value;
  }
  void add(Metric metric, PathId path, LocationId location, std::int64_t value) {
    add({index(metric), path, location}, static_cast<double>(value));
  }

  /// Moves the sums to `values`, with times in seconds. Doing so after each process keeps the sums in the cache; a
  /// metric must be complete on a location by then.
  void flush() {
    for (Recent& recent : recent_) {
      if (recent.sum != 0) replace(recent, recent.cell);
    }
    const std::span<const MetricRow> table = metric_table();
    for (const auto& [cell, sum] : sums_) {
      const bool is_time = cell.metric() < table.size() && table[cell.metric()].unit == Unit::seconds;
      if (sum != 0)
        values[cell.metric()].push_back({cell.path(), cell.location(), is_time ? sum / ticks_per_second_ : sum});
    }
    reset(sums_);
  }

  Values values;
  Statistics statistics;
  DefectLog defects;
  std::uint64_t events = 0;
  std::vector<std::string> damaged_files;

 private:
  /// A metric mostly goes to the same cell as the last time.
  struct Recent {
    CellKey cell;
    double sum = 0;
  };

  [[gnu::noinline]] void replace(Recent& recent, CellKey cell) {
    if (recent.sum != 0) sums_[recent.cell] += recent.sum;
    recent = {cell, 0};
  }

  std::array<Recent, 64> recent_;
  double ticks_per_second_;
  boost::unordered_flat_map<CellKey, double> sums_;
};

}  // namespace scout
