// Sums of delay costs. They belong to the causes, which may be any worker's.
#pragma once

#include "analyzer/context.hpp"
#include "analyzer/local_report.hpp"
#include "model/numbers.hpp"
#include "model/sparse_sums.hpp"
#include "patterns/registry.hpp"

namespace scout {

/// A delay is a vector, and many have the same cause and go to the same metric. So each such target has a dense row,
/// in a pool of bounded size, and only its sums go into the sparse tables.
class Costs {
 public:
  /// Adds a factor times some ticks to a call path of a target.
  class Row {
   public:
    void add(PathId path, Fixed factor, Ticks ticks) const { costs_.pool_.add(first_ + path, factor * ticks); }

   private:
    friend class Costs;
    Row(Costs& costs, std::size_t first) : costs_(costs), first_(first) {}

    Costs& costs_;
    std::size_t first_;
  };

  explicit Costs(std::size_t paths);

  /// A row is valid until the next is asked for.
  Row row(Metric metric, LocationId location) { return row_for({index(metric), PathId{no_path}, location}); }
  /// For short-term costs, which are also the links from the delays to a wait.
  Row row(WaitKind kind, PathId waiting, LocationId cause) {
    return row_for({first_link_target + index(kind), waiting, cause});
  }
  void link_waits(PathId from, PathId to, WaitKind kind, Fixed ticks) {
    links_[link_key(from, true, to, kind)] += ticks;
  }

  /// Brings the sums to the workers of their locations. The first worker gets the strongest links of all.
  std::vector<CauseLink> settle(const Context& context, Values& values) &&;

 private:
  static constexpr std::uint32_t no_path = 0;
  static constexpr std::size_t first_link_target = 1 << 15;  ///< past all metrics

  static std::uint64_t link_key(PathId from, bool from_is_wait, PathId to, WaitKind kind) {
    return std::uint64_t{from} << 32 | std::uint64_t{to} << 8 | index(kind) << 1 | (from_is_wait ? 1 : 0);
  }
  Row row_for(CellKey target) {
    const auto found = rows_.find(target);
    return {*this, found != rows_.end() ? found->second : open_row(target)};
  }
  std::size_t open_row(CellKey target);
  void flush_to_cells_and_links();

  std::size_t paths_;
  SparseSums<Fixed> pool_;
  std::vector<CellKey> targets_;  ///< by row
  boost::unordered_flat_map<CellKey, std::size_t> rows_;
  boost::unordered_flat_map<CellKey, Fixed> cells_;
  boost::unordered_flat_map<std::uint64_t, Fixed> links_;
};

}  // namespace scout
