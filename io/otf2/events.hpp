// Reads the records of locations, one after the other, and as much of a damaged file as is there.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <span>
#include <vector>

#include "io/otf2/library.hpp"
#include "model/definitions.hpp"

namespace scout::otf2 {

/// What turns the ids and times in a location's records into global ones. The library could apply them, but that makes
/// it a third slower.
struct LocalDefinitions {
  struct IdMap {
    std::uint32_t operator()(std::uint32_t local) const {
      const auto found = changes.find(local);
      return found == changes.end() ? local : found->second;
    }
    boost::unordered_flat_map<std::uint32_t, std::uint32_t> changes;
  };
  struct ClockOffset {
    std::uint64_t time;
    std::int64_t offset;
  };

  IdMap strings, regions, contexts, comms, groups, windows, files, metrics, attributes;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> locations;  ///< those whose ids change
  std::vector<ClockOffset> clock_offsets;
  std::uint64_t unknown_records = 0;
};

/// Where the records of a location go.
struct EventSink {
  const OTF2_EvtReaderCallbacks* callbacks;
  void* data;
  /// Is called every so often with the share of the file that has been read.
  std::function<void(double)> on_progress;
};

class EventReader {
 public:
  /// For a few locations: the library searches them linearly.
  EventReader(std::filesystem::path anchor, const Definitions& definitions, std::span<const LocationId> locations);

  /// Both throw `Damage`, whose message starts with the name of the file.
  LocalDefinitions read_local_definitions(LocationId location);
  void read_events(LocationId location, const EventSink& sink);

  [[nodiscard]] std::uint64_t events() const { return events_; }

 private:
  void read_file(const Stream& stream, const std::filesystem::path& file, const EventSink& sink);
  void read_cut_chunk(const Stream& stream, const std::filesystem::path& file, const Framing& framing,
                      const EventSink& sink);

  std::filesystem::path anchor_;
  const Definitions& definitions_;
  Reader reader_;
  std::uint64_t events_ = 0;
};

}  // namespace scout::otf2
