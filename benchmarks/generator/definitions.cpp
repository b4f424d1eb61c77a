#include "generator/definitions.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <numeric>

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

otf2::RegionDefinition suggested_by(const std::string& name) {
  if (name.starts_with("MPI_")) return {name, OTF2_PARADIGM_MPI, mpi_role(name), "MPI"};
  if (name.starts_with("!$omp")) return {name, OTF2_PARADIGM_OPENMP, openmp_role(name)};
  if (name.starts_with("omp_")) return {name, OTF2_PARADIGM_OPENMP, openmp_role(name), "OMP"};
  if (name.starts_with("pthread_")) return {name, OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_WRAPPER, "PTHREAD"};
  if (name.starts_with("cu") && name.size() > 2 && std::isupper(name[2]) != 0)
    return {name, OTF2_PARADIGM_CUDA, OTF2_REGION_ROLE_WRAPPER, "CUDRV"};
  if (name.starts_with("hip") || name.starts_with("__hip"))
    return {name, OTF2_PARADIGM_HIP, OTF2_REGION_ROLE_WRAPPER, "HIP"};
  if (name.starts_with("acc_")) return {name, OTF2_PARADIGM_OPENACC};
  return {name};
}

}  // namespace

const Collective* find_collective(std::string_view call) {
  std::string blocking(call);
  if (blocking.starts_with("MPI_I")) blocking.erase(4, 1);
  for (const Collective& collective : known_collectives) {
    if (strcasecmp(blocking.c_str(), collective.name.data()) == 0) return &collective;
  }
  return nullptr;
}

Definitions::Definitions(std::uint32_t rank_count) : GlobalDefinitions("cluster", rank_count) {
  std::vector<std::uint32_t> everyone(ranks);
  std::iota(everyone.begin(), everyone.end(), 0);
  for (const std::uint32_t rank : everyone) location(rank, 0);
  all_locations(OTF2_PARADIGM_OPENMP);
  add_communicator("MPI_COMM_WORLD", OTF2_UNDEFINED_COMM, group(everyone));
}

std::uint64_t Definitions::add_thread(std::uint32_t rank, std::uint32_t thread, OTF2_LocationType type) {
  return add_location(location_id(rank, thread), {rank, thread, 'n' + std::to_string(rank / ranks_per_node), type});
}

OTF2_LocationRef Definitions::location(std::uint32_t rank, std::uint32_t thread, OTF2_LocationType type) {
  add_thread(rank, thread, type);
  return location_id(rank, thread);
}

OTF2_LocationRef Definitions::stream(std::uint32_t rank, std::uint32_t thread, std::uint32_t device, bool has_group) {
  const std::string number = std::to_string(device);
  add_location(location_id(rank, thread), {rank, thread, "", OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
                                           (has_group ? "HIP[" : "CUDA[") + number + ':' + std::to_string(thread) + ']',
                                           has_group ? "HIP Context " + number : ""});
  return location_id(rank, thread);
}

OTF2_AttributeRef Definitions::attribute(const std::string& name, OTF2_Type type) {
  const auto [entry, is_new] = attributes_.try_emplace(name, attributes_.size());
  if (is_new) define(OTF2_GlobalDefWriter_WriteAttribute, entry->second, string(name), string(""), type);
  return entry->second;
}

OTF2_RegionRef Definitions::kernel(const std::string& name, bool is_of_hip) {
  constexpr OTF2_RegionRole kernel_role = 40;  // since OTF2 3.1
  if (const auto known = regions_.find(name); known != regions_.end()) return known->second;
  if (is_of_hip) return define_region({name, OTF2_PARADIGM_HIP, kernel_role, "HIP"});
  return define_region({name, OTF2_PARADIGM_CUDA, OTF2_REGION_ROLE_FUNCTION, "CUDA_KERNEL"});
}

OTF2_RegionRef Definitions::region(const std::string& name) {
  const auto known = regions_.find(name);
  return known != regions_.end() ? known->second : define_region(suggested_by(name));
}

OTF2_RegionRef Definitions::define_region(otf2::RegionDefinition region) {
  if (region.file.empty()) region.file = "program.c";
  return regions_[region.name] = add_region(region);
}

OTF2_CommRef Definitions::communicator(const std::vector<std::uint32_t>& members) {
  return add_communicator("", world, group(members));
}

OTF2_CommRef Definitions::inter_communicator(const std::vector<std::uint32_t>& left,
                                             const std::vector<std::uint32_t>& right) {
  const OTF2_GroupRef first = group(left);
  return add_communicator("", world, first, group(right));
}

OTF2_CommRef Definitions::team(std::uint32_t rank, std::uint32_t threads) {
  std::vector<std::uint64_t> members(threads);
  for (std::uint32_t i = 0; i < threads; ++i) members[i] = add_thread(rank, i, OTF2_LOCATION_TYPE_CPU_THREAD);
  return add_communicator("", OTF2_UNDEFINED_COMM, add_group(members, OTF2_PARADIGM_OPENMP));
}

OTF2_MetricRef Definitions::counter(const std::string& name, OTF2_MetricMode mode) {
  define(OTF2_GlobalDefWriter_WriteMetricMember, next_counter_, string(name), string(""), OTF2_METRIC_TYPE_PAPI, mode,
         OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, string("#"));
  define([id = next_counter_](OTF2_GlobalDefWriter* writer) {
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

}  // namespace scout::generator
