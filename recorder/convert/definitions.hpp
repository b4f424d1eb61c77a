// The global definitions of a job's trace.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "io/otf2/amounts.hpp"
#include "regions.hpp"

namespace scout::recorder {

/// Gives things their OTF2 references as the events name them, which may be before a log defines them. Any
/// thread may ask for one.
class JobDefinitions : public otf2::GlobalDefinitions {
 public:
  explicit JobDefinitions(std::uint32_t rank_count);

  /// Returns its index among all locations. `cpus` is its binding.
  std::uint64_t location(OTF2_LocationRef id, const Location& location, const std::string& cpus);
  /// Of locations, by their indices.
  OTF2_CommRef team(std::vector<std::uint64_t> members);
  OTF2_StringRef text(const std::string& text);
  OTF2_RegionRef region(const Region& region);
  OTF2_GroupRef group(const std::vector<std::uint32_t>& world_ranks);
  OTF2_CommRef communicator(Identity identity);
  OTF2_RmaWinRef window(Identity identity);
  OTF2_CommRef communicator_of_window(Identity identity);
  OTF2_AttributeRef attribute(const std::string& name, OTF2_Type type);
  /// One whose values are strings.
  OTF2_ParameterRef parameter(const std::string& name);
  static OTF2_ParameterRef amount(otf2::Amount amount) { return static_cast<OTF2_ParameterRef>(amount); }
  OTF2_IoHandleRef posix_file(std::string_view pattern);
  /// One handle stands for all files of a communicator. Non-blocking accesses name none, and share a handle.
  OTF2_IoHandleRef file(OTF2_CommRef communicator = OTF2_UNDEFINED_COMM);
  void describe(const record::Communicator& definition, const std::vector<std::uint32_t>& members);
  void describe(const record::Window& definition);
  /// After the last event. The time is that of rank 0's clock.
  void complete(Nanoseconds begin);

  /// Regions that are never entered name them. As roots they would keep the programs of one job from being compared.
  std::set<std::string> programs;

 private:
  struct Communicator {
    OTF2_GroupRef group = OTF2_UNDEFINED_GROUP;
    OTF2_GroupRef remote_group = OTF2_UNDEFINED_GROUP;
    const char* name = "";
  };
  struct File {
    OTF2_CommRef communicator = OTF2_UNDEFINED_COMM;
    std::optional<std::string> pattern = {};  ///< unless it is MPI's
  };

  void define_files();

  std::recursive_mutex mutex_;
  std::map<Region, OTF2_RegionRef> regions_;
  bool has_teams_ = false;
  std::map<std::vector<std::uint32_t>, OTF2_GroupRef> groups_;
  boost::unordered_flat_map<Identity, OTF2_CommRef> communicator_references_;
  std::vector<Communicator> communicators_;
  boost::unordered_flat_map<Identity, OTF2_RmaWinRef> window_references_;
  std::vector<OTF2_CommRef> windows_;
  boost::unordered_flat_map<OTF2_CommRef, OTF2_IoHandleRef> file_references_;
  std::map<std::string, OTF2_IoHandleRef, std::less<>> posix_references_;
  std::vector<File> files_;
  std::map<std::string, OTF2_AttributeRef> attributes_;
  std::map<std::string, OTF2_ParameterRef> parameters_;
};

}  // namespace scout::recorder
