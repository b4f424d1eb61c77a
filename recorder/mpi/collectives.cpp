// Collective calls. Their bytes count every pair of sender and receiver, a rank with itself too, as Score-P's do.
#include "handles.hpp"

namespace scout::recorder {
namespace {

struct Traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint32_t root = no_rank;
};

template <class Measure>
void collective(Call& call, Op op, MPI_Comm comm, NewRequest request, Measure measure, int root = -1) {
  const auto communicator = find_communicator(call, comm);
  if (communicator && request.handle == nullptr) await_members(call, communicator->identity, root);
  if (!call.proceed() || !communicator) return;
  const Traffic traffic = measure(*communicator);
  // Ranks may start persistent collectives in different orders, so each has a communicator of its own.
  const Identity identity = request.is_persistent ? define_copy(call, comm) : communicator->identity;
  const record::Collective record{op, traffic.root, identity, traffic.sent, traffic.received, 0};
  if (request.handle == nullptr) return call.log(record);
  post(call, request, {.type = Operation::Type::collective, .collective = record});
}

/// The traffic of a root that sends. The root's own part is read from `at_root`, since it may be in place.
Traffic from_root(const Communicator& communicator, const Amount& at_root, const Amount& at_others, int root) {
  if (communicator.is_inter && root == MPI_ROOT) return {at_root.total_bytes(communicator.peers), 0, root_is_self};
  if (communicator.is_inter && root == MPI_PROC_NULL) return {0, 0, root_in_this_group};
  const auto rank = static_cast<std::uint32_t>(root);
  if (communicator.is_inter || root != communicator.rank) return {0, at_others.bytes(), rank};
  return {at_root.total_bytes(communicator.peers), at_root.bytes(root), rank};
}

/// At the border of a grid, a place in the buffers has no neighbour.
Traffic with_neighbors(MPI_Comm comm, int rank, const Amount& out, const Amount& in) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) {
    int dimensions = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    Traffic traffic;
    for (int place = 0; place < 2 * dimensions; ++place) {
      int below = 0;
      int above = 0;
      PMPI_Cart_shift(comm, place / 2, 1, &below, &above);
      if ((place % 2 == 0 ? below : above) == MPI_PROC_NULL) continue;
      traffic.sent += out.bytes(place);
      traffic.received += in.bytes(place);
    }
    return traffic;
  }
  int sources = 0;
  int destinations = 0;
  if (topology == MPI_GRAPH) {
    PMPI_Graph_neighbors_count(comm, rank, &sources);
    destinations = sources;
  } else if (int is_weighted = 0; topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(comm, &sources, &destinations, &is_weighted);
  }
  return {out.total_bytes(destinations), in.total_bytes(sources)};
}

}  // namespace

std::uint64_t Amount::bytes(int peer) const {
  const auto [small, large] = counts_;
  const MPI_Count count = small != nullptr ? small[peer] : large != nullptr ? large[peer] : count_;
  if (count <= 0) return 0;  // and the type may be none
  MPI_Count size = 0;
  PMPI_Type_size_x(types_ != nullptr ? types_[peer] : type_, &size);
  return static_cast<std::uint64_t>(count * size);
}

std::uint64_t Amount::total_bytes(int peers) const {
  if (peers == 0) return 0;  // and the type may be none
  if (counts_.small == nullptr && counts_.large == nullptr) return bytes() * static_cast<std::uint64_t>(peers);
  std::uint64_t total = 0;
  for (int peer = 0; peer < peers; ++peer) total += bytes(peer);
  return total;
}

void barrier(Call& call, MPI_Comm comm, NewRequest request) {
  collective(call, Op::barrier, comm, request, [](const Communicator&) { return Traffic(); });
}

void one_to_all(Call& call, Op op, const Amount& out, const Amount& in, int root, MPI_Comm comm, NewRequest request) {
  collective(
      call, op, comm, request, [&](const Communicator& group) { return from_root(group, out, in, root); }, root);
}

void all_to_one(Call& call, Op op, const Amount& out, const Amount& in, int root, MPI_Comm comm, NewRequest request) {
  collective(
      call, op, comm, request,
      [&](const Communicator& group) {
        const Traffic reversed = from_root(group, in, out, root);
        return Traffic{reversed.received, reversed.sent, reversed.root};
      },
      root);
}

void all_to_all(Call& call, Op op, const void* data, const Amount& out, const Amount& in, MPI_Comm comm,
                NewRequest request) {
  collective(call, op, comm, request, [&](const Communicator& group) {
    const std::uint64_t received = in.total_bytes(group.peers);
    if (data != MPI_IN_PLACE)
      return Traffic{out.total_bytes(group.peers), received};  // NOLINT(performance-no-int-to-ptr)
    if (op == Op::allgatherv) return Traffic{in.bytes(group.rank) * static_cast<std::uint64_t>(group.peers), received};
    return Traffic{received, received};
  });
}

void reduce_scatter(Call& call, Op op, const Amount& blocks, MPI_Comm comm, NewRequest request) {
  collective(call, op, comm, request, [&](const Communicator& group) {
    return Traffic{blocks.total_bytes(group.size), blocks.bytes(group.rank) * static_cast<std::uint64_t>(group.peers)};
  });
}

void scan(Call& call, Op op, const Amount& data, MPI_Comm comm, NewRequest request) {
  collective(call, op, comm, request, [&](const Communicator& group) {
    const int self = op == Op::scan ? 1 : 0;
    return Traffic{data.total_bytes(group.size - group.rank - 1 + self), data.total_bytes(group.rank + self)};
  });
}

void neighborhood(Call& call, Op op, const Amount& out, const Amount& in, MPI_Comm comm, NewRequest request) {
  // Only the name of its call tells it from an ordinary collective, and MPI_Start has none that does.
  if (request.is_persistent) return static_cast<void>(call.proceed());
  collective(call, op, comm, request,
             [&](const Communicator& group) { return with_neighbors(comm, group.rank, out, in); });
}

}  // namespace scout::recorder
