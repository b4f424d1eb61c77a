// One worker's share of a trace. Each stage adds tables to it, and frees those that it has used up.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analyzer/partition.hpp"
#include "analyzer/progress.hpp"
#include "analyzer/rank_set.hpp"
#include "analyzer/statistics.hpp"
#include "analyzer/tally.hpp"
#include "model/records.hpp"
#include "model/views.hpp"
#include "patterns/point_to_point.hpp"
#include "scout/analysis.hpp"

namespace scout {

/// What all stages know, and none changes.
struct Context {
  [[nodiscard]] Rank rank_of(LocationId location) const { return definitions.system.locations[location].rank; }
  [[nodiscard]] WorkerId owner(Rank rank) const { return partition.owners[rank]; }
  [[nodiscard]] WorkerId owner(LocationId location) const { return owner(rank_of(location)); }

  Exchange& exchange;
  Progress& progress;
  const std::filesystem::path& anchor;
  const Options& options;
  const Definitions& definitions;
  const Partition& partition;
};

/// What a collective's instance means for one member.
struct CollectiveWait {
  Synchronisation sync;
  Ref cause;  ///< its location is not valid unless the member has a point
  Compact wait;
  Compact completion;
};

/// How many take part in the gates of one member of a collective.
struct DependencySizes {
  std::uint32_t arrivals;   ///< at the gate that it arrives at
  std::uint32_t receivers;  ///< of the gate that it passes
};

/// One side of a synchronous send, which cannot complete before its receive is posted.
struct Handshake {
  Ref at;  ///< the posting of the receive, or the completion of the send
  Ref send;
  bool is_sender;
};

/// An instance of a team of threads.
struct Team {
  Unaligned first_entry;  ///< into its parallel region
  std::uint32_t size;
  std::uint32_t master;         ///< a thread of the process, or `absent`
  std::uint32_t membership;     ///< the master's
  std::uint32_t first_barrier;  ///< among those of the process; those that all members have are numbered
};

/// A rank. In its MPI tables, the positions of each thread follow those of the thread before.
struct TracedProcess {
  [[nodiscard]] const Thread& thread_at(Position position) const {
    if (position < threads.front().positions) return threads.front();
    return *std::ranges::partition_point(threads, [&](auto& t) { return t.first_position + t.positions <= position; });
  }
  [[nodiscard]] Ref ref_at(Position position) const {
    const Thread& thread = thread_at(position);
    return {thread.location, position - thread.first_position};
  }
  [[nodiscard]] Call call_at(Position position) const {
    const Thread& thread = thread_at(position);
    return thread.call_at(position - thread.first_position);
  }
  /// The rows that lie on one thread, of a table that is sorted by the position `where`.
  template <class Row>
  static std::span<Row> rows_on(const Thread& thread, const Slice<Row>& table, Position Row::*where) {
    std::span<Row> rest = table.rows();
    take_while(rest, [&](const Row& row) { return row.*where < thread.first_position; });
    return take_while(rest, [&](const Row& row) { return row.*where < thread.first_position + thread.positions; });
  }

  /// The master's fork of a team, if it has one.
  [[nodiscard]] const Fork* fork_of(const Team& team) const {
    if (team.master == absent) return nullptr;
    return &records[team.master].forks[records[team.master].memberships[team.membership].fork];
  }
  /// What it took to start and to end a member's parallel region.
  [[nodiscard]] std::pair<Ticks, Ticks> fork_and_join_time(const Thread& thread, const Membership& member) const {
    const Fork* fork = fork_of(teams[member.team]);
    if (fork == nullptr) return {0, 0};
    const Call region = thread.call_at(member.region);
    return {std::max<Ticks>(0, region.enter - fork->time),
            fork->join == absent ? 0 : std::max<Ticks>(0, fork->time + fork->duration - region.leave)};
  }

  Rank rank;
  std::span<Thread> threads;
  std::span<ThreadRecords> records;  ///< by thread

  /// After the matching, sends are gone, and only matched receives are left, in the order of their completion.
  MpiRecords mpi;
  Slice<PostedSend> posted_sends;           ///< by position
  Slice<CollectiveWait> collective_waits;   ///< by collective
  Slice<DependencySizes> dependency_sizes;  ///< likewise

  Slice<Team> teams;
  std::uint32_t largest_team = 1;
  std::uint32_t barrier_instances = 0;
};

/// The call paths of all workers.
struct CallPaths {
  CallTree tree;
  std::vector<Region> created_regions;  ///< they follow the defined ones
};

/// Facts about the whole run, which every worker has after the matching.
struct Overview {
  void merge(const Overview& other);

  std::uint64_t events = 0;
  std::optional<Ticks> begin;  ///< of the first record
  std::optional<Ticks> end;
  std::optional<Ticks> first_init_exit;
  std::optional<Ticks> last_finalize_entry;
  Fixed thread_time;  ///< of all threads
  std::uint64_t violations = 0;
  Fixed violation_sum;
  Ticks largest_violation = 0;
};

/// A cause's side of a wait in which one call waited for one other.
struct CausePoint {
  Ref cause;
  LocationId waiter;
  std::uint32_t point;  ///< the waiter's
  Compact completion;
};

/// Rows of a master thread that the page shows as single calls.
struct DetailRange {
  Rank rank;
  Stretch rows;
};

/// A wait for a lock or in a one-sided epoch. It is no point, so nothing traces it back.
struct UntracedWait {
  Metric metric;
  PathId path;
  LocationId location;
  Ticks enter;
  Ticks wait;
};

struct Share {
  explicit Share(const Context& context)
      : first_rank(context.partition.first_ranks[context.exchange.self()]),
        first_location(context.partition.first_locations[context.exchange.self()]),
        values(metric_count + context.definitions.counters.size()),
        tally(context.definitions.ticks_per_second) {}

  Thread& thread(LocationId location) { return threads[location - first_location]; }
  TracedProcess& process(Rank rank) { return processes[rank - first_rank]; }
  [[nodiscard]] const Region& region_of(const Definitions& definitions, PathId path) const {
    const std::size_t region = paths->tree[path].region;
    const std::size_t defined = definitions.regions.size();
    return region < defined ? definitions.regions[region] : paths->created_regions[region - defined];
  }
  void note_wait(const UntracedWait& wait) {
    tally.add(wait.metric, wait.path, wait.location, wait.wait);
    if (keeps_untraced_waits) untraced_waits.push_back(wait);
  }
  void note_violation(DefectKind kind, LocationId location, Ticks time, Ticks size) {
    defects.note(kind, location, time);
    ++overview.violations;
    overview.violation_sum += Fixed(static_cast<double>(size));
    overview.largest_violation = std::max(overview.largest_violation, size);
  }

  Rank first_rank;
  LocationId first_location;
  std::vector<Thread> threads;
  std::vector<ThreadRecords> records;
  std::vector<TracedProcess> processes;
  std::shared_ptr<const CallPaths> paths;
  Overview overview;

  // From the matching to the detection, each sorted by where it happens.
  Slice<Candidate> candidates;  ///< besides those in the receives; see `PairwiseWaits`
  Slice<Handshake> handshakes;
  // From the detection on.
  Slice<CausePoint> cause_points;
  std::vector<RankSet> subsets;
  std::vector<DetailRange> strips;

  // Results.
  Values values;
  Tally tally;
  Statistics statistics;
  Views views;
  DefectLog defects;
  bool keeps_untraced_waits = false;
  Column<UntracedWait> untraced_waits;
  std::vector<std::string> damaged_files;
};

}  // namespace scout
