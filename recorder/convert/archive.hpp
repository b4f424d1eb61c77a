// An OTF2 archive that is being written, and its definitions.
#pragma once

#include <otf2/otf2.h>

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "call_paths.hpp"
#include "log_format.hpp"

namespace scout::recorder {

/// Throws an `Error` unless it is success.
void check(OTF2_ErrorCode code);

/// Gives things their OTF2 references as the events name them, which may be before they are defined.
class Archive {
 public:
  struct Location {
    std::uint32_t rank = 0;
    std::uint32_t thread = 0;
    std::string host;
    std::vector<LogHeader::ClockOffset> offsets;  ///< none, or two
    std::uint64_t events = 0;
  };

  Archive(const std::filesystem::path& folder, std::uint32_t ranks);

  /// One at a time, by rank and thread. Each rank has a thread 0.
  OTF2_EvtWriter* begin_location(const Location& location);
  void end_location(OTF2_EvtWriter* writer);

  OTF2_RegionRef region(RegionId region);
  OTF2_GroupRef group(const std::vector<std::uint32_t>& world_ranks);
  OTF2_CommRef communicator(Identity identity);
  OTF2_RmaWinRef window(Identity identity);
  void define(const record::Communicator& communicator, const std::vector<std::uint32_t>& members);
  void define(const record::Window& window);
  /// A region that is never entered names it. As a root it would keep the programs of one job from being compared.
  void define_program(const std::string& name) { programs_.insert(name); }

  void set_property(const std::string& name, const std::string& value);

  /// The times are those of rank 0's clock.
  void close(const CallPaths& paths, Nanoseconds begin, Nanoseconds end);

 private:
  struct Communicator {
    OTF2_GroupRef group = OTF2_UNDEFINED_GROUP;
    OTF2_GroupRef remote_group = OTF2_UNDEFINED_GROUP;
  };

  void write_clock_offsets();
  void write_system();
  void write_regions(const CallPaths& paths);
  void write_communicators();
  OTF2_StringRef string(const std::string& text);

  OTF2_Archive* archive_;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::vector<Location> locations_;
  std::map<std::string, OTF2_StringRef> strings_;
  std::vector<OTF2_RegionRef> region_references_;  ///< by id
  std::vector<RegionId> regions_;
  std::set<std::string> programs_;
  std::map<std::vector<std::uint32_t>, OTF2_GroupRef> group_references_;
  boost::unordered_flat_map<Identity, OTF2_CommRef> communicator_references_;
  std::vector<Communicator> communicators_;
  boost::unordered_flat_map<Identity, OTF2_RmaWinRef> window_references_;
  std::vector<OTF2_CommRef> windows_;
};

}  // namespace scout::recorder
