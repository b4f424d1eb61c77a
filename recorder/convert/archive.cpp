#include "archive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "scout/error.hpp"
#include "scout/version.hpp"

namespace scout::recorder {
namespace {

// The groups that every archive has. Those of ranks follow.
constexpr OTF2_GroupRef locations_group = 0;
constexpr OTF2_GroupRef self_group = 1;
constexpr OTF2_GroupRef first_rank_group = 2;

/// Not every failure to write reaches the caller of the library.
OTF2_ErrorCode first_failure = OTF2_SUCCESS;

OTF2_ErrorCode note_failure(void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
  if (first_failure == OTF2_SUCCESS && code > OTF2_SUCCESS) first_failure = code;
  return code;
}

const OTF2_FlushCallbacks always_flush{
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};

template <class Handle>
Handle* checked(Handle* handle) {
  check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
  return handle;
}

template <class Container>
std::uint32_t count_of(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

}  // namespace

void check(OTF2_ErrorCode code) {
  if (first_failure != OTF2_SUCCESS) code = first_failure;
  if (code != OTF2_SUCCESS) throw Error(fmt::format("cannot write the trace: {}", OTF2_Error_GetDescription(code)));
}

Archive::Archive(const std::filesystem::path& folder, std::uint32_t ranks) {
  OTF2_Error_RegisterCallback(note_failure, nullptr);
  // A chunk of definitions must hold the largest group.
  const auto definition_chunk = std::clamp<std::uint64_t>(10ULL * ranks, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  archive_ = checked(OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                                       definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  check(OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
  check(OTF2_Archive_SetCreator(archive_, fmt::format("scout {}", version()).c_str()));
  check(OTF2_Archive_OpenEvtFiles(archive_));

  std::vector<std::uint32_t> world(ranks);
  std::iota(world.begin(), world.end(), 0);
  define({world_identity, ranks}, world);
  const OTF2_CommRef self = communicator(self_identity);
  communicators_[self].group = self_group;
}

OTF2_EvtWriter* Archive::begin_location(const Location& location) {
  locations_.push_back(location);
  return checked(OTF2_Archive_GetEvtWriter(archive_, locations_.size() - 1));
}

void Archive::end_location(OTF2_EvtWriter* writer) {
  check(OTF2_EvtWriter_GetNumberOfEvents(writer, &locations_.back().events));
  check(OTF2_Archive_CloseEvtWriter(archive_, writer));
}

OTF2_RegionRef Archive::region(RegionId region) {
  if (region >= region_references_.size()) region_references_.resize(region + 1, OTF2_UNDEFINED_REGION);
  if (region_references_[region] == OTF2_UNDEFINED_REGION) {
    region_references_[region] = count_of(regions_);
    regions_.push_back(region);
  }
  return region_references_[region];
}

OTF2_GroupRef Archive::group(const std::vector<std::uint32_t>& world_ranks) {
  return group_references_.try_emplace(world_ranks, first_rank_group + count_of(group_references_)).first->second;
}

OTF2_CommRef Archive::communicator(Identity identity) {
  const auto [known, is_new] = communicator_references_.try_emplace(identity, count_of(communicators_));
  if (is_new) communicators_.emplace_back();
  return known->second;
}

OTF2_RmaWinRef Archive::window(Identity identity) {
  const auto [known, is_new] = window_references_.try_emplace(identity, count_of(windows_));
  if (is_new) windows_.push_back(OTF2_UNDEFINED_COMM);
  return known->second;
}

void Archive::define(const record::Communicator& definition, const std::vector<std::uint32_t>& members) {
  const OTF2_CommRef reference = communicator(definition.identity);
  const auto remote = members.begin() + std::min(std::uint32_t{definition.size}, count_of(members));
  communicators_[reference].group = group({members.begin(), remote});
  if (remote != members.end()) communicators_[reference].remote_group = group({remote, members.end()});
}

void Archive::define(const record::Window& definition) {
  const OTF2_RmaWinRef reference = window(definition.identity);
  windows_[reference] = communicator(definition.communicator);
}

void Archive::set_property(const std::string& name, const std::string& value) {
  check(OTF2_Archive_SetProperty(archive_, name.c_str(), value.c_str(), false));
}

OTF2_StringRef Archive::string(const std::string& text) {
  const auto [known, is_new] = strings_.try_emplace(text, count_of(strings_));
  if (is_new) check(OTF2_GlobalDefWriter_WriteString(definitions_, known->second, text.c_str()));
  return known->second;
}

void Archive::close(const CallPaths& paths, Nanoseconds begin, Nanoseconds end) {
  check(OTF2_Archive_CloseEvtFiles(archive_));
  write_clock_offsets();
  definitions_ = checked(OTF2_Archive_GetGlobalDefWriter(archive_));
  check(OTF2_GlobalDefWriter_WriteClockProperties(definitions_, 1'000'000'000, static_cast<std::uint64_t>(begin),
                                                  static_cast<std::uint64_t>(end - begin), OTF2_UNDEFINED_TIMESTAMP));
  write_system();
  write_regions(paths);
  write_communicators();
  check(OTF2_Archive_Close(archive_));
}

void Archive::write_clock_offsets() {
  check(OTF2_Archive_OpenDefFiles(archive_));
  for (OTF2_LocationRef location = 0; location < locations_.size(); ++location) {
    OTF2_DefWriter* writer = checked(OTF2_Archive_GetDefWriter(archive_, location));
    for (const auto& [time, offset, error] : locations_[location].offsets) {
      check(OTF2_DefWriter_WriteClockOffset(writer, static_cast<OTF2_TimeStamp>(time), offset,
                                            static_cast<double>(error)));
    }
    check(OTF2_Archive_CloseDefWriter(archive_, writer));
  }
  check(OTF2_Archive_CloseDefFiles(archive_));
}

void Archive::write_system() {
  constexpr OTF2_SystemTreeNodeRef machine = 0;
  check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, machine, string("Linux"), string("machine"),
                                                 OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  std::map<std::string, OTF2_SystemTreeNodeRef> nodes;
  std::vector<OTF2_LocationRef> masters;
  for (OTF2_LocationRef reference = 0; reference < locations_.size(); ++reference) {
    const auto& [rank, thread, host, offsets, events] = locations_[reference];
    const auto [node, is_new] = nodes.try_emplace(host, count_of(nodes) + 1);
    if (is_new)
      check(
          OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, node->second, string(host), string("node"), machine));
    if (thread == 0) {
      masters.push_back(reference);
      check(OTF2_GlobalDefWriter_WriteLocationGroup(definitions_, rank, string(fmt::format("MPI Rank {}", rank)),
                                                    OTF2_LOCATION_GROUP_TYPE_PROCESS, node->second,
                                                    OTF2_UNDEFINED_LOCATION_GROUP));
    }
    const OTF2_StringRef name = string(thread == 0 ? "Master thread" : fmt::format("Thread {}", thread));
    check(
        OTF2_GlobalDefWriter_WriteLocation(definitions_, reference, name, OTF2_LOCATION_TYPE_CPU_THREAD, events, rank));
  }
  check(OTF2_GlobalDefWriter_WriteGroup(definitions_, locations_group, string(""), OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count_of(masters), masters.data()));
}

void Archive::write_regions(const CallPaths& paths) {
  for (OTF2_RegionRef reference = 0; reference < regions_.size(); ++reference) {
    const auto& [name, file, line, paradigm, role] = paths.region(regions_[reference]);
    check(OTF2_GlobalDefWriter_WriteRegion(definitions_, reference, string(name), string(name), string(""), role,
                                           paradigm, OTF2_REGION_FLAG_NONE, string(file), line, 0));
  }
  for (OTF2_RegionRef reference = count_of(regions_); const std::string& name : programs_) {
    check(OTF2_GlobalDefWriter_WriteRegion(definitions_, reference++, string(name), string(name), string("program"),
                                           OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM,
                                           OTF2_REGION_FLAG_NONE, string(""), 0, 0));
  }
}

void Archive::write_communicators() {
  // A communicator has no known members if the log of its first one ended early.
  for (Communicator& communicator : communicators_) {
    if (communicator.group == OTF2_UNDEFINED_GROUP) communicator.group = group({});
  }
  check(OTF2_GlobalDefWriter_WriteGroup(definitions_, self_group, string(""), OTF2_GROUP_TYPE_COMM_SELF,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, 0, nullptr));
  std::map<OTF2_GroupRef, std::vector<std::uint64_t>> groups;
  for (const auto& [ranks, reference] : group_references_) groups[reference].assign(ranks.begin(), ranks.end());
  for (const auto& [reference, ranks] : groups) {
    check(OTF2_GlobalDefWriter_WriteGroup(definitions_, reference, string(""), OTF2_GROUP_TYPE_COMM_GROUP,
                                          OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count_of(ranks), ranks.data()));
  }
  for (OTF2_CommRef reference = 0; reference < communicators_.size(); ++reference) {
    const auto [local, remote] = communicators_[reference];
    const OTF2_StringRef name = string(reference == 0 ? "MPI_COMM_WORLD" : reference == 1 ? "MPI_COMM_SELF" : "");
    check(remote == OTF2_UNDEFINED_GROUP
              ? OTF2_GlobalDefWriter_WriteComm(definitions_, reference, name, local, OTF2_UNDEFINED_COMM,
                                               OTF2_COMM_FLAG_NONE)
              : OTF2_GlobalDefWriter_WriteInterComm(definitions_, reference, name, local, remote, OTF2_UNDEFINED_COMM,
                                                    OTF2_COMM_FLAG_NONE));
  }
  for (OTF2_RmaWinRef reference = 0; reference < windows_.size(); ++reference) {
    check(OTF2_GlobalDefWriter_WriteRmaWin(definitions_, reference, string(""), windows_[reference],
                                           OTF2_RMA_WIN_FLAG_NONE));
  }
}

}  // namespace scout::recorder
