#include "definitions.hpp"

#include <algorithm>
#include <numeric>

namespace scout::recorder {

JobDefinitions::JobDefinitions(std::uint32_t rank_count)
    : GlobalDefinitions("Linux", rank_count), communicator_references_{{world_identity, 0}, {self_identity, 1}} {
  for (const char* name : otf2::amount_names) {
    define(OTF2_GlobalDefWriter_WriteParameter, parameters_.emplace(name, parameters_.size()).first->second,
           string(name), OTF2_PARAMETER_TYPE_UINT64);
  }
  std::vector<std::uint32_t> world(ranks);
  std::iota(world.begin(), world.end(), 0);
  const OTF2_GroupRef self = add_group({}, OTF2_PARADIGM_MPI, OTF2_GROUP_TYPE_COMM_SELF);
  communicators_ = {{.group = group(world), .name = "MPI_COMM_WORLD"}, {.group = self, .name = "MPI_COMM_SELF"}};
}

std::uint64_t JobDefinitions::location(OTF2_LocationRef id, const Location& location, const std::string& cpus) {
  const std::lock_guard lock(mutex_);
  if (!cpus.empty()) {
    define(OTF2_GlobalDefWriter_WriteLocationProperty, id, string(otf2::cpus_property), OTF2_TYPE_STRING,
           OTF2_AttributeValue{.stringRef = string(cpus)});
  }
  return add_location(id, location);
}

OTF2_CommRef JobDefinitions::team(std::vector<std::uint64_t> members) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_teams_, true)) all_locations(OTF2_PARADIGM_OPENMP);
  communicators_.push_back({.group = add_group(std::move(members), OTF2_PARADIGM_OPENMP)});
  return static_cast<OTF2_CommRef>(communicators_.size() - 1);
}

OTF2_StringRef JobDefinitions::text(const std::string& text) {
  const std::lock_guard lock(mutex_);
  return string(text);
}

OTF2_RegionRef JobDefinitions::region(const Region& region) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = regions_.try_emplace(region);
  if (is_new) known->second = add_region(region);
  return known->second;
}

OTF2_CommRef JobDefinitions::communicator_of_window(Identity identity) {
  const std::lock_guard lock(mutex_);
  return windows_[window(identity)];
}

OTF2_IoHandleRef JobDefinitions::posix_file(std::string_view pattern) {
  const std::lock_guard lock(mutex_);
  if (const auto known = posix_references_.find(pattern); known != posix_references_.end()) return known->second;
  files_.push_back({.pattern = std::string(pattern)});
  return posix_references_.emplace(pattern, files_.size() - 1).first->second;
}

OTF2_GroupRef JobDefinitions::group(const std::vector<std::uint32_t>& world_ranks) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = groups_.try_emplace(world_ranks);
  if (is_new) known->second = add_group({world_ranks.begin(), world_ranks.end()});
  return known->second;
}

OTF2_CommRef JobDefinitions::communicator(Identity identity) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = communicator_references_.try_emplace(identity, communicators_.size());
  if (is_new) communicators_.emplace_back();
  return known->second;
}

OTF2_RmaWinRef JobDefinitions::window(Identity identity) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = window_references_.try_emplace(identity, windows_.size());
  if (is_new) windows_.push_back(OTF2_UNDEFINED_COMM);
  return known->second;
}

OTF2_AttributeRef JobDefinitions::attribute(const std::string& name, OTF2_Type type) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = attributes_.try_emplace(name, attributes_.size());
  if (is_new) define(OTF2_GlobalDefWriter_WriteAttribute, known->second, string(name), string(""), type);
  return known->second;
}

OTF2_ParameterRef JobDefinitions::parameter(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = parameters_.try_emplace(name, parameters_.size());
  if (is_new) define(OTF2_GlobalDefWriter_WriteParameter, known->second, string(name), OTF2_PARAMETER_TYPE_STRING);
  return known->second;
}

OTF2_IoHandleRef JobDefinitions::file(OTF2_CommRef communicator) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = file_references_.try_emplace(communicator, files_.size());
  if (is_new) files_.push_back({communicator});
  return known->second;
}

void JobDefinitions::define_files() {
  if (files_.empty()) return;
  const std::array paradigms{string("MPI-IO"), string("POSIX")};
  for (const OTF2_IoParadigmRef id : {OTF2_IoParadigmRef{0}, OTF2_IoParadigmRef{1}}) {
    define(OTF2_GlobalDefWriter_WriteIoParadigm, id, paradigms.at(id), paradigms.at(id),
           id == 0 ? OTF2_IO_PARADIGM_CLASS_PARALLEL : OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_NONE, 0,
           nullptr, nullptr, nullptr);
  }
  for (OTF2_IoHandleRef handle = 0; handle < files_.size(); ++handle) {
    const auto& [communicator, pattern] = files_[handle];
    const bool is_opened = communicator != OTF2_UNDEFINED_COMM;
    define(OTF2_GlobalDefWriter_WriteIoHandle, handle, pattern ? string(*pattern) : paradigms[0],
           OTF2_UNDEFINED_IO_FILE, pattern ? 1 : 0,
           is_opened ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED, communicator,
           OTF2_UNDEFINED_IO_HANDLE);
    if (is_opened) continue;
    define(OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState, handle, OTF2_IO_ACCESS_MODE_READ_WRITE,
           OTF2_IO_STATUS_FLAG_NONE);
  }
}

void JobDefinitions::describe(const record::Communicator& definition, const std::vector<std::uint32_t>& members) {
  const std::lock_guard lock(mutex_);
  const OTF2_CommRef reference = communicator(definition.identity);
  const auto remote = members.begin() + std::min(std::ptrdiff_t{definition.size}, std::ssize(members));
  communicators_[reference].group = group({members.begin(), remote});
  if (remote != members.end()) communicators_[reference].remote_group = group({remote, members.end()});
}

void JobDefinitions::describe(const record::Window& definition) {
  const std::lock_guard lock(mutex_);
  const OTF2_RmaWinRef reference = window(definition.identity);
  windows_[reference] = communicator(definition.communicator);
}

void JobDefinitions::complete(Nanoseconds begin) {
  ticks_per_second = 1'000'000'000;
  global_offset = static_cast<std::uint64_t>(begin);
  for (const std::string& name : programs) {
    add_region({name, OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_ROLE_ARTIFICIAL, "", 0, "program"});
  }
  // A communicator has no known members if the log of its first one ended early.
  for (const auto& [local, remote, name] : communicators_) {
    add_communicator(name, OTF2_UNDEFINED_COMM, local != OTF2_UNDEFINED_GROUP ? local : group({}), remote);
  }
  for (const OTF2_CommRef parent : windows_) add_window("", parent);
  define_files();
}

}  // namespace scout::recorder
