#include "io/cube/anchor.hpp"

#include <fmt/format.h>

namespace scout::cube {
namespace {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += c;
    }
  }
  return out;
}

/// Writes a forest by nesting. `parents` names each element's parent, which comes before it.
void write_forest(const CallTree& parents, auto open, auto close) {
  std::vector<PathId> open_elements;
  const auto close_up_to = [&](PathId parent) {
    for (; !open_elements.empty() && open_elements.back() != parent; open_elements.pop_back()) {
      close(open_elements.back().index());
    }
  };
  for (const PathId element : depth_first(parents)) {
    close_up_to(parents[element].parent);
    open(element.index());
    open_elements.push_back(element);
  }
  close_up_to(PathId());
}

template <class... Args>
void append(std::string& xml, fmt::format_string<Args...> format, Args&&... args) {
  fmt::format_to(std::back_inserter(xml), format, std::forward<Args>(args)...);
}

void write_metrics(std::string& xml, const Dimensions& dimensions) {
  CallTree parents;
  for (const MetricDefinition& metric : dimensions.metrics) {
    parents.push_back({metric.parent ? PathId{*metric.parent} : PathId(), {}});
  }
  const auto open = [&](std::uint32_t id) {
    const MetricDefinition& metric = dimensions.metrics[id];
    append(xml,
           "<metric id=\"{}\" type=\"{}\">\n<disp_name>{}</disp_name>\n<uniq_name>{}</uniq_name>\n<dtype>{}</dtype>\n"
           "<uom>{}</uom>\n<url></url>\n<descr>{}</descr>\n",
           id, metric.is_inclusive ? "INCLUSIVE" : "EXCLUSIVE", escaped(metric.display_name), escaped(metric.name),
           metric.is_integer ? "INTEGER" : "FLOAT", escaped(metric.unit), escaped(metric.description));
  };
  write_forest(parents, open, [&](std::uint32_t) { xml += "</metric>\n"; });
}

void write_program(std::string& xml, const Dimensions& dimensions) {
  const auto line = [](std::uint32_t number) { return number == 0 ? -1 : std::int64_t{number}; };
  for (std::size_t id = 0; const Region& region : dimensions.regions) {
    append(xml,
           "<region id=\"{}\" mod=\"{}\" begin=\"{}\" end=\"{}\">\n<name>{}</name>\n<mangled_name>{}</mangled_name>\n"
           "<paradigm>{}</paradigm>\n<role>{}</role>\n<url></url>\n<descr>{}</descr>\n</region>\n",
           id++, escaped(region.file), line(region.first_line), line(region.last_line), escaped(region.name),
           escaped(region.canonical_name), escaped(region.paradigm), escaped(region.role), escaped(region.description));
  }
  const auto open = [&](std::uint32_t id) {
    append(xml, "<cnode id=\"{}\" calleeId=\"{}\">\n", id, dimensions.tree[id].region.index());
  };
  write_forest(dimensions.tree, open, [&](std::uint32_t) { xml += "</cnode>\n"; });
}

void write_process(std::string& xml, const System& system, Rank rank) {
  const Process& process = system.processes[rank];
  append(xml, "<locationgroup Id=\"{0}\">\n<name>{1}</name>\n<rank>{0}</rank>\n<type>process</type>\n", rank.index(),
         escaped(process.name));
  for (std::uint32_t id = process.first_location; id < process.first_location + process.location_count; ++id) {
    const Location& location = system.locations[id];
    append(xml, "<location Id=\"{}\">\n<name>{}</name>\n<rank>{}</rank>\n<type>{}</type>\n", id, escaped(location.name),
           location.thread, location.is_accelerator ? "gpu" : "thread");
    if (!location.cpus.empty()) append(xml, "<attr key=\"cpus\" value=\"{}\"/>\n", escaped(location.cpus));
    xml += "</location>\n";
  }
  xml += "</locationgroup>\n";
}

void write_system(std::string& xml, const Dimensions& dimensions) {
  const System& system = dimensions.system;
  CallTree parents;
  for (const SystemNode& node : system.nodes) parents.push_back({PathId{node.parent.index()}, {}});
  std::vector<std::vector<Rank>> ranks_on(system.nodes.size());
  for (Rank rank{0}; rank < system.processes.size(); ++rank) ranks_on[system.processes[rank].node].push_back(rank);

  const auto open = [&](std::uint32_t id) {
    append(xml, "<systemtreenode Id=\"{}\">\n<name>{}</name>\n<class>{}</class>\n", id, escaped(system.nodes[id].name),
           escaped(system.nodes[id].node_class));
  };
  const auto close = [&](std::uint32_t id) {
    for (const Rank rank : ranks_on[id]) write_process(xml, system, rank);
    xml += "</systemtreenode>\n";
  };
  write_forest(parents, open, close);
}

void write_topology(std::string& xml, const Topology& topology) {
  append(xml, "<cart name=\"{}\" ndims=\"{}\">\n", escaped(topology.name), topology.dimensions.size());
  for (const Topology::Dimension& dimension : topology.dimensions) {
    append(xml, "<dim name=\"{}\" size=\"{}\" periodic=\"{}\"/>\n", escaped(dimension.name), dimension.size,
           dimension.is_periodic);
  }
  for (const Topology::Coordinate& coordinate : topology.coordinates) {
    append(xml, "<coord locId=\"{}\">{}</coord>\n", coordinate.location.index(), fmt::join(coordinate.position, " "));
  }
  xml += "</cart>\n";
}

}  // namespace

std::string anchor_xml(const Dimensions& dimensions) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\n<cube version=\"4.4\">\n";
  for (const auto& [key, value] : dimensions.attributes) {
    append(xml, "<attr key=\"{}\" value=\"{}\"/>\n", escaped(key), escaped(value));
  }
  xml += "<doc>\n<mirrors>\n</mirrors>\n</doc>\n<metrics>\n";
  write_metrics(xml, dimensions);
  xml += "</metrics>\n<program>\n";
  write_program(xml, dimensions);
  xml += "</program>\n<system>\n";
  write_system(xml, dimensions);
  xml += "<topologies>\n";
  for (const Topology& topology : dimensions.system.topologies) write_topology(xml, topology);
  xml += "</topologies>\n</system>\n</cube>\n";
  return xml;
}

}  // namespace scout::cube
