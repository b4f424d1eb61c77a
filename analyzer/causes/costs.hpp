// Sums of delay costs. They belong to the causes, which may be any worker's.
#pragma once

#include "analyzer/context.hpp"
#include "analyzer/local_report.hpp"
#include "model/numbers.hpp"
#include "model/slot_map.hpp"
#include "patterns/registry.hpp"

namespace scout {

/// A delay is a vector, and many have the same cause and go to the same metric. So each such target has a row, in a
/// pool of bounded size, and only its sums go into the sparse tables. A row has blocks only for the call paths in use.
class Costs {
 public:
  /// Adds a factor times some ticks to a call path of a target.
  class Row {
   public:
    void add(PathId path, Fixed factor, Ticks ticks) const {
      std::uint32_t& block = directory_[path / block_size];
      if (block == 0) [[unlikely]]
        block = costs_.add_block(&block);
      costs_.blocks_[block - 1][path % block_size] += factor * ticks;
    }

   private:
    friend class Costs;
    Row(Costs& costs, std::uint32_t* directory) : costs_(costs), directory_(directory) {}

    Costs& costs_;
    std::uint32_t* directory_;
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
  static constexpr std::size_t block_size = 4;
  static constexpr std::uint32_t no_path = 0;
  static constexpr std::size_t first_link_target = 1 << 15;  ///< past all metrics

  static std::uint64_t link_key(PathId from, bool from_is_wait, PathId to, WaitKind kind) {
    return std::uint64_t{from} << 32 | std::uint64_t{to} << 8 | index(kind) << 1 | (from_is_wait ? 1 : 0);
  }
  Row row_for(CellKey target) {
    const std::uint32_t* found = rows_.find(hash_value(target));
    return {*this, &directories_[found != nullptr ? *found : open_row(target)]};
  }
  [[gnu::noinline]] std::size_t open_row(CellKey target);
  [[gnu::noinline]] std::uint32_t add_block(const std::uint32_t* entry);
  void flush_to_cells_and_links();
  void add_sum(CellKey target, PathId path, Fixed sum);

  std::size_t width_;                  ///< of a row, in blocks
  Column<std::uint32_t> directories_;  ///< for each row, the numbers of its blocks from 1, or 0
  Column<std::array<Fixed, block_size>> blocks_;
  std::vector<std::size_t> entries_;  ///< by block, where the directories name it
  std::vector<CellKey> targets_;      ///< by row
  SlotMap<std::uint32_t> rows_{4096};
  boost::unordered_flat_map<CellKey, Fixed> cells_;
  boost::unordered_flat_map<std::uint64_t, Fixed> links_;
};

}  // namespace scout
