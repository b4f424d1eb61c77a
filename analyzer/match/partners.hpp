// Who takes part in a synchronisation.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/definitions.hpp"
#include "patterns/registry.hpp"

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

/// Numbers sets of ranks: first the groups of the definitions, then the subsets that took part in some collective.
struct RankSets {
  [[nodiscard]] bool contains(const Definitions& definitions, std::uint32_t set, Rank rank) const {
    const std::vector<Group>& groups = definitions.groups;
    return set < groups.size() ? groups[set].place_of(rank).has_value() : subsets[set - groups.size()].contains(rank);
  }
  [[nodiscard]] std::size_t size_bound(const Definitions& definitions, std::uint32_t set) const {
    const std::vector<Group>& groups = definitions.groups;
    return set < groups.size() ? groups[set].ranks.size() : 64 * subsets[set - groups.size()].blocks.size();
  }
  /// In ascending order.
  void for_each(const Definitions& definitions, std::uint32_t set, auto visit) const {
    const std::vector<Group>& groups = definitions.groups;
    if (set >= groups.size()) return subsets[set - groups.size()].for_each(visit);
    for (const Group::Member& member : groups[set].by_rank) visit(member.rank);
  }

  std::vector<RankSet> subsets;
};

enum class Partners : std::uint8_t {
  rank,          ///< one other rank
  rank_and_own,  ///< that, and the thread's own
  set,           ///< one of the `RankSets`
  team,          ///< the threads of a team
};

/// The pattern of a synchronisation, and its partners with their id, in one word.
class Synchronisation {
 public:
  Synchronisation() = default;
  Synchronisation(WaitKind kind, Partners partners, std::uint32_t id)
      : bits_(id << 8 | static_cast<std::uint32_t>(partners) << 6 | static_cast<std::uint32_t>(kind)) {}
  /// `depth` counts the teams around it.
  static Synchronisation in_team(WaitKind kind, std::uint32_t depth, bool is_first) {
    return {kind, Partners::team, 2 * depth + (is_first ? 1 : 0)};
  }

  [[nodiscard]] WaitKind kind() const { return static_cast<WaitKind>(bits_ % most_wait_kinds); }
  [[nodiscard]] Partners partners() const { return static_cast<Partners>(bits_ >> 6 & 3); }
  [[nodiscard]] std::uint32_t id() const { return bits_ >> 8; }
  [[nodiscard]] bool is_among_threads() const { return partners() == Partners::team; }
  [[nodiscard]] std::uint32_t team_depth() const { return id() / 2; }
  [[nodiscard]] bool is_first_of_team() const { return id() % 2 == 1; }

 private:
  std::uint32_t bits_;
};

}  // namespace scout
