// Makes traces of simulated programs, for tests and benchmarks. The same recipe always gives the same records.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "generator/fault.hpp"

namespace scout::generator {

/// One function that is slower on one rank.
struct PlantedCause {
  std::string function = "compute";
  std::uint32_t rank = 0;
  double factor = 2;
};

struct Recipe {
  std::string shape = "random";
  std::uint32_t ranks = 0;       ///< 0: the shape's own number
  std::uint32_t threads = 0;     ///< of OpenMP, per rank; 0: the shape's own number
  std::uint64_t events = 10000;  ///< the program ends after the iteration that reaches this many
  std::uint64_t seed = 1;
  std::uint32_t variety = 0;   ///< of tags, communicators or call paths, in the shapes named so; 0: the shape's own
  double noise = 0.2;          ///< each computation is longer or shorter by up to this share
  double drift = 0;            ///< each rank's clock is fast or slow by up to this share, and the trace does not say so
  bool clock_offsets = false;  ///< each node has a clock of its own, and offset records that undo the difference
  bool id_mappings = false;    ///< each stream has region and communicator ids of its own
  std::optional<PlantedCause> cause = {};
  std::uint32_t latency = 2;  ///< of the network, in microseconds

  // For the shapes of solvers. Their noise is the same whichever faults are fixed.
  std::uint32_t steps = 20;  ///< in place of `events`, so that a fix does not change the amount of work
  std::vector<Fault> faults = {};
  std::uint32_t devices = 1;  ///< of each rank, if the shape has any
  std::uint32_t streams = 4;  ///< of each device
  bool is_filtered = false;   ///< whether the trace lacks the calls that the compiler puts around each launch
};

class Simulator;

/// The two forms in which Score-P has recorded accelerators.
enum class DeviceForm : std::uint8_t {
  none,
  cuda,  ///< as version 4: calls name their stream, all transfers have one id, and streams belong to the process
  hip,   ///< as version 9: calls name nothing, and each device has a location group
};

struct Shape {
  std::string_view name;
  std::string_view description;
  std::uint32_t ranks;  ///< 0: from 2 to 12, by the seed
  std::uint32_t threads;
  void (*run)(Simulator&);
  bool takes_faults = false;
  DeviceForm form = DeviceForm::none;
};

/// Each runs a function or a kernel named `compute` on every rank.
std::span<const Shape> shapes();

struct Generated {
  std::uint32_t ranks = 0;
  std::uint64_t events = 0;
};

/// Writes `directory`/traces.otf2, in memory that does not grow with the events. Throws `Error`.
Generated generate(Recipe recipe, const std::filesystem::path& directory);

/// The seconds from the first exit of MPI_Init to the last entry of MPI_Finalize. Writes nothing. Throws `Error`.
double run_time(Recipe recipe);

}  // namespace scout::generator
