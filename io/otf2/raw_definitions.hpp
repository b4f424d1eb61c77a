// The global definitions as the archive states them, by id, and the steps from those to the trace model.
#pragma once

#include <filesystem>
#include <map>

#include "model/definitions.hpp"

namespace scout::otf2 {

struct RawDefinitions {
  using Ref = std::uint32_t;

  struct Node {
    Ref name, node_class, parent;
  };
  struct LocationGroup {
    Ref name;
    std::uint8_t type;
    Ref parent, creator;
  };
  struct Location {
    Ref name;
    std::uint8_t type;
    std::uint64_t events;
    Ref group;
  };
  struct Region {
    Ref name, canonical_name, description;
    std::uint8_t role, paradigm;
    std::uint32_t flags;
    Ref file;
    std::uint32_t first_line, last_line;
  };
  struct Frame {
    Ref parent, region;
  };
  struct Group {
    std::uint8_t type, paradigm;
    std::uint32_t flags;
    std::vector<std::uint64_t> members;
  };
  struct Comm {
    Ref group;
    std::optional<Ref> other_group;
  };
  struct MetricMember {
    Ref name, description;
    std::uint8_t type, mode, value_type, base;
    std::int64_t exponent;
    Ref unit;
  };
  struct MetricClass {
    std::vector<Ref> members;
    std::uint8_t occurrence;
  };
  struct Dimension {
    Ref name;
    std::uint32_t size;
    std::uint8_t periodicity;
  };
  struct Topology {
    Ref name, comm;
    std::vector<Ref> dimensions;
  };
  struct Coordinate {
    Ref topology;
    std::uint32_t rank;
    std::vector<std::uint32_t> position;
  };

  static RawDefinitions read(const std::filesystem::path& anchor);
  /// A name. An undefined one is empty.
  const std::string& text(Ref id);

  std::uint64_t resolution = 0;
  std::uint64_t global_offset = 0;
  std::uint64_t length = 0;
  std::uint64_t event_chunk_size = 0;
  std::uint64_t definition_chunk_size = 0;
  std::unordered_map<Ref, std::string> strings;
  std::map<Ref, Node> nodes;
  std::map<Ref, LocationGroup> location_groups;
  std::map<std::uint64_t, Location> locations;
  std::multimap<std::uint64_t, std::pair<Ref, Ref>> location_properties;  ///< names and texts
  std::map<Ref, Region> regions;
  std::map<Ref, Frame> call_paths;
  std::map<Ref, Frame> contexts;
  std::map<Ref, Group> groups;
  std::map<Ref, Comm> comms;
  std::map<Ref, Ref> windows;
  std::map<Ref, Ref> files;
  std::map<Ref, Ref> attributes;  ///< their names
  std::map<Ref, Ref> parameters;  ///< likewise
  std::map<Ref, MetricMember> metric_members;
  std::map<Ref, MetricClass> metric_classes;
  std::map<Ref, Dimension> dimensions;
  std::map<Ref, Topology> topologies;
  std::vector<Coordinate> coordinates;
  std::uint64_t name_bytes = 0;
  DefectLog defects;
};

/// Processes, locations, the system tree and the topologies.
void interpret_system(RawDefinitions& raw, Definitions& definitions);
/// Regions, call paths and calling contexts.
void interpret_code(RawDefinitions& raw, Definitions& definitions);
/// Sets the id of the trace and its program, and notes the defects of the run as a whole.
void read_properties(const std::filesystem::path& anchor, Definitions& definitions);

/// Numbers the elements of a forest so that parents come first, and otherwise by id. `add(element, parent)` gets the
/// number of the parent, if any. An undefined parent makes a root, and so does one that closes a cycle.
template <class Element>
Definitions::ByOtf2Id<std::uint32_t> number_forest(const std::map<std::uint32_t, Element>& forest, auto add) {
  constexpr std::uint32_t in_progress = ~0U;
  Definitions::ByOtf2Id<std::uint32_t> numbers;
  std::uint32_t count = 0;
  std::vector<std::uint32_t> chain;
  for (const auto& entry : forest) {
    std::uint32_t id = entry.first;
    for (; forest.contains(id) && numbers.emplace(id, in_progress).second; id = forest.at(id).parent)
      chain.push_back(id);
    std::optional<std::uint32_t> parent;
    if (forest.contains(id) && numbers[id] != in_progress) parent = numbers[id];
    for (; !chain.empty(); chain.pop_back()) {
      add(forest.at(chain.back()), parent);
      parent = numbers[chain.back()] = count++;
    }
  }
  return numbers;
}

}  // namespace scout::otf2
