// The global definitions of a made-up trace, spelled as Score-P spells them.
#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace scout::generator {

/// Throws an `Error` unless the code means success.
void check(OTF2_ErrorCode code);

struct RegionDefinition {
  std::string name;
  OTF2_Paradigm paradigm = OTF2_PARADIGM_COMPILER;
  OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
  std::string file = "program.c";
  std::uint32_t line = 0;
};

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

class Definitions {
 public:
  static constexpr OTF2_CommRef world = 0;

  /// Defines each rank's master thread, and the world communicator.
  explicit Definitions(std::uint32_t ranks);

  static OTF2_LocationRef location_id(std::uint32_t rank, std::uint32_t thread) {
    return std::uint64_t{thread} << 32 | rank;
  }
  OTF2_LocationRef location(std::uint32_t rank, std::uint32_t thread,
                            OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD);

  OTF2_StringRef string(const std::string& text);
  /// The region of that name. A new one gets the paradigm and role that its name suggests.
  OTF2_RegionRef region(const std::string& name);
  /// Always a new region, which its name stands for from now on.
  OTF2_RegionRef define_region(const RegionDefinition& region);

  OTF2_GroupRef group(const std::vector<std::uint32_t>& ranks);
  OTF2_CommRef communicator(const std::vector<std::uint32_t>& ranks);
  OTF2_CommRef inter_communicator(const std::vector<std::uint32_t>& left, const std::vector<std::uint32_t>& right);
  /// The first threads of a rank.
  OTF2_CommRef team(std::uint32_t rank, std::uint32_t threads);
  OTF2_RmaWinRef window(OTF2_CommRef communicator = world);
  OTF2_MetricRef counter(const std::string& name, OTF2_MetricMode mode = OTF2_METRIC_ACCUMULATED_START);
  /// The calling context of a path such as "main/solve".
  OTF2_CallingContextRef context(const std::string& path);

  /// Any other definition: one of OTF2's writer functions, and its arguments.
  template <class... Arguments>
  void define(OTF2_ErrorCode (*write)(OTF2_GlobalDefWriter*, Arguments...),
              std::type_identity_t<Arguments>... arguments) {
    records_.emplace_back([=](OTF2_GlobalDefWriter* writer) { return write(writer, arguments...); });
  }

  void write(OTF2_GlobalDefWriter* writer, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts,
             std::uint64_t last_time) const;

  [[nodiscard]] std::uint32_t ranks() const { return ranks_; }
  [[nodiscard]] std::size_t location_count() const { return locations_.size(); }

  std::uint64_t ticks_per_second = 1;
  std::uint64_t global_offset = 0;
  std::uint32_t ranks_per_node = 4;

 private:
  struct Location {
    OTF2_LocationType type;
    std::uint64_t index;  ///< in the order of definition
  };

  OTF2_GroupRef define_group(std::vector<std::uint64_t> members, OTF2_Paradigm paradigm);
  void write_system(OTF2_GlobalDefWriter* writer, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts) const;

  std::uint32_t ranks_;
  std::map<OTF2_LocationRef, Location> locations_;
  std::map<std::string, OTF2_StringRef> strings_;
  std::map<std::string, OTF2_RegionRef> regions_;
  std::map<std::string, OTF2_CallingContextRef> contexts_;
  std::vector<std::function<OTF2_ErrorCode(OTF2_GlobalDefWriter*)>> records_;
  OTF2_RegionRef next_region_ = 0;
  OTF2_GroupRef next_group_ = 2;  // after the locations of MPI and of OpenMP
  OTF2_CommRef next_communicator_ = 0;
  OTF2_RmaWinRef next_window_ = 0;
  OTF2_MetricRef next_counter_ = 0;
};

}  // namespace scout::generator
