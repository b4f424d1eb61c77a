// The threads of a team leave each barrier together, so what they save there reaches a replay through their master.
#pragma once

#include "analyzer/predict/changes.hpp"

namespace scout {

/// How long the threads of a process work between two meetings of their team. Waiting for locks is no work.
class TeamWork {
 public:
  TeamWork(const RecordedRun& run, const TracedProcess& process);

  /// What a barrier would cost less.
  struct Saving {
    Ticks if_even = 0;      ///< if all threads had the mean of the work before it
    Ticks if_unlocked = 0;  ///< if none had waited for a lock
    Ticks if_free = 0;      ///< if it ended when the last has come
  };
  /// These take a thread of the process, and one of its barriers.
  [[nodiscard]] Saving saving(std::size_t thread, std::size_t barrier) const;
  /// How much longer it worked than the mean of its team.
  [[nodiscard]] Ticks lateness(std::size_t thread, std::size_t barrier) const;

 private:
  struct Instance {
    Ticks last_enter;
    Ticks longest;  ///< with the waiting for locks
    Ticks most_work;
    Ticks all_work;
    std::uint32_t members;
    bool has_mpi;  ///< then others wait for more than work
  };

  void add_thread(const Thread& thread, const ThreadRecords& records, const Slice<SyncPoint>& points);

  const TracedProcess& process_;
  const Threading& threading_;
  Column<Instance> instances_;
  Column<Ticks> column_;
  std::vector<Slice<Ticks>> work_;  ///< by thread and barrier
};

/// What it takes a thread to start and to end one parallel region.
inline Ticks management_of(const Threading& threading, const Thread& thread, const Membership& member) {
  const auto [fork, join] = threading.management_time(thread, member);
  return fork + join;
}

}  // namespace scout
