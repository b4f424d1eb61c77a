#include "io/otf2/writer.hpp"

#include <otf2/OTF2_Pthread_Locks.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "io/otf2/library.hpp"

namespace scout::otf2 {
namespace {

// Without a callback after the flush, OTF2 writes no BufferFlush record.
constexpr OTF2_FlushCallbacks silent_flush{
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};

// OTF2 flushes a buffer when it is refused a further chunk.
constexpr OTF2_MemoryCallbacks one_chunk{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t size) -> void* {
      return *chunk != nullptr ? nullptr : *chunk = std::malloc(size);
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) { std::free(std::exchange(*chunk, nullptr)); }};

std::atomic<bool> has_failed_to_write = false;

/// Closing writes again, which is not safe after a failure.
void abandon(OTF2_Archive* archive) {
  if (!has_failed_to_write) OTF2_Archive_Close(archive);
}

template <class Handle>
Handle* opened(Handle* handle) {
  check_written(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
  return handle;
}

OTF2_ErrorCode write_group(OTF2_GlobalDefWriter* writer, OTF2_GroupRef id, OTF2_GroupType type, OTF2_Paradigm paradigm,
                           const std::vector<std::uint64_t>& members) {
  return OTF2_GlobalDefWriter_WriteGroup(writer, id, 0, type, paradigm, OTF2_GROUP_FLAG_NONE,
                                         static_cast<std::uint32_t>(members.size()), members.data());
}

void write_mapping(OTF2_DefWriter* writer, OTF2_MappingType type, const std::map<std::uint32_t, std::uint32_t>& ids) {
  if (ids.empty()) return;
  std::vector<std::uint32_t> globals(ids.size());
  for (const auto& [global, local] : ids) globals[local] = global;
  const Owned<OTF2_IdMap, OTF2_IdMap_Free> map(OTF2_IdMap_CreateFromUint32Array(globals.size(), globals.data(), true));
  if (map) check_written(OTF2_DefWriter_WriteMappingTable(writer, type, map.get()));  // the identity has no map
}

}  // namespace

// Not every failure to write reaches the caller of the library.
void check_written(OTF2_ErrorCode code) {
  if (const OTF2_ErrorCode cause = take_error(); cause != OTF2_SUCCESS) code = cause;
  if (code == OTF2_SUCCESS) return;
  has_failed_to_write = true;
  throw Error(std::string("cannot write the trace: ") + OTF2_Error_GetDescription(code));
}

GlobalDefinitions::GlobalDefinitions(std::string machine, std::uint32_t rank_count)
    : ranks(rank_count), machine_(std::move(machine)), strings_{{"", 0}}, masters_(rank_count) {}

OTF2_StringRef GlobalDefinitions::string(const std::string& text) {
  return strings_.try_emplace(text, strings_.size()).first->second;
}

std::uint64_t GlobalDefinitions::add_location(OTF2_LocationRef id, const Location& location) {
  const auto [entry, is_new] = locations_.try_emplace(id, location, location_ids_.size());
  if (is_new) location_ids_.push_back(id);
  if (location.thread == 0) masters_.at(location.rank) = id;
  return entry->second.second;
}

OTF2_RegionRef GlobalDefinitions::add_region(const RegionDefinition& region) {
  const OTF2_StringRef name = string(region.name);
  define(OTF2_GlobalDefWriter_WriteRegion, next_region_, name, name, string(region.description), region.role,
         region.paradigm, OTF2_REGION_FLAG_NONE, string(region.file), region.line, 0);
  return next_region_++;
}

OTF2_GroupRef GlobalDefinitions::add_group(std::vector<std::uint64_t> members, OTF2_Paradigm paradigm,
                                           OTF2_GroupType type) {
  define([=, id = next_group_, members = std::move(members)](OTF2_GlobalDefWriter* writer) {
    return write_group(writer, id, type, paradigm, members);
  });
  return next_group_++;
}

OTF2_GroupRef GlobalDefinitions::all_locations(OTF2_Paradigm paradigm) {
  define([this, id = next_group_, paradigm](OTF2_GlobalDefWriter* writer) {
    return write_group(writer, id, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, location_ids_);
  });
  return next_group_++;
}

OTF2_CommRef GlobalDefinitions::add_communicator(const std::string& name, OTF2_CommRef parent, OTF2_GroupRef group,
                                                 OTF2_GroupRef remote) {
  const OTF2_CommRef id = next_communicator_++;
  if (remote == OTF2_UNDEFINED_GROUP) {
    define(OTF2_GlobalDefWriter_WriteComm, id, string(name), group, parent, OTF2_COMM_FLAG_NONE);
  } else {
    define(OTF2_GlobalDefWriter_WriteInterComm, id, string(name), group, remote, parent, OTF2_COMM_FLAG_NONE);
  }
  return id;
}

OTF2_RmaWinRef GlobalDefinitions::add_window(const std::string& name, OTF2_CommRef communicator) {
  define(OTF2_GlobalDefWriter_WriteRmaWin, next_window_, string(name), communicator, OTF2_RMA_WIN_FLAG_NONE);
  return next_window_++;
}

void GlobalDefinitions::write(OTF2_GlobalDefWriter* writer, const EventCounts& events, OTF2_TimeStamp end) const {
  check_written(OTF2_GlobalDefWriter_WriteClockProperties(writer, ticks_per_second, global_offset, end - global_offset,
                                                          OTF2_UNDEFINED_TIMESTAMP));
  std::vector<const char*> texts(strings_.size());
  for (const auto& [text, id] : strings_) texts[id] = text.c_str();
  for (OTF2_StringRef id = 0; const char* text : texts) {
    check_written(OTF2_GlobalDefWriter_WriteString(writer, id++, text));
  }
  write_system(writer, events);
  check_written(write_group(writer, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, masters_));
  for (const auto& record : records_) check_written(record(writer));
}

void GlobalDefinitions::write_system(OTF2_GlobalDefWriter* writer, const EventCounts& events) const {
  auto next_string = static_cast<OTF2_StringRef>(strings_.size());
  const auto name = [&](const std::string& text) {
    check_written(OTF2_GlobalDefWriter_WriteString(writer, next_string, text.c_str()));
    return next_string++;
  };
  const auto host_of = [&](std::uint32_t rank) { return locations_.at(masters_[rank]).first.host; };

  const OTF2_StringRef machine_class = name("machine");
  const OTF2_StringRef node_class = name("node");
  check_written(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, name(machine_), machine_class,
                                                         OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  std::map<std::string, OTF2_SystemTreeNodeRef> nodes;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    if (const auto [node, is_new] = nodes.try_emplace(host_of(rank), nodes.size() + 1); is_new) {
      check_written(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, node->second, name(node->first), node_class, 0));
    }
  }
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    check_written(OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, name("MPI Rank " + std::to_string(rank)),
                                                          OTF2_LOCATION_GROUP_TYPE_PROCESS, nodes[host_of(rank)],
                                                          OTF2_UNDEFINED_LOCATION_GROUP));
  }
  const OTF2_StringRef master = name("Master thread");
  std::map<std::pair<std::uint32_t, std::string>, OTF2_LocationGroupRef> devices;
  for (const auto& [id, entry] : locations_) {
    const Location& stream = entry.first;
    if (stream.device.empty()) continue;
    if (const auto [group, is_new] = devices.try_emplace({stream.rank, stream.device}, ranks + devices.size());
        is_new) {
      check_written(OTF2_GlobalDefWriter_WriteLocationGroup(writer, group->second, name(stream.device),
                                                            OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
                                                            nodes[host_of(stream.rank)], stream.rank));
    }
  }
  for (const auto& [id, entry] : locations_) {
    const auto& [rank, thread, host, type, own_name, device] = entry.first;
    const OTF2_StringRef title =
        thread == 0 ? master : name(own_name.empty() ? "Thread " + std::to_string(thread) : own_name);
    const std::uint64_t count = events.contains(id) ? events.at(id) : 0;
    check_written(OTF2_GlobalDefWriter_WriteLocation(writer, id, title, type, count,
                                                     device.empty() ? rank : devices[{rank, device}]));
  }
}

ArchiveWriter::ArchiveWriter(const std::filesystem::path& directory, const GlobalDefinitions& definitions,
                             const std::string& creator, std::uint64_t event_chunk, std::uint64_t definition_chunk)
    : definitions_(definitions), archive_(nullptr, abandon) {
  if (exists(directory / "traces")) throw Error(directory.string() + " already holds a trace");
  take_error();  // of earlier reading
  has_failed_to_write = false;
  const std::uint64_t largest_group = std::max<std::uint64_t>(definitions.ranks, definitions.location_count());
  definition_chunk = std::clamp<std::uint64_t>(10 * largest_group, definition_chunk, OTF2_CHUNK_SIZE_MAX);
  archive_.reset(opened(OTF2_Archive_Open(directory.c_str(), "traces", OTF2_FILEMODE_WRITE, event_chunk,
                                          definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)));
  check_written(OTF2_Archive_SetFlushCallbacks(archive_.get(), &silent_flush, nullptr));
  check_written(OTF2_Archive_SetMemoryCallbacks(archive_.get(), &one_chunk, nullptr));
  check_written(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
  check_written(OTF2_Pthread_Archive_SetLockingCallbacks(archive_.get(), nullptr));
  check_written(OTF2_Archive_SetCreator(archive_.get(), creator.c_str()));
  check_written(OTF2_Archive_OpenEvtFiles(archive_.get()));
  check_written(OTF2_Archive_OpenDefFiles(archive_.get()));
}

EventWriter ArchiveWriter::open(OTF2_LocationRef location) {
  EventWriter events;
  events.location_ = location;
  events.writer_ = opened(OTF2_Archive_GetEvtWriter(archive_.get(), location));
  return events;
}

void ArchiveWriter::close(const EventWriter& events) {
  const std::lock_guard lock(mutex_);
  check_written(OTF2_EvtWriter_GetNumberOfEvents(events.writer_, &event_counts_[events.location_]));
  check_written(OTF2_Archive_CloseEvtWriter(archive_.get(), events.writer_));
  last_time_ = std::max(last_time_, events.last_time_);

  OTF2_DefWriter* writer = opened(OTF2_Archive_GetDefWriter(archive_.get(), events.location_));
  write_mapping(writer, OTF2_MAPPING_REGION, events.regions_);
  write_mapping(writer, OTF2_MAPPING_COMM, events.communicators_);
  for (const auto& [time, clock] : events.clock_offsets) {
    check_written(OTF2_DefWriter_WriteClockOffset(writer, time, clock.offset, clock.error));
  }
  check_written(OTF2_Archive_CloseDefWriter(archive_.get(), writer));
}

void ArchiveWriter::set_property(const std::string& name, const std::string& value) {
  check_written(OTF2_Archive_SetProperty(archive_.get(), name.c_str(), value.c_str(), false));
}

std::uint64_t ArchiveWriter::finish(std::optional<OTF2_TimeStamp> end) {
  check_written(OTF2_Archive_CloseEvtFiles(archive_.get()));
  check_written(OTF2_Archive_CloseDefFiles(archive_.get()));
  definitions_.write(opened(OTF2_Archive_GetGlobalDefWriter(archive_.get())), event_counts_, end.value_or(last_time_));
  check_written(OTF2_Archive_Close(archive_.release()));
  std::uint64_t events = 0;
  for (const auto& [location, count] : event_counts_) events += count;
  return events;
}

}  // namespace scout::otf2
