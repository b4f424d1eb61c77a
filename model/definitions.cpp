#include "model/definitions.hpp"

#include <algorithm>

namespace scout {

Group Group::of(std::vector<Rank> ranks) {
  Group group{std::move(ranks), {}};
  for (std::uint32_t place = 0; place < group.ranks.size(); ++place) {
    if (group.ranks[place].valid()) group.by_rank.push_back({group.ranks[place], place});
  }
  std::ranges::stable_sort(group.by_rank, {}, [](const Member& member) { return member.rank.index(); });
  return group;
}

std::optional<std::uint32_t> Group::search(Rank rank) const {
  const auto found = std::partition_point(by_rank.begin(), by_rank.end(), [&](Member m) { return m.rank < rank; });
  return found != by_rank.end() && found->rank == rank ? std::optional(found->place) : std::nullopt;
}

Rank Definitions::resolve_peer(CommId comm, Rank user, std::uint32_t peer) const {
  if (!comm.valid()) return {};
  const Communicator& communicator = communicators[comm];
  if (communicator.names_world_ranks) return peer < system.processes.size() ? Rank{peer} : Rank();
  if (!communicator.group) return peer == 0 ? user : Rank();
  const Group& group = groups[*communicator.group];
  std::span<const Rank> peers = group.ranks;
  if (communicator.is_inter) {
    const bool is_on_first_side = group.place_of(user).value_or(communicator.first_side) < communicator.first_side;
    peers = is_on_first_side ? peers.subspan(communicator.first_side) : peers.first(communicator.first_side);
  }
  return peer < peers.size() ? peers[peer] : Rank();
}

Region artificial_region(std::string name, std::string canonical_name, std::string paradigm) {
  Region region;
  region.name = std::move(name);
  region.canonical_name = std::move(canonical_name);
  region.paradigm = std::move(paradigm);
  region.role = "artificial";
  classify({&region, 1});
  return region;
}

}  // namespace scout
