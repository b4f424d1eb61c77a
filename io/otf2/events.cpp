#include "io/otf2/events.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "io/otf2/archive.hpp"
#include "io/output.hpp"

namespace scout::otf2 {
namespace {

namespace fs = std::filesystem;

bool is_missing(const fs::path& file) { return access(file.c_str(), F_OK) != 0 && errno == ENOENT; }

Framing framing_of(const fs::path& file, std::uint64_t chunk_size) {
  try {
    return Framing::of(file, chunk_size);
  } catch (const Error&) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) throw;  // no fault of the file
    throw Damage("it cannot be read: " + std::generic_category().message(errno));
  }
}

/// Puts the name of a file, as it reads within the experiment, before what is wrong with it.
void naming(const fs::path& file, auto read) {
  try {
    read();
  } catch (const Damage& damage) {
    throw Damage(fmt::format("{}: {}", (file.parent_path().filename() / file.filename()).string(), damage.what()));
  }
}

LocalDefinitions::IdMap* map_for(LocalDefinitions& local, OTF2_MappingType type) {
  switch (type) {
    case OTF2_MAPPING_STRING: return &local.strings;
    case OTF2_MAPPING_REGION: return &local.regions;
    case OTF2_MAPPING_CALLING_CONTEXT: return &local.contexts;
    case OTF2_MAPPING_COMM: return &local.comms;
    case OTF2_MAPPING_GROUP: return &local.groups;
    case OTF2_MAPPING_RMA_WIN: return &local.windows;
    case OTF2_MAPPING_IO_HANDLE: return &local.files;
    case OTF2_MAPPING_METRIC: return &local.metrics;
    case OTF2_MAPPING_ATTRIBUTE: return &local.attributes;
    default: return nullptr;
  }
}

template <class Map>
void add_changes(const OTF2_IdMap* table, Map& changes) {
  const auto add = [](std::uint64_t from, std::uint64_t to, void* map) {
    if (from != to) Guard::run([&] { static_cast<Map*>(map)->emplace(from, to); });
  };
  OTF2_IdMap_Traverse(table, add, &changes);
}

OTF2_CallbackCode on_mapping_table(void* data, OTF2_MappingType type, const OTF2_IdMap* table) {
  auto& local = *static_cast<LocalDefinitions*>(data);
  if (auto* map = map_for(local, type)) add_changes(table, map->changes);
  if (type == OTF2_MAPPING_LOCATION) add_changes(table, local.locations);
  return Guard::caught() ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode on_clock_offset(void* local, OTF2_TimeStamp time, std::int64_t offset, double) {
  return Guard::run([&] { static_cast<LocalDefinitions*>(local)->clock_offsets.push_back({time, offset}); });
}

Reader open_streams(const fs::path& anchor, std::span<const std::uint64_t> ids) {
  Reader reader = open_reader(anchor);
  for (const std::uint64_t id : ids) OTF2_Reader_SelectLocation(reader.get(), id);
  check(OTF2_Reader_OpenDefFiles(reader.get()));
  check(OTF2_Reader_OpenEvtFiles(reader.get()));
  return reader;
}

/// Reads at most `limit` events, and adds their number to `count`.
void read_stream(OTF2_Reader* reader, const Stream& stream, const EventSink& sink, std::uint64_t limit,
                 std::uint64_t& count) {
  const auto close = [reader](OTF2_EvtReader* events) { OTF2_Reader_CloseEvtReader(reader, events); };
  const std::unique_ptr<OTF2_EvtReader, decltype(close)> events(
      checked(OTF2_Reader_GetEvtReader(reader, stream.otf2_id)), close);
  check(OTF2_EvtReader_ApplyMappingTables(events.get(), false));
  check(OTF2_EvtReader_ApplyClockOffsets(events.get(), false));
  check(OTF2_Reader_RegisterEvtCallbacks(reader, events.get(), sink.callbacks, sink.data));

  constexpr std::uint64_t batch = 1 << 18;
  for (std::uint64_t done = 0, read = batch; done < limit && read == batch;) {
    read = 0;
    const OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(reader, events.get(), std::min(batch, limit - done), &read);
    done += read;
    count += read;
    check(code);
    if (sink.on_progress) sink.on_progress(static_cast<double>(done) / static_cast<double>(limit));
  }
}

struct TemporaryDirectory {
  TemporaryDirectory() {
    std::string name = fs::temp_directory_path() / "scout-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw_system_error("cannot create " + name);
    path = name;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

EventReader::EventReader(fs::path anchor, const Definitions& definitions, std::span<const LocationId> locations)
    : anchor_(std::move(anchor)), definitions_(definitions) {
  std::vector<std::uint64_t> ids;
  for (const LocationId location : locations) ids.push_back(definitions.streams[location].otf2_id);
  naming(anchor_, [&] { reader_ = open_streams(anchor_, ids); });
}

LocalDefinitions EventReader::read_local_definitions(LocationId location) {
  static const Owned<OTF2_DefReaderCallbacks, OTF2_DefReaderCallbacks_Delete> callbacks([] {
    OTF2_DefReaderCallbacks* made = checked(OTF2_DefReaderCallbacks_New());
    OTF2_DefReaderCallbacks_SetMappingTableCallback(made, on_mapping_table);
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(made, on_clock_offset);
    OTF2_DefReaderCallbacks_SetUnknownCallback(made, [](void* local) {
      return Guard::run([&] { ++static_cast<LocalDefinitions*>(local)->unknown_records; });
    });
    return made;
  }());

  const Stream& stream = definitions_.streams[location];
  const fs::path file = event_file(anchor_, stream).replace_extension(".def");
  LocalDefinitions local;
  if (is_missing(file)) return local;
  naming(file, [&] {
    constexpr std::uint64_t size_without_records = 20;
    const Framing framing = framing_of(file, definitions_.definition_chunk_size);
    if (!framing.has_end_marker) throw Damage("it is cut short, and the events mean nothing without it");
    if (framing.size == size_without_records) return;
    OTF2_Reader* reader = reader_.get();
    const auto close = [reader](OTF2_DefReader* records) { OTF2_Reader_CloseDefReader(reader, records); };
    const std::unique_ptr<OTF2_DefReader, decltype(close)> records(
        checked(OTF2_Reader_GetDefReader(reader, stream.otf2_id)), close);
    check(OTF2_Reader_RegisterDefCallbacks(reader, records.get(), callbacks.get(), &local));
    std::uint64_t count = 0;
    check(OTF2_Reader_ReadLocalDefinitions(reader, records.get(), framing.size, &count));
    if (count == framing.size) throw Damage("it has more records than bytes");
  });
  return local;
}

void EventReader::read_events(LocationId location, const EventSink& sink) {
  const Stream& stream = definitions_.streams[location];
  const fs::path file = event_file(anchor_, stream);
  naming(file, [&] {
    if (!is_missing(file)) return read_file(stream, file, sink);
    if (stream.declares_events) throw Damage("it is missing");
  });
}

void EventReader::read_file(const Stream& stream, const fs::path& file, const EventSink& sink) {
  const Framing framing = framing_of(file, definitions_.event_chunk_size);
  if (framing.size == 0) throw Damage("it is empty");
  if (!framing.has_end_marker) {
    const std::uint64_t whole = std::min(framing.events_before_last, framing.size);
    if (whole > 0) read_stream(reader_.get(), stream, sink, whole, events_);
    if (framing.events) read_cut_chunk(stream, file, framing, sink);
    throw Damage("it is cut short");
  }
  // One more than is announced, to see that the file ends there.
  const std::uint64_t before = events_;
  read_stream(reader_.get(), stream, sink, std::min(*framing.events, framing.size) + 1, events_);
  if (events_ - before != *framing.events) throw Damage("it holds more or fewer records than its headers announce");
}

// The library gets a copy of the last chunk that is filled up with end markers. They also complete a record that was
// cut in two, so the last record is left out unless the chunk is whole.
void EventReader::read_cut_chunk(const Stream& stream, const fs::path& file, const Framing& framing,
                                 const EventSink& sink) {
  const std::uint64_t chunk_size = definitions_.event_chunk_size;
  std::string chunk(chunk_size, '\x02');
  const bool is_whole = File(file, File::Mode::read).read_at(framing.last_chunk, chunk) == chunk_size;
  const TemporaryDirectory directory;
  const fs::path anchor = directory.path / "cut.otf2";
  fs::copy_file(anchor_, anchor);
  fs::create_directory(directory.path / "cut");
  File(event_file(anchor, stream), File::Mode::create).write_at(0, chunk);

  const Reader reader = open_streams(anchor, {&stream.otf2_id, 1});
  std::uint64_t count = std::min(framing.events.value_or(0) - framing.events_before_last, chunk_size);
  if (!is_whole) {
    const Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> none(checked(OTF2_EvtReaderCallbacks_New()));
    const std::uint64_t limit = std::exchange(count, 0);
    try {
      read_stream(reader.get(), stream, {none.get(), nullptr, {}}, limit, count);
    } catch (const Damage&) {  // the cut record made no sense; those before it do
    }
    count -= std::min<std::uint64_t>(count, 1);
  }
  if (count > 0) read_stream(reader.get(), stream, {sink.callbacks, sink.data, {}}, count, events_);
}

}  // namespace scout::otf2
