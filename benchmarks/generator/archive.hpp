// Writes an OTF2 archive, holding one chunk for each open stream.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <type_traits>
#include <vector>

#include "generator/definitions.hpp"

namespace scout::generator {

template <class... Arguments>
using RecordWriter = OTF2_ErrorCode (*)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Arguments...);

/// The records of one location.
class Stream {
 public:
  /// One of OTF2's writer functions, the time, and its other arguments.
  template <class... Arguments>
  void write(RecordWriter<Arguments...> record, OTF2_TimeStamp time, std::type_identity_t<Arguments>... arguments) {
    check(record(writer_, nullptr, time, arguments...));
    last_time_ = time;
  }

  /// What a record must say for a global id.
  OTF2_RegionRef region(OTF2_RegionRef id) { return maps_ids ? regions_.local(id) : id; }
  OTF2_CommRef communicator(OTF2_CommRef id) { return maps_ids ? communicators_.local(id) : id; }

  /// Whether the stream numbers regions and communicators in the order in which it meets them, as Score-P's do.
  bool maps_ids = false;
  /// By a time of this stream's clock, what must be added to it.
  std::map<OTF2_TimeStamp, std::int64_t> clock_offsets;

 private:
  friend class Archive;

  struct Mapping {
    std::uint32_t local(std::uint32_t global);
    void write(OTF2_DefWriter* writer, OTF2_MappingType type) const;

    std::map<std::uint32_t, std::uint32_t> locals;
  };

  OTF2_LocationRef location_ = 0;
  OTF2_EvtWriter* writer_ = nullptr;
  OTF2_TimeStamp last_time_ = 0;
  Mapping regions_;
  Mapping communicators_;
};

class Archive {
 public:
  /// The anchor will be `directory`/traces.otf2.
  Archive(const std::filesystem::path& directory, const Definitions& definitions,
          std::uint64_t chunk_size = OTF2_CHUNK_SIZE_MIN);

  Stream open(OTF2_LocationRef location);
  void close(const Stream& stream);
  /// Writes the definitions as they are now, and the anchor. Returns the number of records in all streams.
  std::uint64_t finish();

 private:
  const Definitions& definitions_;
  std::unique_ptr<OTF2_Archive, OTF2_ErrorCode (*)(OTF2_Archive*)> archive_;
  std::map<OTF2_LocationRef, std::uint64_t> event_counts_;
  OTF2_TimeStamp last_time_ = 0;
};

}  // namespace scout::generator
