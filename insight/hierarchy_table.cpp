#include <fmt/core.h>

#include "insight/hierarchy_plan.hpp"

namespace scout::insight {
namespace {

using enum Rule;

std::vector<HierarchyRow> categories() {
  // clang-format off
  return {
    {0, "time", "Time", computed, "The time of all threads, idle OpenMP threads included."},
    {1, "execution", "Execution", time_of, "Time in the program, without the measurement's own overhead."},
    {2, "comp", "Computation", time_of, "Time outside MPI and the runtimes of threads and accelerators."},
    {3, "opencl_kernel_executions", "OpenCL kernels", time_of, "Time in OpenCL kernels.", Needs::use},
    {3, "cuda_kernel_executions", "CUDA kernels", time_of, "Time in CUDA kernels.", Needs::use},
    {3, "posix_io", "POSIX I/O", time_of, "Time in POSIX and stdio file calls.", Needs::use},
    {3, "sleep", "Sleep", time_of, "Time in sleep, usleep and their like.", Needs::use},
    {3, "blocked", "Blocked", time_of, "Other time for which the program gave up its core.", Needs::use},
    {2, "preempted", "Preempted", time_of, "Time between calls in which the thread had no core.", Needs::use},
    {2, "mpi", "MPI", time_of, "Time in MPI calls.", Needs::mpi},
    {3, "mpi_management", "Management", sum, "Time to set up and release MPI and its objects."},
    {4, "mpi_init_exit", "Init/Finalize", time_of, "Time to start and end MPI."},
    {4, "mpi_mgmt_comm", "Communicator", time_of, "Time to create, query and free communicators."},
    {4, "mpi_mgmt_file", "File", time_of, "Time in file calls that move no data."},
    {4, "mpi_mgmt_win", "Window", time_of, "Time to create, query and free windows."},
    {3, "mpi_synchronization", "Synchronization", sum, "Time in MPI calls that only synchronise."},
    {4, "mpi_sync_collective", "Collective", time_of, "Time in barriers."},
    {4, "mpi_rma_synchronization", "One-sided", sum, "Time to open and close one-sided epochs."},
    {5, "mpi_rma_sync_active", "Active Target", time_of, "Time in fence, post, start, complete, wait and test."},
    {5, "mpi_rma_sync_passive", "Passive Target", time_of, "Time to lock, unlock and flush windows."},
    {3, "mpi_communication", "Communication", sum, "Time in MPI calls that move data between ranks."},
    {4, "mpi_point2point", "Point-to-point", time_of, "Time to send, receive and complete messages."},
    {4, "mpi_collective", "Collective", time_of, "Time in collectives that move data."},
    {4, "mpi_rma_communication", "One-sided", time_of, "Time in puts, gets and atomic operations."},
    {3, "mpi_io", "File I/O", sum, "Time to read and write files through MPI."},
    {4, "mpi_io_individual", "Individual", time_of, "Time in reads and writes of single ranks."},
    {4, "mpi_io_collective", "Collective", time_of, "Time in collective reads and writes."},
    {2, "omp_time", "OpenMP", sum, "Time in the OpenMP runtime.", Needs::openmp},
    {3, "omp_management", "Management"},
    {4, "omp_fork", "Fork"},
    {3, "omp_synchronization", "Synchronization", sum, "Time in which OpenMP threads synchronise."},
    {4, "omp_barrier", "Barrier", sum, "Time in OpenMP barriers."},
    {5, "omp_ebarrier", "Explicit", time_of, "Time in barrier constructs."},
    {5, "omp_ibarrier", "Implicit", time_of, "Time in the barriers that end other constructs."},
    {4, "omp_critical", "Critical", time_of, "Time to enter critical and atomic constructs."},
    {4, "omp_lock_api", "Lock API", time_of, "Time in OpenMP's lock functions."},
    {4, "omp_ordered", "Ordered", time_of, "Time to enter ordered constructs."},
    {4, "omp_taskwait", "Task Wait", time_of, "Time in taskwait constructs."},
    {3, "omp_flush", "Flush", time_of, "Time in flush constructs."},
    {3, "omp_runtime", "Other", time_of, "Time that samples found elsewhere in the runtime.", Needs::use},
    {2, "pthread_time", "POSIX threads", sum, "Time in the POSIX thread library.", Needs::pthread},
    {3, "pthread_management", "Management", time_of, "Time to create, join and end threads."},
    {3, "pthread_synchronization", "Synchronization", sum, "Time in which POSIX threads synchronise."},
    {4, "pthread_lock_api", "Mutex", time_of, "Time in mutex functions."},
    {4, "pthread_conditional", "Condition", time_of, "Time in the functions of condition variables."},
    {2, "openacc_time", "OpenACC", time_of, "Time in the OpenACC runtime.", Needs::use},
    {2, "opencl_time", "OpenCL", time_of, "Time in OpenCL calls, without kernels.", Needs::use},
    {2, "cuda_time", "CUDA", time_of, "Time in CUDA calls, without kernels.", Needs::use},
    {2, "hip_time", "HIP", time_of, "Time in HIP calls, without kernels.", Needs::use},
    {2, "omp_target_time", "OpenMP offload", time_of, "Time in target constructs, without kernels.", Needs::use},
    {2, "device_synchronization", "Device synchronization", time_of, "Time in which hosts wait for their devices.",
     Needs::devices},
    {1, "overhead", "Overhead", time_of, "Time in which the measurement recorded, or wrote out its buffers."},
    {1, "omp_idle_threads", "Idle threads", computed, "Time in which OpenMP threads have no team.", Needs::openmp},
    {2, "omp_limited_parallelism", "Limited parallelism", computed, "Idle time while a smaller team runs."},
    {0, "visits", "Visits"},
    {0, "syncs", "MPI synchronizations", sum, "MPI operations that move no data.", Needs::mpi},
    {1, "syncs_p2p", "Point-to-point", sum, "Sends and receives of empty messages."},
    {2, "syncs_send", "Sends"},
    {3, "mpi_slr_count", "Late Receivers"},
    {2, "syncs_recv", "Receives"},
    {3, "mpi_sls_count", "Late Senders"},
    {4, "mpi_slswo_count", "Messages in Wrong Order"},
    {1, "syncs_coll", "Collective"},
    {1, "syncs_rma", "One-sided", sum, "Calls that open or close one-sided epochs."},
    {2, "syncs_rma_active", "Active target", visits_of, "Calls of fence, post, start, complete, wait and test."},
    {2, "syncs_rma_passive", "Passive target", visits_of, "Calls that lock, unlock or flush a window."},
    {0, "mpi_rma_pairsync_count", "MPI pair-wise one-sided synchronizations", copy, "", Needs::mpi},
    {1, "mpi_rma_pairsync_unneeded_count", "Unneeded synchronizations"},
    {0, "comms", "MPI communications", sum, "MPI operations that move data.", Needs::mpi},
    {1, "comms_p2p", "Point-to-point", sum, "Sends and receives of messages with data."},
    {2, "comms_send", "Sends"},
    {3, "mpi_clr_count", "Late Receivers"},
    {2, "comms_recv", "Receives"},
    {3, "mpi_cls_count", "Late Senders"},
    {4, "mpi_clswo_count", "Messages in Wrong Order"},
    {1, "comms_coll", "Collective", sum, "Collectives that move data."},
    {2, "comms_cxch", "Exchange"},
    {2, "comms_csrc", "As source"},
    {2, "comms_cdst", "As destination"},
    {1, "comms_rma", "One-sided", sum, "Accesses to windows."},
    {2, "comms_rma_puts", "Puts", visits_of, "Calls that write to a window."},
    {2, "comms_rma_gets", "Gets", visits_of, "Calls that read from a window."},
    {2, "comms_rma_atomics", "Atomics", visits_of, "Calls that update a window atomically."},
    {0, "mpi_file_ops", "MPI file operations", sum, "Calls of MPI's file functions.", Needs::mpi},
    {1, "mpi_file_iops", "Individual", visits_of, "File calls of single ranks."},
    {2, "mpi_file_irops", "Reads", visits_of, "Reads of single ranks."},
    {2, "mpi_file_iwops", "Writes", visits_of, "Writes of single ranks."},
    {1, "mpi_file_cops", "Collective", visits_of, "Collective file calls."},
    {2, "mpi_file_crops", "Reads", visits_of, "Collective reads."},
    {2, "mpi_file_cwops", "Writes", visits_of, "Collective writes."},
    {0, "bytes", "MPI bytes transferred", sum, "Bytes that MPI moves, counted at both ends.", Needs::mpi},
    {1, "bytes_p2p", "Point-to-point", sum, "Bytes of messages."},
    {2, "bytes_sent", "Sent"},
    {2, "bytes_rcvd", "Received"},
    {1, "bytes_coll", "Collective", sum, "Bytes of collectives."},
    {2, "bytes_cout", "Outgoing"},
    {2, "bytes_cin", "Incoming"},
    {1, "bytes_rma", "One-sided", sum, "Bytes of accesses to windows."},
    {2, "bytes_put", "Sent"},
    {2, "bytes_get", "Received"},
    {0, "io_bytes", "POSIX bytes", sum, "Bytes that POSIX and stdio calls move.", Needs::system},
    {1, "io_bytes_read", "Read"},
    {1, "io_bytes_written", "Written"},
    {0, "off_cpu", "Time off the CPU", sum, "Time in which a thread did not run, also within calls.", Needs::system},
    {1, "off_cpu_sleeping", "Sleeping"},
    {1, "off_cpu_blocked", "Blocked"},
    {1, "off_cpu_preempted", "Preempted"},
    {0, "device_copies", "Device copies", copy, "", Needs::devices},
    {0, "device_copy_bytes", "Device bytes copied", copy, "", Needs::devices},
    {0, "device_copy_time", "Device copies without overlap", copy, "", Needs::devices},
    {0, "delay", "Delay costs", sum, "The waiting that this place causes elsewhere."},
    {1, "delay_mpi", "MPI", sum, "The waiting that it causes in MPI calls.", Needs::mpi},
    {2, "delay_p2p", "Point-to-point", sum, "The waiting that it causes for messages."},
    {2, "delay_collective", "Collective", sum, "The waiting that it causes in collectives."},
    {2, "delay_management", "Management", sum, "The waiting that it causes in management calls."},
    {2, "delay_rma", "One-sided", sum, "The waiting that it causes in one-sided MPI."},
    {1, "delay_omp", "OpenMP", sum, "The waiting that it causes among threads.", Needs::openmp},
    {1, "delay_locks", "Locks", sum, "The waiting that it causes by holding a lock."},
    {1, "delay_accelerator", "Accelerators", sum, "The waiting that it causes between hosts and devices.",
     Needs::devices},
    {2, "delay_device", "Waiting hosts"},
    {2, "delay_device_idle", "Idle devices"},
    {0, "waitstates_propagating_vs_terminal", "MPI point-to-point wait states (propagating vs. terminal)", sum,
     "Waiting for messages, by whether it is passed on.", Needs::mpi},
    {1, "mpi_wait_propagating", "Propagating wait states", sum, "Waiting that makes other ranks wait for messages."},
    {2, "mpi_wait_propagating_ls", "Late Sender"},
    {2, "mpi_wait_propagating_lr", "Late Receiver"},
    {1, "mpi_wait_terminal", "Terminal wait states", sum, "Waiting that makes no other rank wait for a message."},
    {2, "mpi_wait_terminal_ls", "Late Sender", difference, "Late senders that are not passed on.", Needs::nothing,
     "mpi_latesender", "mpi_wait_propagating_ls"},
    {2, "mpi_wait_terminal_lr", "Late Receiver", difference, "Late receivers that are not passed on.", Needs::nothing,
     "mpi_latereceiver", "mpi_wait_propagating_lr"},
    {0, "waitstates_direct_vs_indirect", "MPI point-to-point wait states (direct vs. indirect)", sum,
     "Waiting for messages, by why the partner was late.", Needs::mpi},
    {1, "mpi_wait_direct", "Direct wait states", sum, "The partner was busy."},
    {2, "mpi_wait_direct_latesender", "Late Sender", difference, "The sender was busy.", Needs::nothing,
     "mpi_latesender", "mpi_wait_indirect_latesender"},
    {2, "mpi_wait_direct_latereceiver", "Late Receiver", difference, "The receiver was busy.", Needs::nothing,
     "mpi_latereceiver", "mpi_wait_indirect_latereceiver"},
    {1, "mpi_wait_indirect", "Indirect wait states", sum, "The partner had to wait itself."},
    {2, "mpi_wait_indirect_latesender", "Late Sender"},
    {2, "mpi_wait_indirect_latereceiver", "Late Receiver"},
    {0, "critical_path", "Critical path"},
    {1, "critical_path_imbalance", "Imbalance", computed, "Time on the critical path beyond the mean of all threads."},
    {0, "performance_impact", "Performance impact", sum, "The part of the allocation that this place accounts for."},
    {1, "performance_impact_criticalpath", "Critical-path activities", sum, "The impact of work on the critical path."},
    {2, "critical_path_activities", "Activity impact"},
    {2, "critical_imbalance_impact", "Imbalance impact"},
    {3, "intra_partition_imbalance", "Intra-partition imbalance", difference,
     "Imbalance among the threads that run this code.", Needs::nothing, "critical_imbalance_impact",
     "inter_partition_imbalance"},
    {3, "inter_partition_imbalance", "Inter-partition imbalance"},
    {1, "non_critical_path_activities", "Non-critical-path activities"},
    {0, "imbalance", "Computational imbalance", sum, "How far the computation is from its mean.", Needs::peers},
    {1, "imbalance_above", "Overload", computed, "Computation above the mean."},
    {2, "imbalance_above_single", "Single participant", computed, "Overload of the only thread that runs this code."},
    {1, "imbalance_below", "Underload", computed, "Computation below the mean."},
    {2, "imbalance_below_bypass", "Non-participation", computed, "Underload of threads that never run this code."},
    {3, "imbalance_below_singularity", "Singularity", computed, "Underload because one thread alone runs this code."},
  };
  // clang-format on
}

/// Makes `row` the last child of `parent`.
void insert(std::vector<HierarchyRow>& rows, std::string_view parent, HierarchyRow row) {
  const auto above = std::ranges::find(rows, parent, &HierarchyRow::name);
  row.depth = above->depth + 1;
  rows.insert(std::find_if(above + 1, rows.end(), [&](const auto& next) { return next.depth < row.depth; }), row);
}

/// The delay costs of a pattern have a sum of their own. These come in the order of their waits.
void insert_delay_sums(std::vector<HierarchyRow>& rows) {
  std::vector<Pattern> patterns(traced_patterns().begin(), traced_patterns().end());
  std::ranges::sort(patterns, {}, [](const Pattern& each) { return std::pair(!each.has_metric(), each.metric.id); });
  for (const Pattern& pattern : patterns) {
    insert(rows, pattern.delays.category,
           {.name = describe(pattern.delays.short_term).category,
            .display_name = pattern.has_metric() ? pattern.metric.label : "Idleness delay costs",
            .rule = sum,
            .description = fmt::format("The waiting that it causes {}.", pattern.delays.place)});
  }
}

}  // namespace

std::span<const HierarchyRow> hierarchy_table() {
  static const std::vector<HierarchyRow> table = [] {
    std::vector<HierarchyRow> rows = categories();
    insert_delay_sums(rows);
    for (const MetricRow& metric : metric_table()) {
      if (metric.label.empty()) continue;
      insert(rows, metric.parent ? describe(*metric.parent).name : metric.category, {0, metric.name, metric.label});
    }
    return rows;
  }();
  return table;
}

}  // namespace scout::insight
