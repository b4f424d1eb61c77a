// Where a run ran: nodes, processes, threads.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

struct SystemNode {
  std::string name;
  std::string node_class;  ///< such as "machine" or "node"
  NodeId parent;           ///< not valid for a root; otherwise below this node's id
};

struct Process {
  std::string name;
  NodeId node;
  LocationId first_location;  ///< its master thread; the other locations follow
  std::uint32_t location_count = 0;
};

struct Location {
  std::string name;
  Rank rank;
  std::uint32_t thread = 0;  ///< its number within the process
  bool is_accelerator = false;
  std::string cpus = {};     ///< on which it may run, and how many its node has: "0-3,8 of 64"; empty if unknown
  std::uint32_t device = 0;  ///< of an accelerator stream: the number of its device within the process
};

/// A Cartesian grid of locations.
struct Topology {
  struct Dimension {
    std::string name;
    std::uint32_t size = 0;
    bool is_periodic = false;
  };
  struct Coordinate {
    LocationId location;
    std::vector<std::uint32_t> position;
  };

  std::string name;
  std::vector<Dimension> dimensions;
  std::vector<Coordinate> coordinates;
};

struct System {
  std::vector<SystemNode> nodes;
  std::vector<Process> processes;  ///< by rank
  std::vector<Location> locations;
  std::vector<Topology> topologies;
};

}  // namespace scout
