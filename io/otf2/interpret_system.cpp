#include <fmt/core.h>
#include <otf2/OTF2_Definitions.h>

#include <algorithm>
#include <tuple>

#include "io/otf2/amounts.hpp"
#include "io/otf2/raw_definitions.hpp"
#include "model/devices.hpp"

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

/// Returns their numbers.
Definitions::ByOtf2Id<std::uint32_t> add_nodes(Raw& raw, System& system) {
  return number_forest(raw.nodes, [&](const Raw::Node& node, std::optional<std::uint32_t> parent) {
    const std::string& node_class = raw.text(node.node_class);
    system.nodes.push_back({node_class + " " + raw.text(node.name), node_class, parent ? NodeId{*parent} : NodeId()});
  });
}

void add_process(Raw& raw, Raw::Ref id, const Definitions::ByOtf2Id<std::uint32_t>& node_ids, System& system) {
  const auto group = raw.location_groups.find(id);
  const bool is_defined = group != raw.location_groups.end();
  std::string name = is_defined ? raw.text(group->second.name) : "";
  if (name.empty()) name = fmt::format("MPI rank {}", system.processes.size());
  const auto node = node_ids.find(is_defined ? group->second.parent : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  // The processes without a node share one, which follows the defined ones.
  const std::size_t number = node == node_ids.end() ? node_ids.size() : node->second;
  if (number == system.nodes.size()) system.nodes.push_back({"machine unknown", "machine", {}});
  system.processes.push_back({std::move(name), NodeId{number}, LocationId{system.locations.size()}, 0});
}

std::string cpus_of(Raw& raw, std::uint64_t location) {
  for (auto [property, end] = raw.location_properties.equal_range(location); property != end; ++property) {
    if (raw.text(property->second.first) == cpus_property) return raw.text(property->second.second);
  }
  return {};
}

LocationIds add_locations(Raw& raw, Definitions& definitions) {
  System& system = definitions.system;
  const auto node_ids = add_nodes(raw, system);
  LocationIds location_ids;
  const std::span<const std::uint64_t> world = locations_of(raw, OTF2_PARADIGM_MPI);
  std::optional<Raw::Ref> group;
  DeviceNumbers devices;
  for (const OrderedLocation& each : ordered_locations(raw, world)) {
    if (std::exchange(group, each.process) != each.process) add_process(raw, each.process, node_ids, system);
    const Raw::Location& location = raw.locations.at(each.id);
    const std::uint32_t thread = system.processes.back().location_count++;
    const std::string& name = raw.text(location.name);
    location_ids.emplace(each.id, system.locations.size());
    system.locations.push_back({name.empty() ? fmt::format("CPU thread {}", thread) : name,
                                Rank{system.processes.size() - 1}, thread, each.is_accelerator, cpus_of(raw, each.id)});
    definitions.streams.push_back({each.id, location.events > 0});
    if (thread == 0) devices = {};
    if (!each.is_accelerator) continue;
    system.locations.back().device =
        devices.of(location.group == each.process ? "" : std::to_string(location.group), name);
    definitions.has_accelerators = true;
  }
  std::vector<Rank> ranks;
  for (const std::uint64_t id : world) {
    const LocationId location = value_or_none(location_ids, id);
    ranks.push_back(location.valid() ? system.locations[location].rank : Rank());
  }
  definitions.world_size = static_cast<std::uint32_t>(world.size());
  definitions.groups.push_back(Group::of(std::move(ranks)));
  return location_ids;
}

struct Grid {
  std::size_t topology;
  const Raw::Group* group;
  std::span<const std::uint64_t> locations;
};
using Grids = std::unordered_map<Raw::Ref, Grid>;

void add_topology(Raw& raw, Raw::Ref id, const Raw::Topology& defined, Grids& grids, System& system) {
  const auto comm = raw.comms.find(defined.comm);
  const auto group = comm == raw.comms.end() ? raw.groups.end() : raw.groups.find(comm->second.group);
  const auto is_defined = [&](Raw::Ref dimension) { return raw.dimensions.contains(dimension); };
  if (group == raw.groups.end() || defined.dimensions.empty() || !std::ranges::all_of(defined.dimensions, is_defined)) {
    return raw.defects.note(DefectKind::undefined_reference, fmt::format("topology {}", id));
  }
  grids[id] = {system.topologies.size(), &group->second, locations_of(raw, group->second.paradigm)};
  Topology& topology = system.topologies.emplace_back();
  topology.name = raw.text(defined.name);
  for (const Raw::Ref ref : defined.dimensions) {
    const Raw::Dimension& dimension = raw.dimensions.at(ref);
    topology.dimensions.push_back(
        {raw.text(dimension.name), dimension.size, dimension.periodicity == OTF2_CART_PERIODIC_TRUE});
  }
}

void add_coordinate(Raw::Coordinate& coordinate, const Grid& grid, const LocationIds& location_ids, System& system) {
  const auto& [index, group, locations] = grid;
  if (coordinate.rank >= group->members.size()) return;
  const std::uint64_t member =
      group->type == OTF2_GROUP_TYPE_COMM_GROUP ? group->members[coordinate.rank] : coordinate.rank;
  const LocationId location = member < locations.size() ? value_or_none(location_ids, locations[member]) : LocationId();
  Topology& topology = system.topologies[index];
  const auto is_within = [](std::uint32_t at, const Topology::Dimension& dimension) { return at < dimension.size; };
  if (location.valid() && std::ranges::equal(coordinate.position, topology.dimensions, is_within)) {
    topology.coordinates.push_back({location, std::move(coordinate.position)});
  }
}

}  // namespace

void interpret_system(RawDefinitions& raw, Definitions& definitions) {
  const LocationIds location_ids = add_locations(raw, definitions);
  Grids grids;
  for (const auto& [id, topology] : raw.topologies) add_topology(raw, id, topology, grids, definitions.system);
  for (Raw::Coordinate& coordinate : raw.coordinates) {
    const auto grid = grids.find(coordinate.topology);
    if (grid != grids.end()) add_coordinate(coordinate, grid->second, location_ids, definitions.system);
  }
}

}  // namespace scout::otf2
