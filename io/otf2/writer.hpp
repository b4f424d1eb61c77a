// Writes an OTF2 archive, spelled as Score-P spells it. It holds one chunk for each location that is open.
#pragma once

#include <otf2/otf2.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace scout::otf2 {

/// Throws an `Error` unless this call of the library and all before it have succeeded.
void check_written(OTF2_ErrorCode code);

struct RegionDefinition {
  std::string name;
  OTF2_Paradigm paradigm = OTF2_PARADIGM_COMPILER;
  OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
  std::string file = {};
  std::uint32_t line = 0;
  std::string description = {};

  auto operator<=>(const RegionDefinition&) const = default;  // NOLINT(modernize-use-nullptr): it means the generated 0
};

/// Numbers the definitions of each kind from 0, and keeps them until the archive is finished.
class GlobalDefinitions {
 public:
  struct Location {
    std::uint32_t rank = 0;
    std::uint32_t thread = 0;
    std::string host;
    OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD;
    std::string name = {};    ///< by default, from the number of the thread
    std::string device = {};  ///< the name of a location group of its own, which the rank has created
  };

  GlobalDefinitions(std::string machine, std::uint32_t rank_count);
  GlobalDefinitions(const GlobalDefinitions&) = delete;
  GlobalDefinitions& operator=(const GlobalDefinitions&) = delete;

  OTF2_StringRef string(const std::string& text);
  /// Each rank needs a thread 0. Returns the location's index in a group of `all_locations`.
  std::uint64_t add_location(OTF2_LocationRef id, const Location& location);
  OTF2_RegionRef add_region(const RegionDefinition& region);
  /// The members are ranks for MPI. For another paradigm, they are indices in its group of `all_locations`.
  OTF2_GroupRef add_group(std::vector<std::uint64_t> members, OTF2_Paradigm paradigm = OTF2_PARADIGM_MPI,
                          OTF2_GroupType type = OTF2_GROUP_TYPE_COMM_GROUP);
  OTF2_GroupRef all_locations(OTF2_Paradigm paradigm);
  /// With a `remote` group, it is an inter-communicator.
  OTF2_CommRef add_communicator(const std::string& name, OTF2_CommRef parent, OTF2_GroupRef group,
                                OTF2_GroupRef remote = OTF2_UNDEFINED_GROUP);
  OTF2_RmaWinRef add_window(const std::string& name, OTF2_CommRef communicator);

  /// Any other definition: one of OTF2's writer functions, and its arguments.
  template <class... Arguments>
  void define(OTF2_ErrorCode (*write)(OTF2_GlobalDefWriter*, Arguments...),
              std::type_identity_t<Arguments>... arguments) {
    define([=](OTF2_GlobalDefWriter* writer) { return write(writer, arguments...); });
  }
  void define(std::function<OTF2_ErrorCode(OTF2_GlobalDefWriter*)> write) { records_.push_back(std::move(write)); }

  [[nodiscard]] std::size_t location_count() const { return location_ids_.size(); }

  const std::uint32_t ranks;
  std::uint64_t ticks_per_second = 1;
  std::uint64_t global_offset = 0;

 private:
  friend class ArchiveWriter;
  using EventCounts = std::map<OTF2_LocationRef, std::uint64_t>;

  void write(OTF2_GlobalDefWriter* writer, const EventCounts& events, OTF2_TimeStamp end) const;
  void write_system(OTF2_GlobalDefWriter* writer, const EventCounts& events) const;

  std::string machine_;
  std::map<std::string, OTF2_StringRef> strings_;
  std::map<OTF2_LocationRef, std::pair<Location, std::uint64_t>> locations_;  ///< each with its index
  std::vector<OTF2_LocationRef> location_ids_;                                ///< by index
  std::vector<OTF2_LocationRef> masters_;                                     ///< by rank
  std::vector<std::function<OTF2_ErrorCode(OTF2_GlobalDefWriter*)>> records_;
  OTF2_RegionRef next_region_ = 0;
  OTF2_GroupRef next_group_ = 1;  // after the locations of MPI
  OTF2_CommRef next_communicator_ = 0;
  OTF2_RmaWinRef next_window_ = 0;
};

template <class... Arguments>
using RecordWriter = OTF2_ErrorCode (*)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Arguments...);

/// The records of one location.
class EventWriter {
 public:
  struct ClockOffset {
    std::int64_t offset = 0;
    double error = 0;
  };

  /// One of OTF2's writer functions, the time, and its other arguments.
  template <class... Arguments>
  void write(RecordWriter<Arguments...> record, OTF2_TimeStamp time, std::type_identity_t<Arguments>... arguments) {
    write(nullptr, record, time, arguments...);
  }
  /// The library empties the list.
  template <class... Arguments>
  void write(OTF2_AttributeList* attributes, RecordWriter<Arguments...> record, OTF2_TimeStamp time,
             std::type_identity_t<Arguments>... arguments) {
    check_written(record(writer_, attributes, time, arguments...));
    last_time_ = time;
  }

  /// What a record must say for a global id.
  OTF2_RegionRef region(OTF2_RegionRef id) { return maps_ids ? local(regions_, id) : id; }
  OTF2_CommRef communicator(OTF2_CommRef id) { return maps_ids ? local(communicators_, id) : id; }

  /// Whether it numbers regions and communicators in the order in which it meets them, as Score-P does.
  bool maps_ids = false;
  /// By a time of this location's clock, what must be added to it.
  std::map<OTF2_TimeStamp, ClockOffset> clock_offsets;

 private:
  friend class ArchiveWriter;
  using LocalIds = std::map<std::uint32_t, std::uint32_t>;

  static std::uint32_t local(LocalIds& ids, std::uint32_t id) { return ids.try_emplace(id, ids.size()).first->second; }

  OTF2_LocationRef location_ = 0;
  OTF2_EvtWriter* writer_ = nullptr;
  OTF2_TimeStamp last_time_ = 0;
  LocalIds regions_;
  LocalIds communicators_;
};

class ArchiveWriter {
 public:
  /// The anchor will be `directory`/traces.otf2. Chunks of definitions are larger than asked if a group needs that.
  ArchiveWriter(const std::filesystem::path& directory, const GlobalDefinitions& definitions,
                const std::string& creator, std::uint64_t event_chunk, std::uint64_t definition_chunk);

  /// Threads may each open, write and close locations of their own.
  EventWriter open(OTF2_LocationRef location);
  void close(const EventWriter& events);
  void set_property(const std::string& name, const std::string& value);
  /// Writes the definitions as they are now, and the anchor. The trace lasts until `end`, or else until its last
  /// record. Returns the number of records.
  std::uint64_t finish(std::optional<OTF2_TimeStamp> end = std::nullopt);

 private:
  const GlobalDefinitions& definitions_;
  std::unique_ptr<OTF2_Archive, void (*)(OTF2_Archive*)> archive_;
  std::mutex mutex_;
  GlobalDefinitions::EventCounts event_counts_;
  OTF2_TimeStamp last_time_ = 0;
};

}  // namespace scout::otf2
