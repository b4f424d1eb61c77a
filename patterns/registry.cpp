// The registry: one row for each pattern of waiting.
#include "patterns/registry.hpp"

#include <algorithm>

#include "patterns/hidden.hpp"

namespace scout {
namespace {

using enum Metric;

// clang-format off
constexpr auto rows = std::to_array<Pattern>({
    {.id = WaitKind::late_sender, .name = "late sender", .family = Family::message,
     .metric = {mpi_latesender, "mpi_latesender", "MPI Late Sender", "Late Sender", "mpi_point2point",
                "Time in a receive, a wait or a probe until the sender enters the call that sends the message.",
                "Send as soon as the data are ready, or receive with MPI_Irecv and do other work before the wait."},
     .delays = {delay_latesender, "delay_latesender", "Late Sender", "delay_p2p",
                "waiting for late senders", "in receives"},
     // The one rule that the matcher calls by name, for speed: see MessageMatcher::join.
     .rules = {{{&Message::receive_completion, &Message::send_posting, late_sender}}}},
    {.id = WaitKind::late_receiver, .name = "late receiver", .family = Family::message,
     .metric = {mpi_latereceiver, "mpi_latereceiver", "MPI Late Receiver", "Late Receiver", "mpi_point2point",
                "Time in a blocking send, or in the wait for a send, until the receiver enters the call that posts "
                "the receive.",
                "Post the receive earlier with MPI_Irecv, or send with MPI_Isend and wait later."},
     .delays = {delay_latereceiver, "delay_latereceiver", "Late Receiver", "delay_p2p",
                "waiting for late receivers", "in sends"},
     .rules = {{{&Message::send_completion, &Message::receive_posting, late_receiver}}}},
    {.id = WaitKind::barrier, .name = "wait at barrier", .family = Family::collective,
     .metric = {mpi_barrier_wait, "mpi_barrier_wait", "MPI Wait at Barrier", "Wait at Barrier", "mpi_sync_collective",
                "Time in a barrier until its last member enters it.",
                "Balance the work before the barrier. If no file or window needs the barrier, remove it."},
     .delays = {delay_barrier, "delay_barrier", "barrier", "delay_collective",
                "waiting at MPI barriers", "in barriers"}},
    {.id = WaitKind::n_to_n, .name = "wait at N x N", .family = Family::collective,
     .metric = {mpi_wait_nxn, "mpi_wait_nxn", "MPI Wait at N x N", "Wait at N x N", "mpi_collective",
                "Time in a collective in which all depend on all, such as MPI_Allreduce, until its last member "
                "enters it.",
                "Balance the work before the call. Merge small collectives, or overlap them with their non-blocking "
                "forms."},
     .delays = {delay_n2n, "delay_n2n", "N x N", "delay_collective",
                "waiting at N x N collectives", "in N-to-N collectives"}},
    {.id = WaitKind::one_to_n, .name = "late broadcast", .family = Family::collective,
     .metric = {mpi_latebroadcast, "mpi_latebroadcast", "MPI Late Broadcast", "Late Broadcast", "mpi_collective",
                "Time in a broadcast or a scatter until the root enters it.",
                "Shorten or share out what the root does alone before the call, or overlap it with MPI_Ibcast."},
     .delays = {delay_12n, "delay_12n", "1-to-N", "delay_collective",
                "waiting for late broadcasts", "in 1-to-N collectives"}},
    {.id = WaitKind::n_to_one, .name = "early reduce", .family = Family::collective,
     .metric = {mpi_earlyreduce, "mpi_earlyreduce", "MPI Early Reduce", "Early Reduce", "mpi_collective",
                "Time that the root of a reduction or a gather waits for the last member that has data for it.",
                "Balance the work before the call, or let the root go on with MPI_Ireduce or MPI_Igather."},
     .delays = {delay_n21, "delay_n21", "N-to-1", "delay_collective",
                "waiting at the roots of reductions", "in N-to-1 collectives"}},
    {.id = WaitKind::scan, .name = "early scan", .family = Family::collective,
     .metric = {mpi_earlyscan, "mpi_earlyscan", "MPI Early Scan", "Early Scan", "mpi_collective",
                "Time in a scan until the last member of a lower rank enters it.",
                "Take work off the lower ranks, or overlap the scan with MPI_Iscan."},
     .delays = {delay_scan, "delay_scan", "scan", "delay_collective", "waiting at scans", "in scans"}},
    {.id = WaitKind::nonblocking_collective, .name = "wait at non-blocking collective", .family = Family::member,
     .metric = {mpi_nbc_wait, "mpi_nbc_wait", "MPI Wait at Non-blocking Collective",
                "Wait at Non-blocking Collective", "mpi_collective",
                "Time in the wait for a non-blocking collective until the members that the rank depends on have "
                "started it.",
                "Start the collective earlier, or do more work before waiting for it."},
     .delays = {delay_nbc, "delay_nbc", "non-blocking collective", "delay_collective",
                "waiting for non-blocking collectives", "for requests"}},
    {.id = WaitKind::handle, .name = "wait at handle management", .family = Family::collective,
     .metric = {mpi_mgmt_wait, "mpi_mgmt_wait", "MPI Wait at Handle Management",
                "Wait at Handle Management", "mpi_mgmt_comm",
                "Time in the creation or release of a communicator until the last member enters it.",
                "Create communicators once and reuse them, and balance the work before the call."},
     .delays = {delay_mgmt, "delay_mgmt", "handle management", "delay_management",
                "waiting at communicator management", "for new handles"}},
    {.id = WaitKind::finalize, .name = "wait at finalize", .family = Family::collective,
     .metric = {mpi_finalize_wait, "mpi_finalize_wait", "MPI Wait at Finalize", "Wait at Finalize", "mpi_init_exit",
                "Time in MPI_Finalize until the last rank enters it.",
                "Spread the last phase of the run, often the output, over all ranks."},
     .delays = {delay_finalize, "delay_finalize", "finalize", "delay_management",
                "waiting at MPI_Finalize", "in MPI_Finalize"}},
    {.id = WaitKind::window_create, .name = "wait at window creation", .family = Family::collective,
     .classic = Classic::measured,
     .metric = {mpi_rma_wait_at_create, "mpi_rma_wait_at_create", "MPI Wait at Window Create",
                "Wait at Create", "mpi_mgmt_win",
                "Time in the creation of a window until the last member enters it.",
                "Create windows once and reuse them."},
     .traced_as = WaitKind::fence},
    {.id = WaitKind::window_free, .name = "wait at window release", .family = Family::collective,
     .classic = Classic::measured,
     .metric = {mpi_rma_wait_at_free, "mpi_rma_wait_at_free", "MPI Wait at Window Free",
                "Wait at Free", "mpi_mgmt_win",
                "Time in MPI_Win_free until the last member enters it.",
                "Keep windows until the end of the run."},
     .traced_as = WaitKind::fence},
    {.id = WaitKind::fence, .name = "wait at fence", .family = Family::collective,
     .classic = Classic::measured,
     .metric = {mpi_rma_wait_at_fence, "mpi_rma_wait_at_fence", "MPI Wait at Fence",
                "Wait at Fence", "mpi_rma_sync_active",
                "Time in MPI_Win_fence until the last member enters it.",
                "Balance the work before the fence, or synchronise only with the partners, by post, start, complete "
                "and wait."},
     .delays = {next_id, "delay_fence", "fence", "delay_rma",
                "waiting at fences and other collectives on windows", "in collectives on windows"}},
    {.id = WaitKind::early_wait, .name = "early wait", .family = Family::window,
     .classic = Classic::measured,
     .metric = {mpi_rma_early_wait, "mpi_rma_early_wait", "MPI Early Wait", "Early Wait", "mpi_rma_sync_active",
                "Time in MPI_Win_wait until the last origin enters MPI_Win_complete.",
                "Do other work between MPI_Win_post and MPI_Win_wait, or poll with MPI_Win_test."},
     .delays = {next_id, "delay_early_wait", "Early Wait", "delay_rma",
                "waiting for late origins", "in MPI_Win_wait"}},
    {.id = WaitKind::late_post, .name = "late post", .family = Family::window,
     .classic = Classic::measured,
     .metric = {mpi_rma_sync_late_post, "mpi_rma_sync_late_post", "MPI Late Post (Synchronization)",
                "Late Post", "mpi_rma_sync_active",
                "Time in MPI_Win_start or MPI_Win_complete until the last target enters MPI_Win_post.",
                "Post the window as soon as its memory may be accessed."},
     .delays = {next_id, "delay_late_post", "Late Post", "delay_rma",
                "waiting for late posts", "in access epochs"}},
    {.id = WaitKind::late_post_in_transfer, .name = "late post", .family = Family::window,
     .classic = Classic::measured,
     .metric = {mpi_rma_comm_late_post, "mpi_rma_comm_late_post", "MPI Late Post (Communication)",
                "Late Post", "mpi_rma_communication",
                "Time in a one-sided transfer until the last target enters MPI_Win_post.",
                "Post the window as soon as its memory may be accessed."},
     .traced_as = WaitKind::late_post},
    {.id = WaitKind::window_lock, .name = "window lock contention", .family = Family::window,
     .classic = Classic::measured,
     .metric = {mpi_rma_sync_lock_competition, "mpi_rma_sync_lock_competition", "MPI Lock Contention (Synchronization)",
                "Lock Contention", "mpi_rma_sync_passive",
                "Time in the calls that lock and unlock a window until a conflicting lock is released.",
                "Take shared locks where they suffice, keep epochs short, or spread the data over more targets."},
     .delays = {next_id, "delay_window_lock", "window lock", "delay_rma",
                "waiting for locks on windows", "in lock epochs"}},
    {.id = WaitKind::window_lock_in_transfer, .name = "window lock contention", .family = Family::window,
     .classic = Classic::measured,
     .metric = {mpi_rma_comm_lock_competition, "mpi_rma_comm_lock_competition", "MPI Lock Contention (Communication)",
                "Lock Contention", "mpi_rma_communication",
                "Time in a one-sided transfer until a conflicting lock is released.",
                "Take shared locks where they suffice, keep epochs short, or spread the data over more targets."},
     .traced_as = WaitKind::window_lock},
    {.id = WaitKind::window_progress, .name = "wait for progress", .family = Family::window,
     .classic = Classic::hidden,
     .metric = {mpi_rma_sync_wait_for_progress, "mpi_rma_sync_wait_for_progress",
                "MPI Wait for Progress (Synchronization)", "Wait for Progress", "mpi_rma_sync_passive",
                "Time in the calls that lock and unlock a window until the target is back in MPI.",
                "Let the target call MPI now and then, or turn on the asynchronous progress of the MPI library."},
     .delays = {next_id, "delay_window_progress", "one-sided progress", "delay_rma",
                "waiting for the progress of targets", "by staying outside MPI as a target"}},
    {.id = WaitKind::window_progress_in_transfer, .name = "wait for progress", .family = Family::window,
     .classic = Classic::hidden,
     .metric = {mpi_rma_comm_wait_for_progress, "mpi_rma_comm_wait_for_progress",
                "MPI Wait for Progress (Communication)", "Wait for Progress", "mpi_rma_communication",
                "Time in a one-sided transfer of a lock epoch until the target is back in MPI.",
                "Let the target call MPI now and then, or turn on the asynchronous progress of the MPI library."},
     .traced_as = WaitKind::window_progress},
    {.id = WaitKind::omp_barrier, .name = "wait at OpenMP barrier", .family = Family::team,
     .metric = {omp_ibarrier_wait, "omp_ibarrier_wait", "OMP Wait at Implicit Barrier",
                "Wait at Barrier", "omp_ibarrier",
                "Time in the barrier that ends an OpenMP construct until the last thread enters it, less the time "
                "spent on tasks meanwhile.",
                "Try a dynamic or guided schedule, or add nowait if what follows does not need the results."},
     .delays = {delay_ompbarrier, "delay_ompbarrier", "barrier", "delay_omp",
                "waiting at OpenMP barriers", "in OpenMP barriers"}},
    {.id = WaitKind::omp_explicit_barrier, .name = "wait at OpenMP barrier", .family = Family::team,
     .metric = {omp_ebarrier_wait, "omp_ebarrier_wait", "OMP Wait at Explicit Barrier",
                "Wait at Barrier", "omp_ebarrier",
                "Time in an explicit OpenMP barrier until the last thread enters it, less the time spent on tasks "
                "meanwhile.",
                "Balance the work of the threads before the barrier, or replace it with task dependences."},
     .traced_as = WaitKind::omp_barrier},
    {.id = WaitKind::omp_critical, .name = "lock contention", .family = Family::lock,
     .classic = Classic::measured,
     .metric = {omp_lock_contention_critical, "omp_lock_contention_critical", "OMP Critical Contention",
                "Lock Contention", "omp_critical",
                "Time at a critical section until the thread that held it before leaves it.",
                "Shorten the section, give unrelated sections names of their own, or use a reduction or an atomic."},
     .delays = {next_id, "delay_lock", "lock", "delay_locks",
                "waiting for locks and critical sections", "at the locks of threads"}},
    {.id = WaitKind::omp_lock, .name = "lock contention", .family = Family::lock,
     .classic = Classic::measured,
     .metric = {omp_lock_contention_api, "omp_lock_contention_api", "OMP Lock API Contention",
                "Lock Contention", "omp_lock_api",
                "Time in an OpenMP lock call until the previous holder releases the lock.",
                "Hold the lock for less time, or split the data among several locks."},
     .traced_as = WaitKind::omp_critical},
    {.id = WaitKind::pthread_mutex, .name = "lock contention", .family = Family::lock,
     .classic = Classic::measured,
     .metric = {pthread_lock_contention_mutex_lock, "pthread_lock_contention_mutex_lock", "Pthread Mutex Lock Contention",
                "Lock Contention", "pthread_lock_api",
                "Time in pthread_mutex_lock until the previous holder releases the mutex.",
                "Hold the mutex for less time, or split the data among several mutexes."},
     .traced_as = WaitKind::omp_critical},
    {.id = WaitKind::pthread_condition, .name = "lock contention", .family = Family::lock,
     .classic = Classic::measured,
     .metric = {pthread_lock_contention_conditional, "pthread_lock_contention_conditional", "Pthread Condition Lock Contention",
                "Lock Contention", "pthread_conditional",
                "Time in pthread_cond_wait until the previous holder releases the mutex. It includes the wait for "
                "the signal.",
                "Signal as soon as there is work, and release the mutex right after."},
     .traced_as = WaitKind::omp_critical},
    {.id = WaitKind::omp_idle, .name = "idle threads", .family = Family::team,
     .delays = {delay_ompidle, "delay_ompidle", "idleness", "delay_omp",
                "idle time of OpenMP workers", "among idle threads"}},
    {.id = WaitKind::late_partner, .name = "late partner", .family = Family::message, .classic = Classic::hidden,
     .metric = {next_id, "mpi_late_partner", "MPI Late Partner", "Late Partner", "mpi_point2point",
                "Time in a call that completes several messages, beyond its other wait, until the last partner has "
                "posted its side.",
                "Post receives before the work that precedes the exchange, or complete the sends later."},
     .delays = {next_id, "delay_late_partner", "Late Partner", "delay_p2p",
                "waiting for late partners", "in calls that complete several messages"},
     .rules = {{{&Message::send_completion, &Message::receive_posting, late_partner}}}},
    {.id = WaitKind::late_member, .name = "late member", .family = Family::member, .classic = Classic::hidden,
     .metric = {next_id, "mpi_late_member", "MPI Late Member", "Late Member", "mpi_collective",
                "Time in a collective, beyond its other wait, until the last member that comes during the call.",
                "Balance the work before the call, or overlap it with the collective's non-blocking form."},
     .delays = {next_id, "delay_late_member", "Late Member", "delay_collective",
                "waiting for late members", "for the last member of a collective"}},
    {.id = WaitKind::file_collective, .name = "wait at file collective", .family = Family::member,
     .classic = Classic::hidden,
     .metric = {next_id, "mpi_file_wait", "MPI Wait at File Collective", "Wait at File Collective", "mpi_io_collective",
                "Time in a collective file call, open and close included, until the last member that comes during it.",
                "Balance the work before the call, and keep files open."},
     .delays = {next_id, "delay_file", "file collective", "delay_collective",
                "waiting at collective file calls", "in collective file calls"}},
    {.id = WaitKind::polling, .name = "polling", .family = Family::message, .classic = Classic::hidden,
     .metric = {next_id, "mpi_polling_wait", "MPI Polling", "Polling", "mpi_point2point",
                "Time in and between failed tests or probes, with no work between them, until what they poll for.",
                "Send earlier, or do other work between the polls."},
     .delays = {next_id, "delay_polling", "polling", "delay_p2p", "waiting by polling", "in loops that poll"},
     .rules = {{{&Message::receive_completion, &Message::send_posting, polling_for_send},
                {&Message::send_completion, &Message::receive_posting, polling_for_receive}}}},
    {.id = WaitKind::progress, .name = "wait for progress", .family = Family::message, .classic = Classic::hidden,
     .metric = {next_id, "mpi_progress_wait", "MPI Wait for Progress", "Wait for Progress", "mpi_point2point",
                "Time in a call, beyond its other wait, until a partner that has posted its side is back in MPI.",
                "Test the pending request during the work, or turn on the asynchronous progress of the MPI library."},
     .delays = {next_id, "delay_progress", "progress", "delay_p2p",
                "waiting for progress", "by staying outside MPI with a pending request"}},
    // Its causes are not traced as delays. The kernels take its place in the host's time: see analyzer/devices/.
    {.id = WaitKind::device, .name = "wait for device", .family = Family::device, .classic = Classic::hidden,
     .metric = {device_wait, "device_wait", "Wait for Device", "Wait for Device", "device_synchronization",
                "Time in a call that synchronises, copies, sets or frees memory, until the last kernel or transfer "
                "that ends in it, as far as a device of the process is busy.",
                "This is no loss in itself. Give the host other work before the call, or shorten the kernels."}},
});
// clang-format on

/// Gives the next free ids to the metrics that have none.
constexpr auto registry = [] {
  auto numbered = rows;
  std::size_t next = named_metrics;
  for (Pattern& pattern : numbered) {
    if (pattern.has_metric() && pattern.metric.id == next_id) pattern.metric.id = static_cast<Metric>(next++);
    if (!pattern.has_delays() || pattern.delays.short_term != next_id) continue;
    pattern.delays.short_term = static_cast<Metric>(next);
    next += 2;
  }
  return numbered;
}();

static_assert(std::ranges::all_of(rows, [](const Pattern& row) {
  return row.id < init_point && std::ranges::count(rows, row.id, &Pattern::id) == 1;
}));

std::vector<Pattern> those_of(std::span<const Pattern> patterns, auto is_wanted) {
  std::vector<Pattern> wanted;
  std::ranges::copy_if(patterns, std::back_inserter(wanted), is_wanted);
  return wanted;
}

}  // namespace

constinit const std::array<Pattern, most_wait_kinds> patterns_by_id = [] {
  std::array<Pattern, most_wait_kinds> by_id;
  for (const Pattern& pattern : registry) by_id[index(pattern.id)] = pattern;
  return by_id;
}();

std::span<const Pattern> waiting_patterns() {
  static const std::vector<Pattern> waiting = those_of(registry, &Pattern::has_metric);
  return waiting;
}

std::span<const Pattern> traced_patterns() {
  static const std::vector<Pattern> traced = those_of(patterns_by_id, &Pattern::has_delays);
  return traced;
}

}  // namespace scout
