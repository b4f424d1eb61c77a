#include <fmt/core.h>
#include <otf2/OTF2_Definitions.h>

#include <algorithm>
#include <tuple>

#include "io/otf2/raw_definitions.hpp"

namespace scout::otf2 {
namespace {

using Raw = RawDefinitions;
using LocationIds = std::unordered_map<std::uint64_t, LocationId>;

/// The locations that the ranks in the groups of a paradigm stand for.
std::span<const std::uint64_t> locations_of(const Raw& raw, std::uint8_t paradigm) {
  for (const auto& [id, group] : raw.groups) {
    if (group.type == OTF2_GROUP_TYPE_COMM_LOCATIONS && group.paradigm == paradigm && !group.members.empty()) {
      return group.members;
    }
  }
  return {};
}

/// A location, with everything that decides its place in the report.
struct OrderedLocation {
  std::size_t world_rank;  ///< of its process; past the world if it has none
  Raw::Ref process;
  bool is_accelerator;
  bool is_outside_world;
  std::uint64_t id;

  [[nodiscard]] auto order() const { return std::tie(world_rank, process, is_accelerator, is_outside_world, id); }
};

std::vector<OrderedLocation> ordered_locations(Raw& raw, std::span<const std::uint64_t> world) {
  std::unordered_map<std::uint64_t, std::size_t> world_ranks;
  for (std::size_t rank = 0; rank < world.size(); ++rank) world_ranks.emplace(world[rank], rank);

  std::vector<OrderedLocation> ordered;
  std::unordered_map<Raw::Ref, std::size_t> process_ranks;
  for (const auto& [id, location] : raw.locations) {
    const bool is_accelerator = location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    if (!is_accelerator && location.type != OTF2_LOCATION_TYPE_CPU_THREAD) {
      raw.defects.note(DefectKind::skipped_location, fmt::format("location {} ({})", id, raw.text(location.name)));
      continue;
    }
    const auto group = raw.location_groups.find(location.group);
    const bool has_creator = group != raw.location_groups.end() &&
                             group->second.type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR &&
                             raw.location_groups.contains(group->second.creator);
    const Raw::Ref process = has_creator ? group->second.creator : location.group;
    const auto listed = world_ranks.find(id);
    std::size_t& rank = process_ranks.try_emplace(process, world.size()).first->second;
    if (listed != world_ranks.end()) rank = std::min(rank, listed->second);
    ordered.push_back({0, process, is_accelerator, listed == world_ranks.end(), id});
  }
  for (OrderedLocation& each : ordered) each.world_rank = process_ranks[each.process];
  std::ranges::sort(ordered, {}, &OrderedLocation::order);
  return ordered;
}

class SystemBuilder {
 public:
  SystemBuilder(Raw& raw, Definitions& definitions)
      : raw_(raw), definitions_(definitions), system_(definitions.system) {}

  void build() {
    node_ids_ = number_forest(raw_.nodes, [&](const Raw::Node& node, std::optional<std::uint32_t> parent) {
      const std::string& node_class = raw_.text(node.node_class);
      system_.nodes.push_back(
          {node_class + " " + raw_.text(node.name), node_class, parent ? NodeId{*parent} : NodeId()});
    });
    add_locations();
    for (const auto& [id, topology] : raw_.topologies) add_topology(id, topology);
    for (Raw::Coordinate& coordinate : raw_.coordinates) add_coordinate(coordinate);
  }

 private:
  void add_locations() {
    const std::span<const std::uint64_t> world = locations_of(raw_, OTF2_PARADIGM_MPI);
    std::optional<Raw::Ref> group;
    for (const OrderedLocation& each : ordered_locations(raw_, world)) {
      if (std::exchange(group, each.process) != each.process) add_process(each.process);
      const Raw::Location& location = raw_.locations.at(each.id);
      const std::uint32_t thread = system_.processes.back().location_count++;
      const std::string& name = raw_.text(location.name);
      location_ids_.emplace(each.id, system_.locations.size());
      system_.locations.push_back({name.empty() ? fmt::format("CPU thread {}", thread) : name,
                                   Rank{system_.processes.size() - 1}, thread, each.is_accelerator});
      definitions_.streams.push_back({each.id, location.events > 0});
    }
    std::vector<Rank> ranks;
    for (const std::uint64_t id : world) {
      const LocationId location = value_or_none(location_ids_, id);
      ranks.push_back(location.valid() ? system_.locations[location].rank : Rank());
    }
    definitions_.world_size = static_cast<std::uint32_t>(world.size());
    definitions_.groups.push_back(Group::of(std::move(ranks)));
  }

  void add_process(Raw::Ref id) {
    const auto group = raw_.location_groups.find(id);
    const bool is_defined = group != raw_.location_groups.end();
    std::string name = is_defined ? raw_.text(group->second.name) : "";
    if (name.empty()) name = fmt::format("MPI rank {}", system_.processes.size());
    const NodeId node = node_of(is_defined ? group->second.parent : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    system_.processes.push_back({std::move(name), node, LocationId{system_.locations.size()}, 0});
  }

  NodeId node_of(Raw::Ref id) {
    if (const auto found = node_ids_.find(id); found != node_ids_.end()) return NodeId{found->second};
    if (!unknown_node_.valid()) {
      unknown_node_ = NodeId{system_.nodes.size()};
      system_.nodes.push_back({"machine unknown", "machine", {}});
    }
    return unknown_node_;
  }

  void add_topology(Raw::Ref id, const Raw::Topology& raw) {
    const auto comm = raw_.comms.find(raw.comm);
    const auto group = comm == raw_.comms.end() ? raw_.groups.end() : raw_.groups.find(comm->second.group);
    const auto is_defined = [&](Raw::Ref dimension) { return raw_.dimensions.contains(dimension); };
    if (group == raw_.groups.end() || raw.dimensions.empty() || !std::ranges::all_of(raw.dimensions, is_defined)) {
      return raw_.defects.note(DefectKind::undefined_reference, fmt::format("topology {}", id));
    }
    grids_[id] = {system_.topologies.size(), &group->second, locations_of(raw_, group->second.paradigm)};
    Topology& topology = system_.topologies.emplace_back();
    topology.name = raw_.text(raw.name);
    for (const Raw::Ref ref : raw.dimensions) {
      const Raw::Dimension& dimension = raw_.dimensions.at(ref);
      topology.dimensions.push_back(
          {raw_.text(dimension.name), dimension.size, dimension.periodicity == OTF2_CART_PERIODIC_TRUE});
    }
  }

  void add_coordinate(Raw::Coordinate& coordinate) {
    const auto grid = grids_.find(coordinate.topology);
    if (grid == grids_.end()) return;
    const auto& [index, group, locations] = grid->second;
    if (coordinate.rank >= group->members.size()) return;
    const std::uint64_t member =
        group->type == OTF2_GROUP_TYPE_COMM_GROUP ? group->members[coordinate.rank] : coordinate.rank;
    const LocationId location =
        member < locations.size() ? value_or_none(location_ids_, locations[member]) : LocationId();
    Topology& topology = system_.topologies[index];
    const auto is_within = [](std::uint32_t at, const Topology::Dimension& dimension) { return at < dimension.size; };
    if (location.valid() && std::ranges::equal(coordinate.position, topology.dimensions, is_within)) {
      topology.coordinates.push_back({location, std::move(coordinate.position)});
    }
  }

  struct Grid {
    std::size_t topology;
    const Raw::Group* group;
    std::span<const std::uint64_t> locations;
  };

  Raw& raw_;
  Definitions& definitions_;
  System& system_;
  Definitions::ByOtf2Id<std::uint32_t> node_ids_;
  NodeId unknown_node_;
  LocationIds location_ids_;
  std::unordered_map<Raw::Ref, Grid> grids_;
};

}  // namespace

void interpret_system(RawDefinitions& raw, Definitions& definitions) { SystemBuilder(raw, definitions).build(); }

}  // namespace scout::otf2
