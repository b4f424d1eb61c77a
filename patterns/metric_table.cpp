// The metrics that are no pattern of waiting. Those of the patterns come from the registry.
#include <fmt/core.h>

#include <deque>

#include "patterns/registry.hpp"

namespace scout {
namespace {

std::vector<MetricRow> other_metrics() {
  using enum Metric;
  constexpr Unit sec = Unit::seconds;
  constexpr Unit occ = Unit::occurrences;
  constexpr Unit bytes = Unit::bytes;
  // clang-format off
  return {
    {Metric::time, "time", "Time", sec, {},
     "Wall-clock time in a call path, with its callees."},
    {visits, "visits", "Visits", occ, {},
     "How often a call path was entered."},
    {mpi_init_completion, "mpi_init_completion", "MPI Initialization Completion", sec, {},
     "Time in MPI_Init after the first rank has left it.", "", "Initialization Completion", "mpi_init_exit"},
    {mpi_barrier_completion, "mpi_barrier_completion", "MPI Barrier Completion", sec, {},
     "Time in a barrier after its first member has left it.", "", "Barrier Completion", "mpi_sync_collective"},
    {mpi_latesender_wo, "mpi_latesender_wo", "MPI Late Sender, wrong order", sec, mpi_latesender,
     "Late-sender time for one message while another, which was sent earlier, had yet to be received.",
     "Receive messages in the order in which they arrive.", "Messages in Wrong Order"},
    {mpi_lswo_different, "mpi_lswo_different",
     "MPI Late Sender, wrong order (different source)", sec, mpi_latesender_wo,
     "Wrong-order time in which the earlier message came from another rank.",
     "Post all receives and serve them with MPI_Waitany, or receive from MPI_ANY_SOURCE.", "From different sources"},
    {mpi_lswo_same, "mpi_lswo_same", "MPI Late Sender, wrong order (same source)", sec, mpi_latesender_wo,
     "Wrong-order time in which the earlier message came from the same rank.",
     "Receive in the order of the sends, or with MPI_ANY_TAG.", "From same source"},
    {mpi_nxn_completion, "mpi_nxn_completion", "MPI N x N Completion", sec, {},
     "Time in such a collective after its first member has left it.", "", "N x N Completion", "mpi_collective"},
    {omp_management, "omp_management", "OMP Management", sec, {},
     "Time from a fork until a thread enters the parallel region, and from its leaving the region until the join.",
     "Merge small parallel regions, or move the region out of the loop that repeats it."},
    {omp_fork, "omp_fork", "OMP Fork", sec, omp_management,
     "The part of the management time before the thread enters the parallel region.",
     "Keep the size of the team constant, and keep idle threads awake with OMP_WAIT_POLICY=active."},
    {syncs_send, "syncs_send", "MPI P2P send synchronizations", occ, {},
     "Sends of empty messages."},
    {syncs_recv, "syncs_recv", "MPI P2P recv synchronizations", occ, {},
     "Receives of empty messages."},
    {syncs_coll, "syncs_coll", "MPI collective synchronizations", occ, {},
     "Collective calls that move no data, such as barriers."},
    {comms_send, "comms_send", "MPI P2P send communications", occ, {},
     "Sends of messages with data."},
    {comms_recv, "comms_recv", "MPI P2P recv communications", occ, {},
     "Receives of messages with data."},
    {comms_cxch, "comms_cxch", "MPI collective exchange communications", occ, {},
     "Collective calls in which the rank both sends and receives."},
    {comms_csrc, "comms_csrc", "MPI collective communications as source", occ, {},
     "Collective calls in which the rank only sends."},
    {comms_cdst, "comms_cdst", "MPI collective communications as destination", occ, {},
     "Collective calls in which the rank only receives."},
    {bytes_sent, "bytes_sent", "MPI P2P bytes sent", bytes, {},
     "Bytes sent in messages, at the call that posts the send."},
    {bytes_rcvd, "bytes_rcvd", "MPI P2P bytes received", bytes, {},
     "Bytes received in messages, at the call that completes the receive."},
    {bytes_cout, "bytes_cout", "MPI collective bytes outgoing", bytes, {},
     "Bytes sent in collectives."},
    {bytes_cin, "bytes_cin", "MPI collective bytes incoming", bytes, {},
     "Bytes received in collectives."},
    {bytes_put, "bytes_put", "MPI one-sided bytes sent", bytes, {},
     "Bytes that one-sided calls write to a window, at the origin."},
    {bytes_get, "bytes_get", "MPI one-sided bytes received", bytes, {},
     "Bytes that one-sided calls read from a window, at the origin."},
    {io_bytes_read, "io_bytes_read", "POSIX bytes read", bytes, {},
     "Bytes that the program's POSIX and stdio calls read."},
    {io_bytes_written, "io_bytes_written", "POSIX bytes written", bytes, {},
     "Bytes that the program's POSIX and stdio calls write."},
    {off_cpu_sleeping, "off_cpu_sleeping", "Sleeping", sec, {},
     "Time off the CPU in sleep, usleep and their like. Only `scout run` measures this and the next two."},
    {off_cpu_blocked, "off_cpu_blocked", "Blocked", sec, {},
     "Other time for which the thread gave up its core, inside and outside calls of MPI and OpenMP."},
    {off_cpu_preempted, "off_cpu_preempted", "Preempted", sec, {},
     "Time in which the thread could have run but had no core, inside and outside calls of MPI and OpenMP."},
    {mpi_slr_count, "mpi_slr_count", "MPI Late Receiver Instances (Synchronizations)", occ, syncs_send,
     "Waits for the late receiver of an empty message."},
    {mpi_sls_count, "mpi_sls_count", "MPI Late Sender Instances (Synchronizations)", occ, syncs_recv,
     "Waits for the late sender of an empty message."},
    {mpi_slswo_count, "mpi_slswo_count",
     "MPI Late Sender, Wrong Order Instances (Synchronizations)", occ, mpi_sls_count,
     "Waits for the late sender of an empty message that was received out of order."},
    {mpi_clr_count, "mpi_clr_count", "MPI Late Receiver Instances (Communications)", occ, comms_send,
     "Waits for the late receiver of a message with data."},
    {mpi_cls_count, "mpi_cls_count", "MPI Late Sender Instances (Communications)", occ, comms_recv,
     "Waits for the late sender of a message with data."},
    {mpi_clswo_count, "mpi_clswo_count", "MPI Late Sender, Wrong Order Instances (Communications)", occ, mpi_cls_count,
     "Waits for the late sender of a message with data that was received out of order."},
    {mpi_rma_late_complete, "mpi_rma_late_complete", "MPI Late Complete", sec, mpi_rma_early_wait,
     "The part of an early wait after the last transfer to the rank has returned.",
     "Call MPI_Win_complete right after the last transfer.", "Late Complete"},
    {mpi_rma_early_fence, "mpi_rma_early_fence", "MPI Early Fence", sec, mpi_rma_wait_at_fence,
     "The part of a wait at a fence until the last transfer to the rank has returned.",
     "Start the transfers early in the epoch.", "Early Fence"},
    {mpi_rma_pairsync_count, "mpi_rma_pairsync_count", "MPI pair-wise one-sided synchronizations", occ, {},
     "The partners with which fences and the ends of epochs synchronise the rank."},
    {mpi_rma_pairsync_unneeded_count, "mpi_rma_pairsync_unneeded_count",
     "MPI unneeded pair-wise one-sided synchronizations", occ, mpi_rma_pairsync_count,
     "Those partners with which the epoch had no transfer."},
    {critical_path, "critical_path", "Critical path profile", sec, {},
     "Time on the chain of activities that determines the length of the run."},
    {critical_path_activities, "critical_path_activities", "Activity impact", sec, {},
     "A thread's activity in a call path, up to the time that the critical path spends there."},
    {critical_imbalance_impact, "critical_imbalance_impact", "Critical-path imbalance impact", sec, {},
     "The time that all threads lose because the critical path spends longer in a call path than they do."},
    {inter_partition_imbalance, "inter_partition_imbalance",
     "Inter-partition imbalance", sec, critical_imbalance_impact,
     "The time that threads lose to call paths of the critical path that they never run."},
    {non_critical_path_activities, "non_critical_path_activities", "Non-critical-path activities", sec, {},
     "A thread's activity in a call path beyond the time that the critical path spends there."},
    {mpi_wait_indirect_latesender, "mpi_wait_indirect_latesender", "Indirect MPI Late Sender wait states", sec, {},
     "Late-sender time that arose because the sender had itself been waiting."},
    {mpi_wait_indirect_latereceiver, "mpi_wait_indirect_latereceiver",
     "Indirect MPI Late Receiver wait states", sec, {},
     "Late-receiver time that arose because the receiver had itself been waiting."},
    {mpi_wait_propagating_ls, "mpi_wait_propagating_ls", "Propagating MPI Late Sender wait states", sec, {},
     "Late-sender time that went on to make another rank wait for a message."},
    {mpi_wait_propagating_lr, "mpi_wait_propagating_lr", "Propagating MPI Late Receiver wait states", sec, {},
     "Late-receiver time that went on to make another rank wait for a message."},
    {delay_device, "delay_device", "Device delay costs", sec, {},
     "The waiting of hosts for this kernel, or for the transfers of this call."},
    {delay_device_idle, "delay_device_idle", "Device idleness delay costs", sec, {},
     "The time for which the devices of a process idle while its master thread is here, summed over the devices."},
    {device_copy_time, "device_copy_time", "Device copies without overlap", sec, {},
     "The time for which a device runs the transfers of this call, and no kernel."},
    {device_copies, "device_copies", "Device copies", occ, {},
     "Transfers to, from or within a device, at the call that starts them."},
    {device_copy_bytes, "device_copy_bytes", "Device bytes copied", bytes, {},
     "Bytes of transfers to, from or within a device, at the call that starts them."},
  };
  // clang-format on
}

MetricRow wait_metric_row(const Pattern::WaitMetric& metric) {
  return {metric.id,          metric.name,   metric.display_name, Unit::seconds,  {},
          metric.description, metric.advice, metric.label,        metric.category};
}

/// The table only refers to its texts.
template <class... Parts>
std::string_view lasting_text(fmt::format_string<Parts...> format, Parts&&... parts) {
  static std::deque<std::string> texts;
  return texts.emplace_back(fmt::format(format, std::forward<Parts>(parts)...));
}

MetricRow delay_metric_row(const Pattern& pattern, bool is_long_term) {
  const Pattern::DelayMetrics& delays = pattern.delays;
  const char* paradigm = pattern.family == Family::team ? "OMP" : pattern.family == Family::lock ? "Thread" : "MPI";
  return {.id = is_long_term ? delays.long_term() : delays.short_term,
          .name = lasting_text("{}{}", delays.name, is_long_term ? "_longterm" : ""),
          .display_name =
              lasting_text("{} {}-term {} delay costs", paradigm, is_long_term ? "long" : "short", delays.title),
          .unit = Unit::seconds,
          .parent = {},
          .description = lasting_text("The {} that this activity causes {}.", delays.waiting,
                                      is_long_term ? "through other waits" : "directly"),
          .label = is_long_term ? "Long-term" : "Short-term",
          .category = lasting_text("{}_aggregate", delays.name)};
}

}  // namespace

std::span<const MetricRow> metric_table() {
  static const std::vector<MetricRow> table = [] {
    std::vector<MetricRow> all = other_metrics();
    for (const Pattern& pattern : waiting_patterns()) all.push_back(wait_metric_row(pattern.metric));
    for (const Pattern& pattern : traced_patterns()) {
      for (const bool is_long_term : {false, true}) all.push_back(delay_metric_row(pattern, is_long_term));
    }
    std::ranges::sort(all, {}, &MetricRow::id);
    return all;
  }();
  return table;
}

std::vector<MetricDefinition> metric_definitions() {
  constexpr std::array unit_names{"sec", "occ", "bytes"};
  std::vector<MetricDefinition> definitions;
  for (const MetricRow& row : metric_table()) {
    definitions.push_back({.name = std::string(row.name),
                           .display_name = std::string(row.display_name),
                           .unit = unit_names.at(static_cast<std::size_t>(row.unit)),
                           .description = std::string(row.description),
                           .parent = row.parent ? std::optional(index(*row.parent)) : std::nullopt,
                           .is_integer = row.unit != Unit::seconds,
                           .is_inclusive = row.id == Metric::time});
  }
  return definitions;
}

}  // namespace scout
