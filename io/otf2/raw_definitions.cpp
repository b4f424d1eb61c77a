#include "io/otf2/raw_definitions.hpp"

#include <fmt/core.h>

#include "io/otf2/library.hpp"
#include "io/output.hpp"
#include "model/limits.hpp"
#include "scout/text.hpp"

namespace scout::otf2 {
namespace {

using Raw = RawDefinitions;
using Ref = Raw::Ref;

/// Registers a lambda that takes the definitions and the fields of a record.
template <class Handler>
void set(OTF2_GlobalDefReaderCallbacks* callbacks, auto setter, Handler) {
  setter(callbacks,
         [](void* raw, auto... fields) { return Guard::run([&] { Handler()(*static_cast<Raw*>(raw), fields...); }); });
}

template <class Table>
void define(Raw& raw, Table& table, const char* what, typename Table::key_type id, typename Table::mapped_type value) {
  const std::size_t known = table.size();
  table.try_emplace(table.end(), id, std::move(value));
  if (table.size() == known) raw.defects.note(DefectKind::duplicate_definition, fmt::format("{} {}", what, id));
}

void register_callbacks(OTF2_GlobalDefReaderCallbacks* c) {
  set(c, OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback,
      [](Raw& raw, Ref id, auto... fields) { define(raw, raw.nodes, "system tree node", id, {fields...}); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback,
      [](Raw& raw, Ref id, auto... fields) { define(raw, raw.location_groups, "location group", id, {fields...}); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetLocationCallback, [](Raw& raw, std::uint64_t id, auto... fields) {
    define(raw, raw.locations, "location", id, {fields...});
    limits::locations.check(raw.locations.size());
  });
  set(c, OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback,
      [](Raw& raw, std::uint64_t location, Ref name, OTF2_Type type, OTF2_AttributeValue value) {
        if (type == OTF2_TYPE_STRING) raw.location_properties.emplace(location, std::pair(name, value.stringRef));
      });
  set(c, OTF2_GlobalDefReaderCallbacks_SetCartDimensionCallback,
      [](Raw& raw, Ref id, auto... fields) { define(raw, raw.dimensions, "dimension", id, {fields...}); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetCartTopologyCallback,
      [](Raw& raw, Ref id, Ref name, Ref comm, std::uint8_t count, const Ref* dimensions) {
        define(raw, raw.topologies, "topology", id, {name, comm, {dimensions, dimensions + count}});
      });
  set(c, OTF2_GlobalDefReaderCallbacks_SetCartCoordinateCallback,
      [](Raw& raw, Ref topology, std::uint32_t rank, std::uint8_t count, const std::uint32_t* position) {
        raw.coordinates.push_back({topology, rank, {position, position + count}});
      });

  set(c, OTF2_GlobalDefReaderCallbacks_SetStringCallback,
      [](Raw& raw, Ref id, const char* text) { define(raw, raw.strings, "string", id, printable(text)); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetRegionCallback,
      [](Raw& raw, Ref id, auto... fields) { define(raw, raw.regions, "region", id, {fields...}); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetCallpathCallback,
      [](Raw& raw, Ref id, auto... fields) { define(raw, raw.call_paths, "call path", id, {fields...}); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback, [](Raw& raw, Ref id, Ref region, Ref, Ref parent) {
    define(raw, raw.contexts, "calling context", id, {parent, region});
  });

  set(c, OTF2_GlobalDefReaderCallbacks_SetGroupCallback,
      [](Raw& raw, Ref id, Ref, auto type, auto paradigm, auto flags, auto count, const std::uint64_t* members) {
        define(raw, raw.groups, "group", id, {type, paradigm, flags, {members, members + count}});
      });
  set(c, OTF2_GlobalDefReaderCallbacks_SetCommCallback, [](Raw& raw, Ref id, Ref, Ref group, auto...) {
    define(raw, raw.comms, "communicator", id, {group, {}});
  });
  set(c, OTF2_GlobalDefReaderCallbacks_SetInterCommCallback, [](Raw& raw, Ref id, Ref, Ref group, Ref other, auto...) {
    define(raw, raw.comms, "communicator", id, {group, other});
  });
  set(c, OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback,
      [](Raw& raw, Ref id, Ref, Ref, auto, auto, Ref comm, Ref) { define(raw, raw.files, "file handle", id, comm); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetAttributeCallback,
      [](Raw& raw, Ref id, Ref name, auto...) { raw.attributes.emplace(id, name); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetParameterCallback,
      [](Raw& raw, Ref id, Ref name, auto) { raw.parameters.emplace(id, name); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback,
      [](Raw& raw, Ref id, Ref, Ref comm, auto) { define(raw, raw.windows, "window", id, comm); });

  set(c, OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback,
      [](Raw& raw, auto resolution, auto offset, auto length, auto...) {
        if (raw.resolution != 0) return;
        raw.resolution = resolution;
        raw.global_offset = offset;
        raw.length = length;
      });
  set(c, OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback,
      [](Raw& raw, Ref id, auto... fields) { define(raw, raw.metric_members, "metric member", id, {fields...}); });
  set(c, OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback,
      [](Raw& raw, Ref id, std::uint8_t count, const Ref* members, auto occurrence, auto) {
        define(raw, raw.metric_classes, "metric class", id, {{members, members + count}, occurrence});
      });
}

/// A library without SIONlib refuses such an anchor as if it were damaged, so the byte that names the substrate is read
/// here.
void refuse_containers(const std::filesystem::path& anchor) {
  constexpr std::size_t substrate = 28;
  std::string head(substrate + 1, '\0');
  const bool is_whole = File(anchor, File::Mode::read).read_at(0, head) == head.size();
  if (is_whole && head.substr(2, 4) == "OTF2" && head[substrate] == OTF2_SUBSTRATE_SION) {
    throw Error(
        fmt::format("{} keeps its events in SIONlib containers, which scout cannot read: record again with "
                    "SCOREP_TRACING_USE_SION=false",
                    anchor.string()));
  }
}

Reader open_anchor(const std::filesystem::path& anchor, Raw& raw) {
  try {
    if (Framing::of(anchor, OTF2_CHUNK_SIZE_MAX).size == 0) throw Damage("it is empty");
    Reader reader = open_reader(anchor);
    check(OTF2_Reader_GetChunkSize(reader.get(), &raw.event_chunk_size, &raw.definition_chunk_size));
    for (const std::uint64_t size : {raw.event_chunk_size, raw.definition_chunk_size}) {
      if (size < OTF2_CHUNK_SIZE_MIN || size > OTF2_CHUNK_SIZE_MAX) throw Damage("its chunk sizes are impossible");
    }
    return reader;
  } catch (const Damage& damage) {
    throw Error(fmt::format("{} is damaged, or is no OTF2 anchor file: {}", anchor.string(), damage.what()));
  }
}

void read_records(OTF2_Reader* reader, const std::filesystem::path& file, Raw& raw) {
  const Framing framing = Framing::of(file, raw.definition_chunk_size);
  if (!framing.has_end_marker) throw Damage("it is cut short, as by a full disk, a time limit or an incomplete copy");

  const Owned<OTF2_GlobalDefReaderCallbacks, OTF2_GlobalDefReaderCallbacks_Delete> callbacks(
      checked(OTF2_GlobalDefReaderCallbacks_New()));
  register_callbacks(callbacks.get());
  set(callbacks.get(), OTF2_GlobalDefReaderCallbacks_SetUnknownCallback,
      [](Raw& all) { all.defects.note(DefectKind::unknown_record, "a global definition"); });
  OTF2_GlobalDefReader* definitions = checked(OTF2_Reader_GetGlobalDefReader(reader));
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks.get(), &raw));
  std::uint64_t count = 0;
  check(OTF2_Reader_ReadGlobalDefinitions(reader, definitions, framing.size, &count));
  if (count == framing.size) throw Damage("it has more records than bytes");
  if (raw.resolution == 0) throw Damage("it states no timer resolution");
}

}  // namespace

RawDefinitions RawDefinitions::read(const std::filesystem::path& anchor) {
  RawDefinitions raw;
  refuse_containers(anchor);
  const Reader reader = open_anchor(anchor, raw);
  const auto file = std::filesystem::path(anchor).replace_extension(".def");
  if (std::error_code unknown; !std::filesystem::exists(file, unknown)) {
    throw Error(
        fmt::format("{} is missing: the measurement did not finish, or the anchor was copied or renamed without it",
                    file.string()));
  }
  try {
    read_records(reader.get(), file, raw);
  } catch (const Damage& damage) {
    throw Error(fmt::format("{} is damaged: {}", file.string(), damage.what()));
  }
  return raw;
}

const std::string& RawDefinitions::text(Ref id) {
  static const std::string none;
  const auto found = strings.find(id);
  if (found == strings.end()) return none;
  limits::name_length.check(found->second.size());
  limits::name_bytes.check(name_bytes += found->second.size());
  return found->second;
}

}  // namespace scout::otf2
