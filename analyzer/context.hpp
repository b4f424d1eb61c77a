// What all stages know, and none changes.
#pragma once

#include "analyzer/partition.hpp"
#include "analyzer/progress.hpp"
#include "model/by_id.hpp"
#include "patterns/registry.hpp"
#include "scout/analysis.hpp"

namespace scout {

struct Context {
  [[nodiscard]] Rank rank_of(LocationId location) const { return definitions.system.locations[location].rank; }
  [[nodiscard]] WorkerId owner(Rank rank) const { return partition.owners[rank]; }
  [[nodiscard]] WorkerId owner(LocationId location) const { return owner(rank_of(location)); }
  [[nodiscard]] PatternMask mask() const { return {options.classic, options.late_receiver}; }
  [[nodiscard]] bool follows_devices() const { return definitions.has_accelerators && mask().finds(WaitKind::device); }
  void begin_stage(const char* name) const { progress.begin(exchange, name); }

  /// An empty table with a place for each of this worker's ranks, or locations.
  template <class T>
  [[nodiscard]] ByRank<T> by_rank() const {
    return table_for<T>(partition.first_ranks);
  }
  template <class T>
  [[nodiscard]] ByLocation<T> by_location() const {
    return table_for<T>(partition.first_locations);
  }

  Exchange& exchange;
  Progress& progress;
  const std::filesystem::path& anchor;
  const Options& options;
  const Definitions& definitions;
  const Partition& partition;

 private:
  template <class T, class IdType>
  [[nodiscard]] ById<IdType, T> table_for(const std::vector<IdType>& firsts) const {
    return {firsts[exchange.self()], std::vector<T>(firsts[exchange.self() + 1] - firsts[exchange.self()])};
  }
};

}  // namespace scout
