// The table of regions: all that is concluded from a region's name, paradigm and role.
#include "scout/region.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "model/purpose.hpp"

namespace scout {
namespace {

using std::string_view;
using enum Category;

/// Each list holds shell patterns, separated by commas. A region needs to match only one of the two.
struct Selector {
  RegionClass region_class;
  string_view keys;
  string_view roles = {};
};

/// In each table, the first row that selects a region counts.
template <class Value>
struct Row {
  Selector selector;
  Value value;
};

struct RoleRepair {
  string_view recorded;
  string_view right;
};

constexpr RegionClass in_mpi = RegionClass::mpi;
constexpr RegionClass in_openmp = RegionClass::openmp;
constexpr RegionClass in_pthread = RegionClass::pthread;
constexpr RegionClass in_internal = RegionClass::internal;

// clang-format off
constexpr auto role_repairs = std::to_array<Row<RoleRepair>>({
    {{in_mpi, "irecv,probe,iprobe,recv_init,send_init,[brs]send_init"}, {"function", "point2point"}},
    {{in_mpi, "put,get"}, {"function", "rma"}},
    {{in_mpi, "accumulate"}, {"function", "atomic"}},
    {{in_mpi, "alloc_mem"}, {"function", "allocate"}},
    {{in_mpi, "free_mem"}, {"function", "deallocate"}},
    {{in_mpi, "test,testall,testany,testsome,wait,waitall,waitany,waitsome"}, {"point2point", "function"}},
});

constexpr auto kinds = std::to_array<Row<RegionKind>>({
    {{in_mpi, "init,init_thread"}, RegionKind::init},
    {{in_mpi, "finalize"}, RegionKind::finalize},
    {{in_mpi, "send,ssend"}, RegionKind::blocking_send},
    {{in_mpi, "sendrecv,sendrecv_replace"}, RegionKind::send_receive},
    {{in_mpi, "wait,waitany"}, RegionKind::single_wait},
    {{in_mpi, "waitall,waitsome"}, RegionKind::multi_wait},
    {{in_mpi, "test,testany,testall,testsome"}, RegionKind::test},
    {{in_mpi, "probe,mprobe"}, RegionKind::probe},
    {{in_mpi, "iprobe,improbe"}, RegionKind::nonblocking_probe},
    {{in_mpi, "file_open,file_close,file_sync,file_preallocate,file_set_view,file_set_size,file_set_atomicity,"
              "file_set_info,file_seek_shared,file_read*_all,file_write*_all,file_*_ordered"},
     RegionKind::file_collective},
    {{in_mpi, "mrecv,imrecv"}, RegionKind::matched_receive},
    {{in_mpi, "neighbor_*,ineighbor_*"}, RegionKind::neighbourhood_collective},
    {{in_mpi, "win_start"}, RegionKind::window_start},
    {{in_mpi, "win_complete"}, RegionKind::window_complete},
    {{in_mpi, "win_post"}, RegionKind::window_post},
    {{in_mpi, "win_wait"}, RegionKind::window_wait},
    {{in_mpi, "win_test"}, RegionKind::window_test},
    {{in_openmp, "!$omp parallel"}, RegionKind::parallel_region},
    {{in_openmp, "!$omp barrier"}, RegionKind::explicit_barrier},
    {{in_openmp, "!$omp implicit barrier,!$omp ibarrier"}, RegionKind::implicit_barrier},
    {{in_openmp, "!$omp critical*", "critical*"}, RegionKind::critical_section},
    {{in_pthread, "mutex_lock,mutex_trylock"}, RegionKind::mutex_acquisition},
    {{in_pthread, "cond_wait,cond_timedwait"}, RegionKind::condition_wait},
    {{RegionClass::user, "sleep,usleep,nanosleep,clock_nanosleep,sched_yield", "thread wait"}, RegionKind::idle},
});

// The names of OpenMP constructs change from one version of a writer to the next. Roles are trusted only if the writer
// also states the paradigm.
constexpr auto kinds_by_role = std::to_array<Row<RegionKind>>({
    {{in_openmp, "", "parallel"}, RegionKind::parallel_region},
    {{in_openmp, "", "barrier"}, RegionKind::explicit_barrier},
    {{in_openmp, "", "implicit barrier"}, RegionKind::implicit_barrier},
});

// These go by the name as it is spelled, and only hold for the calls of an accelerator's API.
constexpr auto device_kinds = std::to_array<std::pair<string_view, RegionKind>>({
    {"cu*Launch*Kernel*,cudaLaunch,cuLaunch,cuLaunchGrid*,hip*Launch*Kernel*,hipLaunchByPtr,clEnqueueNDRangeKernel,"
     "clEnqueueTask", RegionKind::device_launch},
    {"*EventRecord*", RegionKind::device_event},
    {"*StreamWaitEvent*", RegionKind::device_stream_wait},
    {"*Graph*Memcpy*,*Graph*Free*,*Memset*,*Free*Async*", RegionKind::device_memory},
    {"*Memcpy*Async*,clEnqueueRead*,clEnqueueWrite*,clEnqueueMap*", RegionKind::device_async_copy},
    {"*Memcpy*", RegionKind::device_copy},
    {"*Synchronize*,*Free*,clFinish*,clWaitForEvents*,acc_wait*", RegionKind::device_sync},
});

constexpr auto purpose_rows = std::to_array<Row<Purpose>>({
    {{in_mpi, "parallel"}, {}},
    {{in_mpi, "*errhandler,*_c2f,*_f2c"}, {mpi, "mpi"}},
    {{in_mpi, "init,init_thread,initialized,finalize,finalized"}, {startup, "mpi_init_exit"}},
    {{in_mpi, "comm_*,cart*,graph*,dist_graph_*,intercomm_*,dims_create,topo_test,*_port,*publish_name,lookup_name"},
     {mpi, "mpi_mgmt_comm"}},
    {{in_mpi, "file_delete,file_get_*,file_seek*"}, {file_io, "mpi_mgmt_file", "mpi_file_iops"}},
    {{in_mpi, "file_open,file_close,file_preallocate,file_sync,file_set_*"},
     {file_io, "mpi_mgmt_file", "mpi_file_cops"}},
    {{in_mpi, "file_*read*_all*,file_read_ordered*"}, {file_io, "mpi_io_collective", "mpi_file_crops"}},
    {{in_mpi, "file_*write*_all*,file_write_ordered*"}, {file_io, "mpi_io_collective", "mpi_file_cwops"}},
    {{in_mpi, "file_read*,file_iread*"}, {file_io, "mpi_io_individual", "mpi_file_irops"}},
    {{in_mpi, "file_write*,file_iwrite*"}, {file_io, "mpi_io_individual", "mpi_file_iwops"}},
    {{in_mpi, "file request"}, {file_io, "mpi_io_individual"}},
    {{in_mpi, "win_fence,win_post,win_start,win_complete,win_wait,win_test"},
     {mpi, "mpi_rma_sync_active", "syncs_rma_active"}},
    {{in_mpi, "win_lock*,win_unlock*,win_flush*,win_sync"}, {mpi, "mpi_rma_sync_passive", "syncs_rma_passive"}},
    {{in_mpi, "win_*"}, {mpi, "mpi_mgmt_win"}},
    {{in_mpi, "put,rput"}, {mpi, "mpi_rma_communication", "comms_rma_puts"}},
    {{in_mpi, "get,rget"}, {mpi, "mpi_rma_communication", "comms_rma_gets"}},
    {{in_mpi, "", "atomic"}, {mpi, "mpi_rma_communication", "comms_rma_atomics"}},
    {{in_mpi, "", "rma"}, {mpi, "mpi_rma_communication"}},
    {{in_mpi, "", "barrier"}, {mpi, "mpi_sync_collective"}},
    {{in_mpi, "wait,waitall,waitany,waitsome,test,testall,testany,testsome", "point2point"}, {mpi, "mpi_point2point"}},
    {{in_mpi, "", "one2all,all2one,all2all,other collective"}, {mpi, "mpi_collective"}},
    {{in_mpi, "*"}, {mpi, "mpi"}},
    {{in_openmp, "omp_init*_lock,omp_destroy*_lock,omp_set*_lock,omp_unset*_lock,omp_test*_lock"},
     {threads, "omp_lock_api"}},
    {{in_openmp, "", "barrier"}, {threads, "omp_ebarrier"}},
    {{in_openmp, "", "implicit barrier"}, {threads, "omp_ibarrier"}},
    {{in_openmp, "", "critical,atomic"}, {threads, "omp_critical"}},
    {{in_openmp, "", "ordered"}, {threads, "omp_ordered"}},
    {{in_openmp, "", "taskwait"}, {threads, "omp_taskwait"}},
    {{in_openmp, "", "flush"}, {threads, "omp_flush"}},
    {{in_openmp, "!$omp runtime"}, {threads, "omp_runtime"}},
    {{in_pthread, "create,join,detach,cancel,exit"}, {threads, "pthread_management"}},
    {{in_pthread, "mutex_*"}, {threads, "pthread_lock_api"}},
    {{in_pthread, "cond_*"}, {threads, "pthread_conditional"}},
    {{in_internal, "trace buffer flush,tracing,[[]recorder]"}, {measurement, "overhead"}},
});

constexpr auto system_time_rows = std::to_array<Row<Purpose>>({
    {{RegionClass::user, "", "file io*"}, {computation, "posix_io"}},
    {{RegionClass::user, "*sleep"}, {computation, "sleep"}},
    {{RegionClass::user, "[[]blocked],join,sched_yield"}, {computation, "blocked"}},
    {{RegionClass::user, "[[]preempted]"}, {preempted, "preempted"}},
});
// clang-format on

bool matches(string_view patterns, const std::string& text) {
  for (std::size_t begin = 0; begin < patterns.size();) {
    const std::size_t end = std::min(patterns.find(',', begin), patterns.size());
    if (fnmatch(std::string(patterns.substr(begin, end - begin)).c_str(), text.c_str(), 0) == 0) return true;
    begin = end + 1;
  }
  return false;
}

template <class Value, std::size_t Size>
std::optional<Value> look_up(const std::array<Row<Value>, Size>& table, const Region& region) {
  for (const auto& [selector, value] : table) {
    if (selector.region_class != region.region_class) continue;
    if (matches(selector.keys, region.key) || matches(selector.roles, region.role)) return value;
  }
  return std::nullopt;
}

bool is_kernel(const Region& region) { return region.role == "kernel" || region.file.ends_with("_KERNEL"); }

/// The derived metric that holds the time of an accelerator's API. Empty for other paradigms.
string_view device_api_of(const Region& region) {
  for (const string_view time : {"cuda_time", "hip_time", "opencl_time", "openacc_time"}) {
    if (time.substr(0, time.find('_')) == region.paradigm) return time;
  }
  return region.paradigm == "openmp-target" ? "omp_target_time" : "";
}

std::optional<RegionKind> device_kind_of(const Region& region) {
  if (device_api_of(region).empty() || is_kernel(region)) return std::nullopt;
  if (region.role == "artificial") return RegionKind::device_runtime;
  // The constructs of OpenMP do not tell what they start, and wait for it unless they say otherwise.
  if (region.paradigm == "openmp-target") return RegionKind::device_sync;
  for (const auto& [names, kind] : device_kinds) {
    if (matches(names, region.name)) return kind;
  }
  return std::nullopt;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

RegionClass class_of(const Region& region, string_view name, bool prefixes_count) {
  const auto is = [&](string_view paradigm, string_view file, string_view prefix) {
    return region.paradigm == paradigm || region.file == file || (prefixes_count && name.starts_with(prefix));
  };
  if (region.paradigm == "measurement" || region.file == "EPIK") return RegionClass::internal;
  if (is("mpi", "MPI", "mpi_")) return RegionClass::mpi;
  if (is("openmp", "OMP", "omp_") || name.starts_with("!$omp")) return RegionClass::openmp;
  return is("pthread", "PTHREAD", "pthread_") ? RegionClass::pthread : RegionClass::user;
}

string_view key_of(string_view name) {
  name = name.substr(0, name.find('@'));
  name = name.substr(0, name.find_last_not_of(" _") + 1);
  for (const string_view prefix : {"mpi_", "pthread_"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

}  // namespace

void classify(std::span<Region> regions) {
  // Where the writer tells MPI from user code, a user's `mpi_setup` stays user code.
  const bool prefixes_count = std::ranges::none_of(regions, [](const Region& region) {
    return region.paradigm == "mpi" || region.paradigm == "compiler" || is_estimate(region);
  });
  for (Region& region : regions) {
    const std::string name = lower_case(region.canonical_name.empty() ? region.name : region.canonical_name);
    region.region_class = class_of(region, name, prefixes_count);
    region.key = key_of(name);
    if (const auto repair = look_up(role_repairs, region); repair && region.role == repair->recorded) {
      region.role = repair->right;
    }
    const auto by_role = region.paradigm == "openmp" ? look_up(kinds_by_role, region) : std::nullopt;
    region.kind = look_up(kinds, region).value_or(by_role.value_or(device_kind_of(region).value_or(RegionKind::other)));
    region.is_synchronous_send = region.region_class == in_mpi && matches("ssend,issend", region.key);
  }
}

bool is_estimate(const Region& region) { return region.description.starts_with("Its time is an estimate"); }
bool is_detail(const Region& region) { return region.paradigm == "sampling" && region.role == "wrapper"; }
bool is_unnamed(const Region& region) { return region.paradigm == "sampling" && region.name.starts_with('['); }
bool is_system_time(const Region& region) { return region.paradigm == "none" && region.file == "SYSTEM"; }
bool is_between_polls(const Region& region) { return region.paradigm == "sampling" && region.kind == RegionKind::idle; }
bool is_yield(const Region& region) { return is_system_time(region) && region.name == "sched_yield"; }

Purpose purpose_of(const Region& region) {
  if (is_system_time(region)) return look_up(system_time_rows, region).value_or(Purpose());
  if (const std::optional<Purpose> purpose = look_up(purpose_rows, region)) return *purpose;
  if (region.file == "CUDA_KERNEL") return {computation, "cuda_kernel_executions"};
  if (region.file == "OPENCL_KERNEL") return {computation, "opencl_kernel_executions"};
  const string_view api = device_api_of(region);
  if (api.empty() || is_kernel(region)) return {};
  return region.name == "BUFFER FLUSH" ? Purpose{measurement, "overhead"} : Purpose{accelerator, api};
}

std::vector<Purpose> purposes(const CallTree& tree, const std::function<const Region&(PathId)>& region_of) {
  std::unordered_map<RegionId, Purpose> by_region;
  std::vector<Purpose> by_path;
  by_path.reserve(tree.size());
  for (PathId path{0}; path < tree.size(); ++path) {
    const auto [known, is_new] = by_region.try_emplace(tree[path].region);
    if (is_new) known->second = purpose_of(region_of(path));
    const Purpose caller = tree[path].parent.valid() ? by_path[tree[path].parent] : Purpose();
    // Score-P can record the POSIX calls by which MPI does its work.
    const bool serves_mpi = is_mpi(caller.category) && known->second.category == computation &&
                            (caller.category == file_io || region_of(path).role.starts_with("file io"));
    by_path.push_back(serves_mpi ? Purpose{caller.category, caller.time} : known->second);
  }
  return by_path;
}

}  // namespace scout
