#include "generator/archive.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "scout/error.hpp"

namespace scout::generator {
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

OTF2_Archive* create(const std::filesystem::path& directory, std::size_t locations, std::uint64_t chunk_size) {
  if (exists(directory / "traces")) throw Error(directory.string() + " already holds a trace");
  // The group of all locations must fit into a chunk of definitions.
  const auto definition_chunk = std::max<std::uint64_t>(chunk_size, 10 * locations);
  OTF2_Archive* archive = OTF2_Archive_Open(directory.c_str(), "traces", OTF2_FILEMODE_WRITE, chunk_size,
                                            definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  if (archive == nullptr) throw Error("cannot create a trace in " + directory.string());
  return archive;
}

}  // namespace

std::uint32_t Stream::Mapping::local(std::uint32_t global) {
  return locals.try_emplace(global, static_cast<std::uint32_t>(locals.size())).first->second;
}

void Stream::Mapping::write(OTF2_DefWriter* writer, OTF2_MappingType type) const {
  std::vector<std::uint32_t> globals(locals.size());
  for (const auto& [global, local] : locals) globals[local] = global;
  if (globals.empty()) return;
  const std::unique_ptr<OTF2_IdMap, void (*)(OTF2_IdMap*)> map(
      OTF2_IdMap_CreateFromUint32Array(globals.size(), globals.data(), true), OTF2_IdMap_Free);
  if (map) check(OTF2_DefWriter_WriteMappingTable(writer, type, map.get()));  // the identity has no map
}

Archive::Archive(const std::filesystem::path& directory, const Definitions& definitions, std::uint64_t chunk_size)
    : definitions_(definitions),
      archive_(create(directory, definitions.location_count(), chunk_size), OTF2_Archive_Close) {
  check(OTF2_Archive_SetFlushCallbacks(archive_.get(), &silent_flush, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive_.get(), &one_chunk, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
  check(OTF2_Archive_SetCreator(archive_.get(), "scout-generate"));
  check(OTF2_Archive_OpenEvtFiles(archive_.get()));
  check(OTF2_Archive_OpenDefFiles(archive_.get()));
}

Stream Archive::open(OTF2_LocationRef location) {
  Stream stream;
  stream.location_ = location;
  stream.writer_ = OTF2_Archive_GetEvtWriter(archive_.get(), location);
  return stream;
}

void Archive::close(const Stream& stream) {
  check(OTF2_EvtWriter_GetNumberOfEvents(stream.writer_, &event_counts_[stream.location_]));
  check(OTF2_Archive_CloseEvtWriter(archive_.get(), stream.writer_));
  last_time_ = std::max(last_time_, stream.last_time_);

  OTF2_DefWriter* writer = OTF2_Archive_GetDefWriter(archive_.get(), stream.location_);
  stream.regions_.write(writer, OTF2_MAPPING_REGION);
  stream.communicators_.write(writer, OTF2_MAPPING_COMM);
  for (const auto& [time, offset] : stream.clock_offsets)
    check(OTF2_DefWriter_WriteClockOffset(writer, time, offset, 0));
  check(OTF2_Archive_CloseDefWriter(archive_.get(), writer));
}

std::uint64_t Archive::finish() {
  check(OTF2_Archive_CloseEvtFiles(archive_.get()));
  check(OTF2_Archive_CloseDefFiles(archive_.get()));
  definitions_.write(OTF2_Archive_GetGlobalDefWriter(archive_.get()), event_counts_, last_time_);
  check(OTF2_Archive_Close(archive_.release()));
  std::uint64_t events = 0;
  for (const auto& [location, count] : event_counts_) events += count;
  return events;
}

}  // namespace scout::generator
