#include "insight/activity.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "insight/hierarchy.hpp"

namespace scout::insight {
namespace {

using enum Activity;

/// Both lists hold shell patterns, separated by commas. A region needs to match only one of them.
struct PurposeRule {
  RegionClass region_class;
  std::string_view keys;
  std::string_view roles;
  Purpose purpose;
};

constexpr RegionClass in_mpi = RegionClass::mpi;
constexpr RegionClass in_openmp = RegionClass::openmp;
constexpr RegionClass in_pthread = RegionClass::pthread;

// The first match counts.
// clang-format off
constexpr std::array<PurposeRule, 33> purpose_rules{{
    {in_mpi, "parallel", "", {}},
    {in_mpi, "*errhandler,*_c2f,*_f2c", "", {mpi, "mpi"}},
    {in_mpi, "init,init_thread,initialized,finalize,finalized", "", {startup, "mpi_init_exit"}},
    {in_mpi, "comm_*,cart*,graph*,dist_graph_*,intercomm_*,dims_create,topo_test,*_port,*publish_name,lookup_name", "",
     {mpi, "mpi_mgmt_comm"}},
    {in_mpi, "file_delete,file_get_*,file_seek*", "", {file_io, "mpi_mgmt_file", "mpi_file_iops"}},
    {in_mpi, "file_open,file_close,file_preallocate,file_sync,file_set_*", "",
     {file_io, "mpi_mgmt_file", "mpi_file_cops"}},
    {in_mpi, "file_*read*_all*,file_read_ordered*", "", {file_io, "mpi_io_collective", "mpi_file_crops"}},
    {in_mpi, "file_*write*_all*,file_write_ordered*", "", {file_io, "mpi_io_collective", "mpi_file_cwops"}},
    {in_mpi, "file_read*,file_iread*", "", {file_io, "mpi_io_individual", "mpi_file_irops"}},
    {in_mpi, "file_write*,file_iwrite*", "", {file_io, "mpi_io_individual", "mpi_file_iwops"}},
    {in_mpi, "file request", "", {file_io, "mpi_io_individual"}},
    {in_mpi, "win_fence,win_post,win_start,win_complete,win_wait,win_test", "",
     {mpi, "mpi_rma_sync_active", "syncs_rma_active"}},
    {in_mpi, "win_lock*,win_unlock*,win_flush*,win_sync", "", {mpi, "mpi_rma_sync_passive", "syncs_rma_passive"}},
    {in_mpi, "win_*", "", {mpi, "mpi_mgmt_win"}},
    {in_mpi, "put,rput", "", {mpi, "mpi_rma_communication", "comms_rma_puts"}},
    {in_mpi, "get,rget", "", {mpi, "mpi_rma_communication", "comms_rma_gets"}},
    {in_mpi, "", "atomic", {mpi, "mpi_rma_communication", "comms_rma_atomics"}},
    {in_mpi, "", "rma", {mpi, "mpi_rma_communication"}},
    {in_mpi, "", "barrier", {mpi, "mpi_sync_collective"}},
    {in_mpi, "wait,waitall,waitany,waitsome,test,testall,testany,testsome", "point2point", {mpi, "mpi_point2point"}},
    {in_mpi, "", "one2all,all2one,all2all,other collective", {mpi, "mpi_collective"}},
    {in_mpi, "*", "", {mpi, "mpi"}},
    {in_openmp, "omp_init*_lock,omp_destroy*_lock,omp_set*_lock,omp_unset*_lock,omp_test*_lock", "",
     {threads, "omp_lock_api"}},
    {in_openmp, "", "barrier", {threads, "omp_ebarrier"}},
    {in_openmp, "", "implicit barrier", {threads, "omp_ibarrier"}},
    {in_openmp, "", "critical,atomic", {threads, "omp_critical"}},
    {in_openmp, "", "ordered", {threads, "omp_ordered"}},
    {in_openmp, "", "taskwait", {threads, "omp_taskwait"}},
    {in_openmp, "", "flush", {threads, "omp_flush"}},
    {in_pthread, "create,join,detach,cancel,exit", "", {threads, "pthread_management"}},
    {in_pthread, "mutex_*", "", {threads, "pthread_lock_api"}},
    {in_pthread, "cond_*", "", {threads, "pthread_conditional"}},
    {RegionClass::internal, "trace buffer flush,tracing", "", {measurement, "overhead"}},
}};
// clang-format on

constexpr auto waiting = std::to_array<WaitingMetric>({
    {Metric::mpi_latesender, "late sender"},
    {Metric::mpi_latereceiver, "late receiver"},
    {Metric::mpi_barrier_wait, "wait at barrier"},
    {Metric::mpi_wait_nxn, "wait at N x N"},
    {Metric::mpi_latebroadcast, "late broadcast"},
    {Metric::mpi_earlyreduce, "early reduce"},
    {Metric::mpi_earlyscan, "early scan"},
    {Metric::mpi_nbc_wait, "wait at non-blocking collective"},
    {Metric::mpi_mgmt_wait, "wait at handle management"},
    {Metric::mpi_finalize_wait, "wait at finalize"},
    {Metric::mpi_rma_wait_at_create, "wait at window creation"},
    {Metric::mpi_rma_wait_at_free, "wait at window release"},
    {Metric::mpi_rma_wait_at_fence, "wait at fence"},
    {Metric::mpi_rma_early_wait, "early wait"},
    {Metric::mpi_rma_sync_late_post, "late post"},
    {Metric::mpi_rma_comm_late_post, "late post"},
    {Metric::mpi_rma_sync_lock_competition, "window lock contention"},
    {Metric::mpi_rma_comm_lock_competition, "window lock contention"},
    {Metric::mpi_rma_sync_wait_for_progress, "wait for progress"},
    {Metric::mpi_rma_comm_wait_for_progress, "wait for progress"},
    {Metric::omp_ibarrier_wait, "wait at OpenMP barrier"},
    {Metric::omp_ebarrier_wait, "wait at OpenMP barrier"},
    {Metric::omp_lock_contention_critical, "lock contention"},
    {Metric::omp_lock_contention_api, "lock contention"},
    {Metric::pthread_lock_contention_mutex_lock, "lock contention"},
    {Metric::pthread_lock_contention_conditional, "lock contention"},
});

bool matches(std::string_view patterns, const std::string& text) {
  for (std::size_t begin = 0; begin < patterns.size();) {
    const std::size_t end = std::min(patterns.find(',', begin), patterns.size());
    if (fnmatch(std::string(patterns.substr(begin, end - begin)).c_str(), text.c_str(), 0) == 0) return true;
    begin = end + 1;
  }
  return false;
}

Purpose purpose_of(const Region& region) {
  for (const PurposeRule& rule : purpose_rules) {
    if (rule.region_class != region.region_class) continue;
    if (matches(rule.keys, region.key) || matches(rule.roles, region.role)) return rule.purpose;
  }
  if (region.file == "CUDA_KERNEL") return {computation, "cuda_kernel_executions"};
  if (region.file == "OPENCL_KERNEL") return {computation, "opencl_kernel_executions"};
  if (region.paradigm == "openacc") return {accelerator, "openacc_time"};
  if (region.paradigm != "cuda" && region.paradigm != "opencl") return {};
  if (region.name == "BUFFER FLUSH") return {measurement, "overhead"};
  return {accelerator, region.paradigm == "cuda" ? "cuda_time" : "opencl_time"};
}

}  // namespace

std::vector<Purpose> purposes(const Dimensions& dimensions) {
  std::vector<std::optional<Purpose>> by_region(dimensions.regions.size());
  std::vector<Purpose> by_path;
  by_path.reserve(dimensions.tree.size());
  for (const CallPath& path : dimensions.tree) {
    std::optional<Purpose>& purpose = by_region[path.region];
    if (!purpose) purpose = purpose_of(dimensions.regions[path.region]);
    // Score-P can record the POSIX calls by which MPI does its work.
    const bool serves_mpi =
        path.parent.valid() && is_mpi(by_path[path.parent].activity) && purpose->activity == computation &&
        (by_path[path.parent].activity == file_io || dimensions.regions[path.region].role.starts_with("file io"));
    by_path.push_back(serves_mpi ? Purpose{by_path[path.parent].activity, by_path[path.parent].time} : *purpose);
  }
  return by_path;
}

bool uses(const Dimensions& dimensions, RegionClass region_class) {
  return std::ranges::any_of(dimensions.tree, [&](const CallPath& path) {
    return dimensions.regions[path.region].region_class == region_class;
  });
}

bool has_idle_threads(const Dimensions& dimensions) {
  return uses(dimensions, RegionClass::openmp) && !uses(dimensions, RegionClass::pthread);
}

std::span<const WaitingMetric> waiting_metrics() { return waiting; }

}  // namespace scout::insight

bool scout::is_computation(const Region& region) {
  return insight::purpose_of(region).activity == insight::Activity::computation;
}
