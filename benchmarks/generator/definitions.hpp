// The global definitions of a made-up trace, and its archive.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/otf2/writer.hpp"

namespace scout::generator {

using otf2::RecordWriter;
using Stream = otf2::EventWriter;

struct Collective {
  std::string_view name;  ///< of its blocking call
  OTF2_CollectiveOp operation;
  OTF2_RegionRole role;

  [[nodiscard]] bool carries_data() const {
    return operation != OTF2_COLLECTIVE_OP_BARRIER && operation < OTF2_COLLECTIVE_OP_CREATE_HANDLE;
  }
};

/// The collective behind a call such as "MPI_Bcast" or "MPI_Ibcast", or null.
const Collective* find_collective(std::string_view call);

class Definitions : public otf2::GlobalDefinitions {
 public:
  static constexpr OTF2_CommRef world = 0;
  static constexpr std::uint32_t ranks_per_node = 4;

  /// Defines each rank's master thread, and the world communicator.
  explicit Definitions(std::uint32_t rank_count);

  static OTF2_LocationRef location_id(std::uint32_t rank, std::uint32_t thread) {
    return std::uint64_t{thread} << 32 | rank;
  }
  OTF2_LocationRef location(std::uint32_t rank, std::uint32_t thread,
                            OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD);

  /// Score-P 8 and later give each device a location group. Before, only the names of its streams tell it.
  OTF2_LocationRef stream(std::uint32_t rank, std::uint32_t thread, std::uint32_t device, bool has_group);
  /// The attributes by which a call of CUDA names a stream, and an event.
  OTF2_AttributeRef stream_attribute() { return attribute("CUDA_STREAM_REF", OTF2_TYPE_LOCATION); }
  OTF2_AttributeRef event_attribute() { return attribute("CUDA_EVENT_REF", OTF2_TYPE_UINT64); }
  OTF2_RegionRef kernel(const std::string& name, bool is_of_hip);

  /// The region of that name. A new one gets the paradigm and role that its name suggests.
  OTF2_RegionRef region(const std::string& name);
  /// Always a new region, which its name stands for from now on.
  OTF2_RegionRef define_region(otf2::RegionDefinition region);

  OTF2_GroupRef group(const std::vector<std::uint32_t>& members) { return add_group({members.begin(), members.end()}); }
  OTF2_CommRef communicator(const std::vector<std::uint32_t>& members);
  OTF2_CommRef inter_communicator(const std::vector<std::uint32_t>& left, const std::vector<std::uint32_t>& right);
  /// The first threads of a rank.
  OTF2_CommRef team(std::uint32_t rank, std::uint32_t threads);
  OTF2_RmaWinRef window(OTF2_CommRef communicator = world) { return add_window("window", communicator); }
  OTF2_MetricRef counter(const std::string& name, OTF2_MetricMode mode = OTF2_METRIC_ACCUMULATED_START);
  /// The calling context of a path such as "main/solve".
  OTF2_CallingContextRef context(const std::string& path);

  std::string creator = "scout-generate";

 private:
  std::uint64_t add_thread(std::uint32_t rank, std::uint32_t thread, OTF2_LocationType type);

  OTF2_AttributeRef attribute(const std::string& name, OTF2_Type type);

  std::map<std::string, OTF2_AttributeRef> attributes_;
  std::map<std::string, OTF2_RegionRef> regions_;
  std::map<std::string, OTF2_CallingContextRef> contexts_;
  OTF2_MetricRef next_counter_ = 0;
};

struct Archive : otf2::ArchiveWriter {
  Archive(const std::filesystem::path& directory, const Definitions& definitions,
          std::uint64_t chunk_size = OTF2_CHUNK_SIZE_MIN)
      : ArchiveWriter(directory, definitions, definitions.creator, chunk_size, chunk_size) {}
};

}  // namespace scout::generator
