#include "io/cube/anchor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <pugixml.hpp>
#include <sstream>
#include <unordered_map>

#include "model/devices.hpp"
#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout::cube {
namespace {

using Node = pugi::xml_node;
using std::string_view;

std::string text_of(Node node, const char* child) { return printable(node.child_value(child)); }

std::string description_of(Node node) {
  std::string text = node.child_value("descr");
  std::ranges::replace(text, '\n', ' ');
  return printable(text);
}

std::uint32_t number(string_view text, Node owner) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  std::uint32_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) {
    throw Error(fmt::format("a <{}> lacks a number", printable(owner.name())));
  }
  return value;
}

std::uint32_t number_in(Node node, const char* attribute) { return number(node.attribute(attribute).value(), node); }

/// Visits the elements below `root` in the order of the file. `visit(element, state of its parent)` returns the
/// element's own state, or nothing to skip its children.
template <class State>
void walk(Node root, State state, auto visit) {
  std::vector<std::pair<Node, State>> open{{root.first_child(), state}};
  while (!open.empty()) {
    const auto [node, parent] = open.back();
    if (!node) {
      open.pop_back();
      continue;
    }
    open.back().first = node.next_sibling();
    if (const std::optional<State> own = visit(node, parent)) open.emplace_back(node.first_child(), *own);
  }
}

bool is(Node node, auto... names) { return ((string_view(node.name()) == names) || ...); }

std::optional<ValueType> value_type(string_view dtype) {
  if (dtype == "FLOAT" || dtype == "DOUBLE") return ValueType::floating;
  if (dtype == "INTEGER" || dtype == "INT64") return ValueType::signed_integer;
  return dtype == "UINT64" ? std::optional(ValueType::unsigned_integer) : std::nullopt;
}

void parse_metrics(Node metrics, Anchor& anchor) {
  using Parent = std::optional<std::size_t>;
  walk(metrics, Parent(), [&](Node node, Parent parent) -> std::optional<Parent> {
    if (!is(node, "metric")) return std::nullopt;
    const string_view layout = node.attribute("type").as_string("EXCLUSIVE");
    const std::optional<ValueType> type = value_type(node.child_value("dtype"));
    const bool is_hidden = string_view(node.attribute("viztype").value()) == "GHOST";
    if (!type || is_hidden || layout.find("DERIVED") != string_view::npos) return std::make_optional(parent);
    anchor.metrics.push_back({std::to_string(number_in(node, "id")), *type});
    anchor.dimensions.metrics.push_back({.name = text_of(node, "uniq_name"),
                                         .display_name = text_of(node, "disp_name"),
                                         .unit = text_of(node, "uom"),
                                         .description = description_of(node),
                                         .parent = parent,
                                         .is_integer = type != ValueType::floating,
                                         .is_inclusive = layout == "INCLUSIVE"});
    return Parent(anchor.metrics.size() - 1);
  });
}

/// Other writers have names of their own, such as `met_time`, for what Score-P calls `time` and `visits`.
void adopt_metric(Dimensions& dimensions, const char* name, string_view unit) {
  if (dimensions.find_metric(name)) return;
  const auto found = std::ranges::find_if(dimensions.metrics, [&](const MetricDefinition& metric) {
    return metric.unit.starts_with(unit) &&
           (boost::iequals(metric.display_name, name) || boost::iequals(metric.name, name));
  });
  if (found != dimensions.metrics.end()) found->name = name;
}

Region parse_region(Node node) {
  const auto line = [&](const char* name) {
    return static_cast<std::uint32_t>(std::max(node.attribute(name).as_int(), 0));
  };
  Region region;
  region.name = text_of(node, "name");
  region.canonical_name = text_of(node, "mangled_name");
  region.description = description_of(node);
  region.file = printable(node.attribute("mod").value());
  region.first_line = line("begin");
  region.last_line = line("end");
  region.paradigm = text_of(node, "paradigm");
  region.role = text_of(node, "role");
  if (region.paradigm == "measurement_system") region.paradigm = "measurement";
  return region;
}

/// Other files refer to call paths by id, so the ids of the report are kept if they are in the order of a `CallTree`.
CallTree with_ids(const CallTree& in_file_order, const std::vector<PathId>& ids) {
  CallTree tree(ids.size());
  for (std::size_t place = 0; place < ids.size(); ++place) {
    const auto [parent, region] = in_file_order[place];
    const PathId id = ids[place];
    if (id >= tree.size() || tree[id].region.valid() || (parent.valid() && ids[parent] > id)) return in_file_order;
    tree[id] = {parent.valid() ? ids[parent] : parent, region};
  }
  return depth_first(tree) == ids ? tree : in_file_order;
}

void parse_program(Node program, Dimensions& dimensions) {
  std::unordered_map<std::uint32_t, RegionId> regions;
  for (const Node node : program.children("region")) {
    regions.emplace(number_in(node, "id"), dimensions.regions.size());
    dimensions.regions.push_back(parse_region(node));
  }
  classify(dimensions.regions);

  CallTree tree;
  std::vector<PathId> ids;
  walk(program, PathId(), [&](Node node, PathId parent) -> std::optional<PathId> {
    if (!is(node, "cnode")) return std::nullopt;
    const auto region = regions.find(number_in(node, "calleeId"));
    if (region == regions.end()) throw Error("a call path names a region that is not defined");
    tree.push_back({parent, region->second});
    ids.emplace_back(number_in(node, "id"));
    return PathId{tree.size() - 1};
  });
  dimensions.tree = with_ids(tree, ids);
}

struct Ranked {
  std::uint32_t rank = 0;
  Node node;
  NodeId parent;
};

Ranked ranked(Node node, NodeId parent = {}) { return {number(node.child_value("rank"), node), node, parent}; }

bool is_process(const Ranked& group) {
  const string_view type = group.node.child_value("type");
  return type != "accelerator" && type != "metrics";
}

/// For each process, its own location group and then those of its accelerators. Such a group belongs to the process
/// that one of its attributes names. Otherwise the nearest processes in the system tree get one each in turn.
std::vector<std::vector<Ranked>> groups_by_process(const std::vector<Ranked>& groups, const System& system) {
  std::vector<std::vector<Ranked>> processes;
  std::unordered_map<string_view, std::size_t> by_name;
  std::vector<std::vector<std::size_t>> below(system.nodes.size());
  for (const Ranked& group : groups) {
    if (!is_process(group)) continue;
    by_name.emplace(group.node.child_value("name"), processes.size());
    below[group.parent].push_back(processes.size());
    processes.push_back({group});
  }
  std::vector<std::size_t> turns(system.nodes.size());
  const auto owner_of = [&](const Ranked& group) -> std::size_t {
    for (const Node attribute : group.node.children("attr")) {
      const auto named = by_name.find(attribute.attribute("value").value());
      if (named != by_name.end()) return named->second;
    }
    for (NodeId node = group.parent; node.valid(); node = system.nodes[node].parent) {
      if (!below[node].empty()) return below[node][turns[node]++ % below[node].size()];
    }
    return 0;
  };
  for (const Ranked& group : groups) {
    if (!is_process(group) && !processes.empty()) processes[owner_of(group)].push_back(group);
  }
  return processes;
}

/// The elements `machine`, `node`, `process` and `thread` are those of CUBE 4.0 and 4.1.
void parse_system(Node root, Anchor& anchor) {
  System& system = anchor.dimensions.system;
  std::vector<Ranked> groups;
  walk(root, NodeId(), [&](Node node, NodeId parent) -> std::optional<NodeId> {
    if (is(node, "locationgroup", "process") && parent.valid()) groups.push_back(ranked(node, parent));
    if (!is(node, "systemtreenode", "machine", "node")) return std::nullopt;
    system.nodes.push_back({text_of(node, "name"), node.child("class") ? text_of(node, "class") : node.name(), parent});
    return NodeId{system.nodes.size() - 1};
  });
  std::ranges::stable_sort(groups, {}, &Ranked::rank);

  std::vector<std::uint32_t> columns;
  std::vector<Ranked> members;
  for (const std::vector<Ranked>& own_groups : groups_by_process(groups, system)) {
    members.clear();
    for (const Ranked& group : own_groups) {
      const std::ptrdiff_t first = std::ssize(members);
      for (const Node node : group.node) {
        if (is(node, "location", "thread")) members.push_back(ranked(node));
      }
      std::ranges::stable_sort(members.begin() + first, members.end(), {}, &Ranked::rank);
    }
    if (members.empty()) continue;
    const Ranked& group = own_groups.front();
    const Rank rank{system.processes.size()};
    system.processes.push_back({text_of(group.node, "name"), group.parent, LocationId{system.locations.size()},
                                static_cast<std::uint32_t>(members.size())});
    DeviceNumbers devices;
    for (std::uint32_t thread = 0; const Ranked& member : members) {
      const string_view type = member.node.child_value("type");
      system.locations.push_back(
          {text_of(member.node, "name"), rank, thread++, !type.empty() && type != "thread",
           printable(member.node.find_child_by_attribute("attr", "key", "cpus").attribute("value").value())});
      if (Location& location = system.locations.back(); location.is_accelerator) {
        const Node own_group = member.node.parent();
        location.device = devices.of(own_group == group.node ? "" : own_group.attribute("Id").value(), location.name);
      }
      columns.push_back(number_in(member.node, "Id"));
    }
  }
  if (columns.empty()) throw Error("it defines no thread");

  anchor.columns.resize(columns.size());
  for (LocationId location{0}; const std::uint32_t column : columns) {
    if (column >= columns.size() || anchor.columns[column].valid()) throw Error("its threads are not numbered from 0");
    anchor.columns[column] = location;
    ++location;
  }
}

Topology parse_topology(Node cart, const std::vector<LocationId>& columns) {
  Topology topology{printable(cart.attribute("name").value()), {}, {}};
  for (const Node node : cart.children("dim")) {
    topology.dimensions.push_back(
        {printable(node.attribute("name").value()), number_in(node, "size"), node.attribute("periodic").as_bool()});
  }
  std::istringstream numbers;
  for (const Node node : cart.children("coord")) {
    const pugi::xml_attribute id = node.attribute("locId") ? node.attribute("locId") : node.attribute("thrdId");
    if (!id) continue;  // it places a whole node or process
    if (id.as_uint() >= columns.size()) throw Error("a topology names a thread that is not defined");
    Topology::Coordinate& coordinate = topology.coordinates.emplace_back();
    coordinate.location = columns[id.as_uint()];
    numbers.clear();
    numbers.str(node.child_value());
    for (std::uint32_t position = 0; numbers >> position;) coordinate.position.push_back(position);
    if (coordinate.position.size() != topology.dimensions.size()) throw Error("a coordinate does not fit its topology");
  }
  return topology;
}

}  // namespace

Anchor parse_anchor(std::string xml) {
  pugi::xml_document document;
  constexpr unsigned options = pugi::parse_default | pugi::parse_embed_pcdata | pugi::parse_ws_pcdata_single;
  if (const auto result = document.load_buffer_inplace(xml.data(), xml.size(), options, pugi::encoding_utf8); !result) {
    throw Error(fmt::format("anchor.xml is not well-formed at byte {} ({})", result.offset, result.description()));
  }
  const Node cube = document.child("cube");
  for (const char* section : {"metrics", "program", "system"}) {
    if (!cube.child(section)) throw Error(fmt::format("anchor.xml has no <{}>", section));
  }

  Anchor anchor;
  for (const Node node : cube.children("attr")) {
    anchor.dimensions.attributes[printable(node.attribute("key").value())] = printable(node.attribute("value").value());
  }
  parse_metrics(cube.child("metrics"), anchor);
  adopt_metric(anchor.dimensions, "time", "s");
  adopt_metric(anchor.dimensions, "visits", "");
  parse_program(cube.child("program"), anchor.dimensions);
  parse_system(cube.child("system"), anchor);
  for (const Node cart : cube.child("system").child("topologies").children("cart")) {
    anchor.dimensions.system.topologies.push_back(parse_topology(cart, anchor.columns));
  }
  return anchor;
}

}  // namespace scout::cube
