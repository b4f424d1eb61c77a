// The trace model: what the global definitions of an archive say, with dense ids.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "scout/defects.hpp"
#include "scout/provenance.hpp"
#include "scout/report.hpp"

namespace scout {

/// An ordered set of MPI processes.
struct Group {
  struct Member {
    Rank rank;
    std::uint32_t place = 0;
  };

  static Group of(std::vector<Rank> ranks);
  [[nodiscard]] std::optional<std::uint32_t> place_of(Rank rank) const {
    if (rank < ranks.size() && ranks[rank] == rank) return rank.index();  // as in the world
    return search(rank);
  }
  [[nodiscard]] std::optional<std::uint32_t> search(Rank rank) const;

  std::vector<Rank> ranks;  ///< one that the trace lacks is not valid
  std::vector<Member> by_rank;
};

struct Communicator {
  std::optional<std::uint32_t> group;  ///< none if it holds only whoever uses it
  std::uint32_t first_side = 0;        ///< in an inter-communicator, how many of the group are on its first side
  bool is_inter = false;
  bool names_world_ranks = false;  ///< whether its records name peers by their ranks in the world
};

/// A frame of a sampled or unwound stack.
struct CallingContext {
  RegionId region;  ///< not valid if undefined
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;  ///< 1 for a root
};

/// A location's records.
struct Stream {
  std::uint64_t otf2_id = 0;
  bool declares_events = false;
};

struct Definitions {
  /// From the ids of the archive, which may be sparse.
  template <class T>
  using ByOtf2Id = std::unordered_map<std::uint32_t, T>;

  /// The world rank that `user` means by `peer`. Not valid if there is none.
  [[nodiscard]] Rank resolve_peer(CommId comm, Rank user, std::uint32_t peer) const;
  [[nodiscard]] double seconds(Ticks ticks) const { return static_cast<double>(ticks) / ticks_per_second; }

  std::uint64_t trace_id = 0;
  std::string program;            ///< what `scout run` ran; empty for other traces
  bool is_from_recorder = false;  ///< whether scout's own recorder wrote it
  Provenance provenance;          ///< without the hosts

  double ticks_per_second = 1;
  std::uint64_t global_offset = 0;
  Ticks stated_length = 0;  ///< not every writer gets it right
  std::uint64_t event_chunk_size = 0;
  std::uint64_t definition_chunk_size = 0;

  System system;
  std::vector<Stream> streams;   ///< by location
  std::uint32_t world_size = 0;  ///< 0 without MPI
  bool has_accelerators = false;

  std::vector<Region> regions;
  ByOtf2Id<RegionId> region_ids;
  std::unordered_map<std::string, RegionId> artificial_regions;  ///< by `artificial_key`
  RegionId measurement_off;
  RegionId buffer_flush;
  RegionId tasks;
  RegionId threads;
  CallTree defined_paths;
  ByOtf2Id<std::uint32_t> context_ids;
  std::vector<CallingContext> contexts;
  ByOtf2Id<std::string> strings;
  std::unordered_map<std::string, std::uint32_t> attributes;  ///< their ids in the archive, by name
  std::unordered_map<std::string, std::uint32_t> parameters;  ///< likewise

  std::vector<Group> groups;  ///< the first is the world
  ByOtf2Id<std::uint32_t> group_ids;
  std::vector<Communicator> communicators;
  ByOtf2Id<CommId> communicator_ids;
  ByOtf2Id<CommId> windows;  ///< the communicator of each
  ByOtf2Id<CommId> files;    ///< likewise, of the handles of MPI's files

  std::vector<MetricDefinition> counters;
  ByOtf2Id<std::vector<std::optional<std::uint32_t>>> counters_of_class;  ///< for each value of a record

  DefectLog defects;
};

/// A region that stands for no code, such as the program as a whole.
Region artificial_region(std::string name, std::string canonical_name, std::string paradigm);
inline std::string artificial_key(const Region& region) { return region.name + '\n' + region.canonical_name; }

/// The value for a key, or else one that is made from nothing.
template <class Map>
typename Map::mapped_type value_or_none(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

}  // namespace scout
