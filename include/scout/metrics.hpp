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

/// In the order of their ids in a report. Hardware counters follow the last.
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
};

constexpr std::size_t index(Metric metric) { return static_cast<std::size_t>(metric); }
inline constexpr std::size_t metric_count = index(Metric::delay_nbc_longterm) + 1;

enum class Unit : std::uint8_t { seconds, occurrences, bytes };

struct MetricRow {
  Metric id;
  std::string_view name;
  std::string_view display_name;
  Unit unit;
  std::optional<Metric> parent;
  std::string_view description;
  std::string_view advice = {};  ///< what to try when the value is high
};

/// By id.
std::span<const MetricRow> metric_table();
inline const MetricRow& describe(Metric metric) { return metric_table()[index(metric)]; }

/// The table as the metric axis of a report.
std::vector<MetricDefinition> metric_definitions();

/// The kinds of waiting that are traced back to a cause.
enum class WaitKind : std::uint8_t {
  late_sender,
  late_receiver,
  nonblocking_collective,
  barrier,
  n_to_n,
  one_to_n,
  n_to_one,
  scan,
  handle,
  finalize,
  omp_barrier,
  omp_idle,
};

constexpr std::size_t index(WaitKind kind) { return static_cast<std::size_t>(kind); }
inline constexpr std::size_t most_wait_kinds = index(WaitKind::omp_idle) + 1;

struct WaitKindRow {
  WaitKind id;
  std::string_view name;       ///< as it reads in a sentence, such as "late sender"
  std::optional<Metric> wait;  ///< where the waiting shows. Explicit OpenMP barriers have a second metric, idling none
  Metric short_term;           ///< the waiting that a delay causes directly
  Metric long_term;            ///< and through other waits
};

/// By kind.
std::span<const WaitKindRow> wait_kind_table();
inline const WaitKindRow& describe(WaitKind kind) { return wait_kind_table()[index(kind)]; }

}  // namespace scout
