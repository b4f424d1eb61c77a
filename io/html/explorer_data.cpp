// The three trees, their values, and the topologies.
#include <fmt/core.h>

#include "io/html/data.hpp"
#include "model/symbols.hpp"

namespace scout::html {
namespace {

using Index = std::int32_t;

Json metrics_json(Block& block, const std::vector<MetricDefinition>& metrics) {
  const auto texts = [&](auto project, std::size_t room) {
    std::vector<std::string_view> column(metrics.size());
    std::ranges::transform(metrics, column.begin(), project);
    return fitted(column, room);
  };
  const auto advice = [](const MetricDefinition& metric) {
    const auto row = std::ranges::find(metric_table(), metric.name, &MetricRow::name);
    return row == metric_table().end() ? "" : row->advice;
  };
  Json json;
  json["parent"] = block.column<Index>(metrics, [](const auto& metric) { return metric.parent.value_or(-1); });
  json["name"] = texts(&MetricDefinition::name, 20'000);
  json["title"] = texts(&MetricDefinition::display_name, 20'000);
  json["unit"] = texts(&MetricDefinition::unit, 10'000);
  json["description"] = texts(&MetricDefinition::description, 50'000);
  json["advice"] = texts(advice, 50'000);
  return json;
}

void add_call_tree(Json& page, Block& block, const Dimensions& dimensions, const ShownPaths& shown) {
  std::vector<std::string> names{"All call paths"};
  std::vector<std::string> sources{""};
  std::vector<std::size_t> numbers(dimensions.regions.size());
  const auto region_number = [&](PathId path) -> std::size_t {
    if (!path.valid()) return 0;
    std::size_t& number = numbers[dimensions.tree[path].region];
    if (number == 0) {
      const Region& region = dimensions.region_of(path);
      number = names.size();
      names.push_back(demangled(region.name));
      sources.push_back(short_source(region));
    }
    return number;
  };
  page["paths"]["region"] = block.column<std::uint16_t>(shown.paths, region_number);
  page["paths"]["parent"] = block.column<Index>(shown.parents);
  page["paths"]["folded"] = shown.folded;
  page["regions"]["name"] = fitted({names.begin(), names.end()}, 300'000);
  page["regions"]["source"] = fitted({sources.begin(), sources.end()}, 120'000);
}

/// The system tree, depth first, with the groups as its leaves.
class SystemItems {
 public:
  SystemItems(const System& system, const LocationGroups& groups)
      : system_(system), groups_(groups), items(groups.size()) {
    constexpr std::size_t most_nodes = 2048;
    if (groups.ranks_each == 1 && system.nodes.size() <= most_nodes) {
      add_nodes();
    } else {
      add_ranges();
    }
  }

 private:
  Index add(std::string name, Index parent) {
    names.push_back(std::move(name));
    parents.push_back(parent);
    return static_cast<Index>(names.size() - 1);
  }

  void add_nodes() {
    CallTree shape;
    for (const SystemNode& node : system_.nodes) shape.push_back({PathId{node.parent.index()}, {}});
    std::vector<std::vector<const Process*>> residents(shape.size());
    for (const Process& process : system_.processes) residents[process.node].push_back(&process);
    const Index top = std::ranges::count(shape, PathId(), &CallPath::parent) == 1 ? -1 : add("All ranks", -1);
    std::vector<Index> item_of(shape.size());
    for (const PathId node : depth_first(shape)) {
      item_of[node] = add(system_.nodes[node].name, shape[node].parent.valid() ? item_of[shape[node].parent] : top);
      for (const Process* process : residents[node]) add_process(*process, item_of[node]);
    }
  }

  void add_process(const Process& process, Index node) {
    if (process.location_count == 0) return;
    const Index item = add(fmt::format("rank {}", system_.locations[process.first_location].rank.index()), node);
    const std::size_t first = groups_.group_of(process.first_location);
    items[first] = item;
    if (groups_.starts[first + 1] - process.first_location == process.location_count) return;
    for (std::size_t thread = 0; thread < process.location_count; ++thread) {
      items[first + thread] = add(system_.locations[process.first_location + thread].name, item);
    }
  }

  void add_ranges() {
    constexpr std::size_t per_folder = 32;
    const auto ranks = [&](std::size_t first, std::size_t count) {
      const std::uint32_t low = system_.locations[groups_.starts[first]].rank;
      const std::uint32_t high = system_.locations[groups_.starts[std::min(first + count, items.size())] - 1].rank;
      return low == high ? fmt::format("rank {}", low) : fmt::format("ranks {}–{}", low, high);
    };
    const Index top = add("All ranks", -1);
    Index folder = top;
    for (std::size_t group = 0; group < items.size(); ++group) {
      if (group % per_folder == 0) folder = add(ranks(group, per_folder), top);
      items[group] = add(ranks(group, 1), folder);
    }
  }

  const System& system_;
  const LocationGroups& groups_;

 public:
  std::vector<std::string> names;
  std::vector<Index> parents;
  std::vector<Index> items;  ///< by group
};

void add_system(Json& page, Block& block, const System& system, const LocationGroups& groups) {
  const SystemItems tree(system, groups);
  page["system"]["name"] = fitted({tree.names.begin(), tree.names.end()}, 60'000);
  page["system"]["parent"] = block.column<Index>(tree.parents);
  const std::span<const LocationId> starts = std::span(groups.starts).first(groups.size());
  Json& json = page["groups"];
  json["item"] = block.column<Index>(tree.items);
  json["rank"] = block.column<Index>(starts, [&](LocationId start) { return system.locations[start].rank; });
  json["size"] =
      block.column<Index>(starts, [&](LocationId start) { return groups.starts[groups.group_of(start) + 1] - start; });
  json["ranksEach"] = groups.ranks_each;
}

/// The first few that fit.
Json topologies_json(Block& block, const System& system, const LocationGroups& groups) {
  constexpr std::size_t most = 16;  // topologies, and dimensions of one
  double room = 1 << 16;
  Json all = Json::array();
  for (const Topology& topology : system.topologies) {
    const std::vector<Topology::Dimension>& axes = topology.dimensions;
    double cells = 1;
    for (const Topology::Dimension& axis : axes) cells *= axis.size;
    if (axes.empty() || axes.size() > most || all.size() == most || cells == 0 || cells > room) continue;
    room -= cells;
    std::vector<Index> group_at(static_cast<std::size_t>(cells), -1);
    for (const auto& [location, position] : topology.coordinates) {
      if (!std::ranges::equal(position, axes, std::less(), {}, &Topology::Dimension::size)) continue;
      std::size_t cell = 0;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) cell = cell * axes[axis].size + position[axis];
      group_at[cell] = static_cast<Index>(groups.group_of(location));
    }
    Json& json = all.emplace_back();
    json["name"] = topology.name.empty() ? "Topology" : shortened(topology.name, 60);
    json["group"] = block.column<std::int16_t>(group_at);
    for (const Topology::Dimension& axis : axes) {
      json["names"].push_back(axis.name.empty() ? fmt::format("axis {}", json["sizes"].size())
                                                : shortened(axis.name, 30));
      json["sizes"].push_back(axis.size);
    }
  }
  return all;
}

}  // namespace

void add_explorer(Json& page, Block& block, const PageContent& content, const ShownPaths& shown) {
  const Breakdown& breakdown = content.breakdown;
  page["metrics"] = metrics_json(block, breakdown.metrics);
  add_call_tree(page, block, content.dimensions, shown);
  add_system(page, block, content.dimensions.system, breakdown.groups);
  page["topologies"] = topologies_json(block, content.dimensions.system, breakdown.groups);

  page["totals"]["first"] = block.column<Index>(shown.first_totals);
  page["totals"]["path"] = block.column<std::uint16_t>(shown.totals, &ShownPaths::Total::path);
  page["totals"]["value"] = block.column<double>(shown.totals, &ShownPaths::Total::value);

  page["spread"]["metric"] = block.column<Index>(breakdown.kept, &MetricAtPath::metric);
  page["spread"]["path"] =
      block.column<Index>(breakdown.kept, [&](MetricAtPath at) { return shown.number_of(at.path); });
  page["spread"]["value"] = block.column<float>(breakdown.by_group.values);
}

}  // namespace scout::html
