// The metric table: everything that an analysis measures. Writers, the terminal, the checks and the metric reference
// all read it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "scout/report.hpp"

namespace scout {

/// The id of a metric in a report. The named ones are followed by those of further patterns, which the registry
/// numbers, and then by the hardware counters.
enum class Metric : std::uint16_t {
  time,
  visits,
  mpi_init_completion,
  mpi_finalize_wait,
  mpi_barrier_wait,
  mpi_barrier_completion,
  mpi_latesender,
  mpi_latesender_wo,
  mpi_lswo_different,
  mpi_lswo_same,
  mpi_latereceiver,
  mpi_earlyreduce,
  mpi_earlyscan,
  mpi_latebroadcast,
  mpi_wait_nxn,
  mpi_nxn_completion,
  omp_management,
  omp_fork,
  omp_ebarrier_wait,
  omp_ibarrier_wait,
  omp_lock_contention_critical,
  omp_lock_contention_api,
  pthread_lock_contention_mutex_lock,
  pthread_lock_contention_conditional,
  syncs_send,
  syncs_recv,
  syncs_coll,
  comms_send,
  comms_recv,
  comms_cxch,
  comms_csrc,
  comms_cdst,
  bytes_sent,
  bytes_rcvd,
  bytes_cout,
  bytes_cin,
  bytes_put,
  bytes_get,
  io_bytes_read,
  io_bytes_written,
  off_cpu_sleeping,
  off_cpu_blocked,
  off_cpu_preempted,
  mpi_slr_count,
  mpi_sls_count,
  mpi_slswo_count,
  mpi_clr_count,
  mpi_cls_count,
  mpi_clswo_count,
  mpi_rma_wait_at_create,
  mpi_rma_wait_at_free,
  mpi_rma_sync_late_post,
  mpi_rma_early_wait,
  mpi_rma_late_complete,
  mpi_rma_wait_at_fence,
  mpi_rma_early_fence,
  mpi_rma_sync_lock_competition,
  mpi_rma_sync_wait_for_progress,
  mpi_rma_comm_late_post,
  mpi_rma_comm_lock_competition,
  mpi_rma_comm_wait_for_progress,
  mpi_rma_pairsync_count,
  mpi_rma_pairsync_unneeded_count,
  critical_path,
  critical_path_activities,
  critical_imbalance_impact,
  inter_partition_imbalance,
  non_critical_path_activities,
  delay_latesender,
  delay_latesender_longterm,
  delay_latereceiver,
  delay_latereceiver_longterm,
  delay_barrier,
  delay_barrier_longterm,
  delay_n2n,
  delay_n2n_longterm,
  delay_12n,
  delay_12n_longterm,
  delay_n21,
  delay_n21_longterm,
  delay_ompbarrier,
  delay_ompbarrier_longterm,
  delay_ompidle,
  delay_ompidle_longterm,
  mpi_wait_indirect_latesender,
  mpi_wait_indirect_latereceiver,
  mpi_wait_propagating_ls,
  mpi_wait_propagating_lr,
  mpi_mgmt_wait,
  mpi_nbc_wait,
  delay_scan,
  delay_scan_longterm,
  delay_finalize,
  delay_finalize_longterm,
  delay_mgmt,
  delay_mgmt_longterm,
  delay_nbc,
  delay_nbc_longterm,
  device_wait,
  delay_device,
  delay_device_idle,
  device_copy_time,
  device_copies,
  device_copy_bytes,
};

constexpr std::size_t index(Metric metric) { return static_cast<std::size_t>(metric); }
inline constexpr std::size_t named_metrics = index(Metric::device_copy_bytes) + 1;

enum class Unit : std::uint8_t { seconds, occurrences, bytes };

struct MetricRow {
  Metric id{};
  std::string_view name;
  std::string_view display_name;
  Unit unit{};
  std::optional<Metric> parent;
  std::string_view description;
  std::string_view advice = {};  ///< what to try when the value is high
  // Waiting and completion times say where they go in the hierarchy of derived metrics.
  std::string_view label = {};     ///< their display name there
  std::string_view category = {};  ///< the derived metric above them, unless that is their parent
};

/// By id.
std::span<const MetricRow> metric_table();
inline const MetricRow& describe(Metric metric) { return metric_table()[index(metric)]; }

/// The table as the metric axis of a report.
std::vector<MetricDefinition> metric_definitions();

/// The id of a pattern of waiting. Reports store it, so it never changes. A pattern needs a name here only if code
/// refers to it.
enum class WaitKind : std::uint8_t {
  late_sender = 0,
  late_receiver = 1,
  nonblocking_collective = 2,
  barrier = 3,
  n_to_n = 4,
  one_to_n = 5,
  n_to_one = 6,
  scan = 7,
  handle = 8,
  finalize = 9,
  omp_barrier = 10,
  omp_idle = 11,
  omp_explicit_barrier = 12,
  omp_critical = 13,
  omp_lock = 14,
  pthread_mutex = 15,
  pthread_condition = 16,
  window_create = 17,
  window_free = 18,
  fence = 19,
  early_wait = 20,
  late_post = 21,
  late_post_in_transfer = 22,
  window_lock = 23,
  window_lock_in_transfer = 24,
  window_progress = 25,
  window_progress_in_transfer = 26,
  late_partner = 27,
  late_member = 28,
  file_collective = 29,
  polling = 30,
  progress = 31,
  device = 40,
};

constexpr std::size_t index(WaitKind kind) { return static_cast<std::size_t>(kind); }

}  // namespace scout
