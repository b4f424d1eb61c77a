// The matching joins sends with receives, and the members of each collective. It applies their rules on the way, while
// both sides are at hand.
#pragma once

#include "analyzer/context.hpp"
#include "analyzer/local_report.hpp"
#include "analyzer/local_trace.hpp"
#include "analyzer/match/partners.hpp"
#include "model/records.hpp"
#include "patterns/point_to_point.hpp"

namespace scout {

/// How one member of a collective waited.
struct CollectiveWait {
  Synchronisation sync;
  Ref cause;  ///< its location is valid if the member waited or was waited for
  Compact wait;
  Compact completion;
};

/// The matched records of one process.
struct ProcessMatches {
  Slice<Receive> receives;  ///< by completion, each with its send and its wait for a late sender
  Slice<Collective> collectives;
  Slice<CollectiveWait> collective_waits;  ///< by collective
  Slice<WindowRecord> window_records;
};

/// How many take part in the dependencies of one member of a collective.
struct DependencySizes {
  std::uint32_t senders;    ///< of the one in which it is awaited
  std::uint32_t receivers;  ///< of the one that it awaits
};

/// One side of a synchronous send, which cannot complete before its receive is posted.
struct Handshake {
  Ref at;  ///< the posting of the receive, or the completion of the send
  Ref send;
  bool is_sender;
};

/// What only the graph of dependencies needs of the matching.
struct Dependencies {
  ByRank<Slice<PostedSend>> sends;             ///< by position
  ByRank<Slice<DependencySizes>> collectives;  ///< by collective
  Slice<Handshake> handshakes;                 ///< by `at`
};

/// Facts about the whole run. Every worker has the same.
struct Overview {
  void merge(const Overview& other);
  /// Something was received `size` ticks before it was sent.
  void add_violation(Ticks size);
  /// Efficiencies and gains are those of the time between MPI_Init and MPI_Finalize.
  [[nodiscard]] Ticks window_begin() const { return first_init_exit.value_or(begin.value_or(0)); }
  [[nodiscard]] Ticks window_end() const {
    return std::max(window_begin(), last_finalize_entry.value_or(end.value_or(0)));
  }

  std::uint64_t events = 0;
  std::optional<Ticks> begin;  ///< of the first record
  std::optional<Ticks> end;
  std::optional<Ticks> first_init_exit;
  std::optional<Ticks> last_finalize_entry;
  std::int64_t left_in_mpi = 0;  ///< ranks that called MPI_Init, less those that called MPI_Finalize
  Fixed thread_time;             ///< of all threads
  std::uint64_t violations = 0;
  Fixed violation_sum;
  Ticks largest_violation = 0;
};

struct Matches {
  void release(Rank rank) {
    processes[rank] = {};
    dependencies.sends[rank] = {};
    dependencies.collectives[rank] = {};
  }

  ByRank<ProcessMatches> processes;
  Slice<Candidate> candidates;  ///< by waiter: the pairwise waits that are not in a receive
  Column<SettledWait> settled;  ///< in any order, and several for one call
  RankSets rank_sets;
  Dependencies dependencies;
  Overview overview;
};

Matches match(const Context& context, const LocalTrace& trace, ByRank<MpiRecords> mpi, LocalReport& report);

}  // namespace scout
