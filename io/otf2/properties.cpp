// What an archive says about itself, and what `scout run` adds about the run: docs/traces.md lists the keys.
#include <fnmatch.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <map>
#include <sstream>

#include "io/otf2/archive.hpp"
#include "io/otf2/library.hpp"
#include "io/otf2/raw_definitions.hpp"
#include "io/output.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

using Properties = std::map<std::string, std::string>;

/// Has the properties of a trace that Score-P wrote, as lines `KEY=value`.
std::filesystem::path run_file(const std::filesystem::path& anchor) { return anchor.parent_path() / "scout.run"; }

void add_from_anchor(Properties& properties, OTF2_Reader* reader) {
  std::uint32_t count = 0;
  char** names = nullptr;
  otf2::check(OTF2_Reader_GetPropertyNames(reader, &count, &names));
  const otf2::Owned<char*, std::free> owned_names(names);
  for (const char* name : std::span(names, count)) {
    char* value = nullptr;
    otf2::check(OTF2_Reader_GetProperty(reader, name, &value));
    const otf2::Owned<char, std::free> owned_value(value);
    properties[name] = printable(value);
  }
}

void add_from_file(Properties& properties, const std::filesystem::path& file) {
  if (std::error_code missing; !is_regular_file(file, missing)) return;
  std::istringstream lines(read_text_file(file));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t equals = line.find('=');
    if (equals != std::string::npos) properties[line.substr(0, equals)] = printable(line.substr(equals + 1));
  }
}

/// The recorder calls itself "scout" and a version.
bool is_from_recorder(OTF2_Reader* reader) {
  char* creator = nullptr;
  otf2::check(OTF2_Reader_GetCreator(reader, &creator));
  const otf2::Owned<char, std::free> owned(creator);
  return creator != nullptr && fnmatch("scout [0-9]*", creator, 0) == 0;
}

/// Of the size and the time of a file. `id` tells it from the others.
std::uint64_t stamp_of(const std::filesystem::path& file, std::uint64_t id) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) status.st_size = -1;
  const std::array<std::int64_t, 4> facts{static_cast<std::int64_t>(id), status.st_size, status.st_mtim.tv_sec,
                                          status.st_mtim.tv_nsec};
  return crc32(0, reinterpret_cast<const Bytef*>(facts.data()), sizeof facts);
}

}  // namespace

void otf2::read_properties(const std::filesystem::path& anchor, Definitions& definitions) {
  const Reader reader = open_reader(anchor);
  check(OTF2_Reader_GetTraceId(reader.get(), &definitions.trace_id));
  Properties properties;
  add_from_anchor(properties, reader.get());
  add_from_file(properties, run_file(anchor));

  DefectLog& defects = definitions.defects;
  definitions.program = properties["SCOUT::PROGRAM"];
  definitions.provenance = {
      .command = properties["SCOUT::COMMAND"], .date = properties["SCOUT::DATE"], .mpi = properties["SCOUT::MPI"]};
  definitions.is_from_recorder = is_from_recorder(reader.get());
  if (properties.contains("SCOUT::INCOMPLETE"))
    defects.note(DefectKind::incomplete_run, properties["SCOUT::INCOMPLETE"]);
  if (const std::string& status = properties["SCOUT::EXIT_STATUS"]; !status.empty() && status != "0") {
    defects.note(DefectKind::failed_run, "exit status " + status);
  }
  if (const std::string& calls = properties["SCOUT::UNKNOWN_CALLS"]; !calls.empty()) {
    defects.note(DefectKind::unknown_call, boost::replace_all_copy(calls, ",", ", "));
    defects[DefectKind::unknown_call].count += static_cast<std::uint64_t>(std::ranges::count(calls, ','));
  }
}

std::uint64_t fingerprint(const std::filesystem::path& anchor, const Definitions& definitions, std::size_t part,
                          std::size_t parts) {
  std::uint64_t sum = 0;
  if (part == 0) {
    sum = definitions.trace_id + stamp_of(anchor, 0) + stamp_of(run_file(anchor), 0) +
          stamp_of(std::filesystem::path(anchor).replace_extension(".def"), 0);
  }
  for (std::size_t location = part; location < definitions.streams.size(); location += parts) {
    std::filesystem::path file = event_file(anchor, definitions.streams[location]);
    sum += stamp_of(file, location);
    sum += stamp_of(file.replace_extension(".def"), location);
  }
  return sum;
}

}  // namespace scout
