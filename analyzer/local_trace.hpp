// One worker's part of a trace: which call each of its threads was in, and when.
#pragma once

#include <memory>

#include "analyzer/focus/intervals.hpp"
#include "model/by_id.hpp"
#include "model/definitions.hpp"
#include "model/tables.hpp"

namespace scout {

/// A rank. In the tables of a process, the positions of each thread follow those of the thread before.
struct TracedProcess {
  [[nodiscard]] const Thread& master() const { return threads.front(); }
  [[nodiscard]] const Thread& thread_at(Position position) const {
    if (position < master().positions) return master();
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
  [[gnu::always_inline]] void prefetch_call_at(Position position) const {
    if (position < master().positions) __builtin_prefetch(&master().calls[master().row_at(position)]);
  }
  [[nodiscard]] bool is_in_focus(Position position) const {
    const Thread& thread = thread_at(position);
    return scout::is_in_focus(thread.focus_edges.rows(), position - thread.first_position);
  }

  Rank rank;
  std::span<Thread> threads;
};

/// The rows that lie on one thread, of a table of its process that is sorted by the position `where`.
template <class Row>
std::span<Row> rows_on(const Thread& thread, const Slice<Row>& table, Position Row::*where) {
  std::span<Row> rest = table.rows();
  take_while(rest, [&](const Row& row) { return row.*where < thread.first_position; });
  return take_while(rest, [&](const Row& row) { return row.*where < thread.first_position + thread.positions; });
}

/// The call paths of all workers.
struct CallPaths {
  [[nodiscard]] const Region& region_of(const Definitions& definitions, PathId path) const {
    const std::size_t region = tree[path].region;
    const std::size_t defined = definitions.regions.size();
    return region < defined ? definitions.regions[region] : created_regions[region - defined];
  }

  CallTree tree;
  std::vector<Region> created_regions;  ///< they follow the defined ones
};

struct LocalTrace {
  [[nodiscard]] std::size_t path_count() const { return paths->tree.size(); }

  ByLocation<Thread> threads;
  ByRank<TracedProcess> processes;
  std::shared_ptr<const CallPaths> paths;
  FocusedTime focus;  ///< all times of the tables are focused ones
};

}  // namespace scout
