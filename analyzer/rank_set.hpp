#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

/// A set of ranks at about one bit each.
struct RankSet {
  struct Block {
    std::uint64_t index;
    std::uint64_t bits;

    bool operator<(const Block& other) const { return std::pair(index, bits) < std::pair(other.index, other.bits); }
  };

  /// In ascending order only.
  void append(Rank rank) {
    if (blocks.empty() || blocks.back().index != rank / 64) blocks.push_back({rank / 64, 0});
    blocks.back().bits |= std::uint64_t{1} << rank % 64;
  }
  [[nodiscard]] bool contains(Rank rank) const {
    const auto block = std::lower_bound(blocks.begin(), blocks.end(), Block{rank / 64, 0});
    return block != blocks.end() && block->index == rank / 64 && (block->bits >> rank % 64 & 1) != 0;
  }
  void for_each(auto visit) const {
    for (auto [index, bits] : blocks) {
      for (; bits != 0; bits &= bits - 1) visit(Rank{64 * index + static_cast<unsigned>(std::countr_zero(bits))});
    }
  }
  bool operator<(const RankSet& other) const {
    return std::lexicographical_compare(blocks.begin(), blocks.end(), other.blocks.begin(), other.blocks.end());
  }

  std::vector<Block> blocks;
};

}  // namespace scout
