#include "generator/definitions.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "scout/error.hpp"

namespace scout::generator {
namespace {

constexpr std::array<Collective, 17> known_collectives{{
    {"MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, OTF2_REGION_ROLE_BARRIER},
    {"MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"MPI_Scatter", OTF2_COLLECTIVE_OP_SCATTER, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"MPI_Scatterv", OTF2_COLLECTIVE_OP_SCATTERV, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"MPI_Gather", OTF2_COLLECTIVE_OP_GATHER, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"MPI_Gatherv", OTF2_COLLECTIVE_OP_GATHERV, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"MPI_Allgather", OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"MPI_Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"MPI_Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"MPI_Neighbor_alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"MPI_Scan", OTF2_COLLECTIVE_OP_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
    {"MPI_Exscan", OTF2_COLLECTIVE_OP_EXSCAN, OTF2_REGION_ROLE_COLL_OTHER},
    {"MPI_Comm_dup", OTF2_COLLECTIVE_OP_CREATE_HANDLE, OTF2_REGION_ROLE_COLL_OTHER},
    {"MPI_Comm_split", OTF2_COLLECTIVE_OP_CREATE_HANDLE, OTF2_REGION_ROLE_COLL_OTHER},
    {"MPI_Comm_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE, OTF2_REGION_ROLE_COLL_OTHER},
}};

OTF2_RegionRole mpi_role(const std::string& name) {
  if (const Collective* collective = find_collective(name)) return collective->role;
  for (const char* part : {"Send", "send", "Recv", "recv", "Probe", "probe"}) {
    if (name.find(part) != std::string::npos) return OTF2_REGION_ROLE_POINT2POINT;
  }
  if (name == "MPI_Put" || name == "MPI_Get") return OTF2_REGION_ROLE_RMA;
  return name == "MPI_Accumulate" ? OTF2_REGION_ROLE_ATOMIC : OTF2_REGION_ROLE_FUNCTION;
}

OTF2_RegionRole openmp_role(const std::string& name) {
  if (name.starts_with("!$omp parallel")) return OTF2_REGION_ROLE_PARALLEL;
  if (name.starts_with("!$omp barrier")) return OTF2_REGION_ROLE_BARRIER;
  if (name.starts_with("!$omp implicit barrier")) return OTF2_REGION_ROLE_IMPLICIT_BARRIER;
  if (name.starts_with("!$omp critical")) return OTF2_REGION_ROLE_CRITICAL;
  if (name.starts_with("!$omp taskwait")) return OTF2_REGION_ROLE_TASK_WAIT;
  if (name.starts_with("!$omp task")) return OTF2_REGION_ROLE_TASK;
  return name.starts_with("!$omp for") ? OTF2_REGION_ROLE_LOOP : OTF2_REGION_ROLE_WRAPPER;
}

RegionDefinition suggested_by(const std::string& name) {
  if (name.starts_with("MPI_")) return {name, OTF2_PARADIGM_MPI, mpi_role(name), "MPI"};
  if (name.starts_with("!$omp")) return {name, OTF2_PARADIGM_OPENMP, openmp_role(name)};
  if (name.starts_with("omp_")) return {name, OTF2_PARADIGM_OPENMP, openmp_role(name), "OMP"};
  if (name.starts_with("pthread_")) return {name, OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_WRAPPER, "PTHREAD"};
  return {name};
}

}  // namespace

void check(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS) throw Error(std::string("cannot write the trace: ") + OTF2_Error_GetDescription(code));
}

const Collective* find_collective(std::string_view call) {
  std::string blocking(call);
  if (blocking.starts_with("MPI_I")) blocking.erase(4, 1);
  for (const Collective& collective : known_collectives) {
    if (strcasecmp(blocking.c_str(), collective.name.data()) == 0) return &collective;
  }
  return nullptr;
}

Definitions::Definitions(std::uint32_t ranks) : ranks_(ranks) {
  string("");
  std::vector<std::uint32_t> everyone(ranks);
  std::iota(everyone.begin(), everyone.end(), 0);
  for (const std::uint32_t rank : everyone) location(rank, 0);
  communicator(everyone);
}

OTF2_LocationRef Definitions::location(std::uint32_t rank, std::uint32_t thread, OTF2_LocationType type) {
  return locations_.try_emplace(location_id(rank, thread), Location{type, locations_.size()}).first->first;
}

OTF2_StringRef Definitions::string(const std::string& text) {
  return strings_.try_emplace(text, static_cast<OTF2_StringRef>(strings_.size())).first->second;
}

OTF2_RegionRef Definitions::region(const std::string& name) {
  const auto known = regions_.find(name);
  return known != regions_.end() ? known->second : define_region(suggested_by(name));
}

OTF2_RegionRef Definitions::define_region(const RegionDefinition& region) {
  const OTF2_StringRef name = string(region.name);
  define(OTF2_GlobalDefWriter_WriteRegion, next_region_, name, name, string(""), region.role, region.paradigm,
         OTF2_REGION_FLAG_NONE, string(region.file), region.line, region.line);
  return regions_[region.name] = next_region_++;
}

OTF2_GroupRef Definitions::define_group(std::vector<std::uint64_t> members, OTF2_Paradigm paradigm) {
  records_.emplace_back([id = next_group_, paradigm, members = std::move(members)](OTF2_GlobalDefWriter* writer) {
    return OTF2_GlobalDefWriter_WriteGroup(writer, id, 0, OTF2_GROUP_TYPE_COMM_GROUP, paradigm, OTF2_GROUP_FLAG_NONE,
                                           static_cast<std::uint32_t>(members.size()), members.data());
  });
  return next_group_++;
}

OTF2_GroupRef Definitions::group(const std::vector<std::uint32_t>& ranks) {
  return define_group({ranks.begin(), ranks.end()}, OTF2_PARADIGM_MPI);
}

OTF2_CommRef Definitions::communicator(const std::vector<std::uint32_t>& ranks) {
  const bool is_world = next_communicator_ == world;
  define(OTF2_GlobalDefWriter_WriteComm, next_communicator_, string(is_world ? "MPI_COMM_WORLD" : ""), group(ranks),
         is_world ? OTF2_UNDEFINED_COMM : world, OTF2_COMM_FLAG_NONE);
  return next_communicator_++;
}

OTF2_CommRef Definitions::inter_communicator(const std::vector<std::uint32_t>& left,
                                             const std::vector<std::uint32_t>& right) {
  const OTF2_GroupRef first = group(left);
  define(OTF2_GlobalDefWriter_WriteInterComm, next_communicator_, string(""), first, group(right), world,
         OTF2_COMM_FLAG_NONE);
  return next_communicator_++;
}

OTF2_CommRef Definitions::team(std::uint32_t rank, std::uint32_t threads) {
  std::vector<std::uint64_t> members(threads);
  for (std::uint32_t thread = 0; thread < threads; ++thread) members[thread] = locations_[location(rank, thread)].index;
  define(OTF2_GlobalDefWriter_WriteComm, next_communicator_, string(""), define_group(members, OTF2_PARADIGM_OPENMP),
         OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
  return next_communicator_++;
}

OTF2_RmaWinRef Definitions::window(OTF2_CommRef communicator) {
  define(OTF2_GlobalDefWriter_WriteRmaWin, next_window_, string("window"), communicator, OTF2_RMA_WIN_FLAG_NONE);
  return next_window_++;
}

OTF2_MetricRef Definitions::counter(const std::string& name, OTF2_MetricMode mode) {
  define(OTF2_GlobalDefWriter_WriteMetricMember, next_counter_, string(name), string(""), OTF2_METRIC_TYPE_PAPI, mode,
         OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, string("#"));
  records_.emplace_back([id = next_counter_](OTF2_GlobalDefWriter* writer) {
    return OTF2_GlobalDefWriter_WriteMetricClass(writer, id, 1, &id, OTF2_METRIC_SYNCHRONOUS_STRICT,
                                                 OTF2_RECORDER_KIND_CPU);
  });
  return next_counter_++;
}

OTF2_CallingContextRef Definitions::context(const std::string& path) {
  OTF2_CallingContextRef context = OTF2_UNDEFINED_CALLING_CONTEXT;
  for (std::size_t begin = 0, end = 0; begin < path.size(); begin = end + 1) {
    end = std::min(path.find('/', begin), path.size());
    const auto [entry, is_new] =
        contexts_.try_emplace(path.substr(0, end), static_cast<OTF2_CallingContextRef>(contexts_.size()));
    if (is_new) {
      define(OTF2_GlobalDefWriter_WriteCallingContext, entry->second, region(path.substr(begin, end - begin)),
             OTF2_UNDEFINED_SOURCE_CODE_LOCATION, context);
    }
    context = entry->second;
  }
  return context;
}

void Definitions::write(OTF2_GlobalDefWriter* writer, const std::map<OTF2_LocationRef, std::uint64_t>& event_counts,
                        std::uint64_t last_time) const {
  check(OTF2_GlobalDefWriter_WriteClockProperties(writer, ticks_per_second, global_offset, last_time - global_offset,
                                                  OTF2_UNDEFINED_TIMESTAMP));
  std::vector<const char*> texts(strings_.size());
  for (const auto& [text, id] : strings_) texts[id] = text.c_str();
  for (OTF2_StringRef id = 0; id < texts.size(); ++id) check(OTF2_GlobalDefWriter_WriteString(writer, id, texts[id]));
  write_system(writer, event_counts);
  for (const auto& record : records_) check(record(writer));
}

void Definitions::write_system(OTF2_GlobalDefWriter* writer,
                               const std::map<OTF2_LocationRef, std::uint64_t>& event_counts) const {
  auto next_string = static_cast<OTF2_StringRef>(strings_.size());
  const auto name = [&](const std::string& text) {
    check(OTF2_GlobalDefWriter_WriteString(writer, next_string, text.c_str()));
    return next_string++;
  };

  const OTF2_StringRef machine = name("machine");
  const OTF2_StringRef node_class = name("node");
  check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, name("cluster"), machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  for (std::uint32_t node = 0; node * ranks_per_node < ranks_; ++node) {
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, node + 1, name("n" + std::to_string(node)), node_class, 0));
  }
  for (std::uint32_t rank = 0; rank < ranks_; ++rank) {
    check(OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, name("MPI Rank " + std::to_string(rank)),
                                                  OTF2_LOCATION_GROUP_TYPE_PROCESS, 1 + rank / ranks_per_node,
                                                  OTF2_UNDEFINED_LOCATION_GROUP));
  }

  const OTF2_StringRef master = name("Master thread");
  std::vector<std::uint64_t> members(locations_.size());
  for (const auto& [id, location] : locations_) {
    const auto events = event_counts.find(id);
    check(OTF2_GlobalDefWriter_WriteLocation(writer, id, id >> 32 ? name("Thread " + std::to_string(id >> 32)) : master,
                                             location.type, events == event_counts.end() ? 0 : events->second,
                                             static_cast<OTF2_LocationGroupRef>(id)));
    members[location.index] = id;
  }
  // The master threads were defined first.
  check(OTF2_GlobalDefWriter_WriteGroup(writer, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                        OTF2_GROUP_FLAG_NONE, ranks_, members.data()));
  check(OTF2_GlobalDefWriter_WriteGroup(writer, 1, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_OPENMP,
                                        OTF2_GROUP_FLAG_NONE, static_cast<std::uint32_t>(members.size()),
                                        members.data()));
}

}  // namespace scout::generator
