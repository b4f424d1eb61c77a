// Gives each communicator an identity on which its members agree without a message.
#include <algorithm>
#include <numeric>

#include "handles.hpp"
#include "library/basics.hpp"

namespace scout::recorder {
namespace {

auto& communicators = *new HandleTable<MPI_Comm, Communicator>;
/// How often each set of members has made a communicator.
auto& creations = *new HandleTable<Identity, std::uint64_t>;
Communicator world;
MPI_Group world_group;

Communicator describe(MPI_Comm comm, Identity identity) {
  Communicator communicator{.identity = identity};
  int is_inter = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  PMPI_Comm_rank(comm, &communicator.rank);
  PMPI_Comm_size(comm, &communicator.size);
  communicator.is_inter = is_inter != 0;
  communicator.peers = communicator.size;
  if (communicator.is_inter) PMPI_Comm_remote_size(comm, &communicator.peers);
  return communicator;
}

std::vector<int> translate(MPI_Group group, int count) {
  std::vector<int> ranks(static_cast<std::size_t>(count));
  std::vector<int> translated(ranks.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  if (count > 0) PMPI_Group_translate_ranks(group, count, ranks.data(), world_group, translated.data());
  return translated;
}

/// The world ranks of a communicator's groups.
struct Members {
  std::vector<int> local;
  std::vector<int> remote;

  /// Translating takes time by the square of the ranks, so most callers ask for only the first of each group.
  Members(MPI_Comm comm, const Communicator& communicator, bool only_first) {
    MPI_Group group;
    PMPI_Comm_group(comm, &group);
    local = translate(group, only_first ? 1 : communicator.size);
    PMPI_Group_free(&group);
    if (!communicator.is_inter) return;
    PMPI_Comm_remote_group(comm, &group);
    remote = translate(group, only_first ? 1 : communicator.peers);
    PMPI_Group_free(&group);
  }

  [[nodiscard]] bool local_comes_first() const { return remote.empty() || local.front() < remote.front(); }

  /// In the same order on both sides.
  [[nodiscard]] std::vector<int> all() const {
    std::vector<int> ranks = local_comes_first() ? local : remote;
    const std::vector<int>& second = local_comes_first() ? remote : local;
    ranks.insert(ranks.end(), second.begin(), second.end());
    return ranks;
  }

  [[nodiscard]] Identity hash(Identity seed) const {
    for (const int rank : all()) seed = mix(seed, static_cast<std::uint64_t>(rank));
    return seed;
  }
};

/// `like` has the same members, and can be used already.
Communicator define(Call& call, MPI_Comm like, Identity seed) {
  Communicator communicator = describe(like, 0);
  const Members first(like, communicator, true);
  communicator.identity = first.hash(seed);  // one call may make several communicators
  if (communicator.rank == 0 && first.local_comes_first()) {
    const std::vector<int> ranks = Members(like, communicator, false).all();
    call.log(record::Communicator{communicator.identity, static_cast<std::uint32_t>(communicator.size)},
             std::span(ranks));
  }
  return communicator;
}

void log_management(Call& call, Op op, Identity communicator) {
  call.log(record::Collective{op, no_rank, communicator, 0, 0, 0});
}

}  // namespace

void define_builtin_communicators() {
  PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
  world = describe(MPI_COMM_WORLD, world_identity);
  communicators.put(MPI_COMM_WORLD, world);
  communicators.put(MPI_COMM_SELF, describe(MPI_COMM_SELF, self_identity));
}

std::optional<Communicator> find_communicator(Call& call, MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return world;
  const auto communicator = communicators.find(comm);
  if (!communicator) call.mark_unknown();
  return communicator;
}

Identity define_copy(Call& call, MPI_Comm comm) { return define(call, comm, next_child(comm).value_or(0)).identity; }

std::optional<Identity> next_child(MPI_Comm parent) {
  auto communicator = communicators.find(parent);
  if (!communicator) return std::nullopt;
  ++communicator->children;  // MPI forbids two threads to do this at once
  communicators.put(parent, *communicator);
  return mix(communicator->identity, communicator->children);
}

std::vector<int> world_ranks(MPI_Group group) {
  int size = 0;
  PMPI_Group_size(group, &size);
  return translate(group, size);
}

void derive(Call& call, MPI_Comm parent, const MPI_Comm* made) {
  const auto communicator = find_communicator(call, parent);
  if (communicator) await_members(call, communicator->identity);
  if (!call.proceed()) return;
  const auto child = next_child(parent);
  if (!communicator || !child) return;
  if (*made != MPI_COMM_NULL) communicators.put(*made, define(call, *made, *child));
  log_management(call, Op::create_handle, communicator->identity);
}

void derive_later(Call& call, MPI_Comm parent, const MPI_Comm* made) {
  if (!call.proceed()) return;
  if (const auto child = next_child(parent)) communicators.put(*made, define(call, parent, *child));
}

void create_from_members(Call& call, int tag, const MPI_Comm* made) {
  if (!call.proceed() || *made == MPI_COMM_NULL) return;
  const Members members(*made, describe(*made, 0), false);
  if (std::ranges::count(members.all(), MPI_UNDEFINED) > 0) return call.mark_unknown();
  const Identity kind = members.hash(mix(0, static_cast<std::uint64_t>(tag)));
  const std::uint64_t count = creations.find(kind).value_or(0) + 1;
  creations.put(kind, count);
  const Communicator communicator = define(call, *made, mix(kind, count));
  communicators.put(*made, communicator);
  log_management(call, Op::create_handle, communicator.identity);
}

void free_communicator(Call& call, const MPI_Comm* comm) {
  const auto communicator = communicators.take(comm);
  if (call.proceed() && communicator) log_management(call, Op::destroy_handle, communicator->identity);
}

}  // namespace scout::recorder
