// The replay reads each location once, into a profile, a timeline and tables of records.
#pragma once

#include "analyzer/context.hpp"
#include "analyzer/focus/survey.hpp"
#include "analyzer/local_report.hpp"
#include "analyzer/local_trace.hpp"
#include "analyzer/replay/clock_correction.hpp"
#include "insight/lookup.hpp"
#include "model/devices.hpp"
#include "patterns/threads.hpp"

namespace scout {

/// An instance of a team of threads.
struct Team {
  Unaligned first_entry;  ///< into its parallel region
  std::uint32_t size;
  std::uint32_t master;         ///< a thread of the process, or `absent`
  std::uint32_t membership;     ///< the master's
  std::uint32_t first_barrier;  ///< among those of the process; those that all members have are numbered
};

/// The teams, barriers, locks and devices of one process.
struct Threading {
  /// The master's fork of a team, if it has one.
  [[nodiscard]] const Fork* fork_of(const Team& team) const {
    if (team.master == absent) return nullptr;
    return &records[team.master].forks[records[team.master].memberships[team.membership].fork];
  }
  [[nodiscard]] std::pair<Ticks, Ticks> management_time(const Thread& thread, const Membership& member) const {
    const Fork* fork = fork_of(teams[member.team]);
    return fork == nullptr ? std::pair<Ticks, Ticks>() : fork_and_join_time(*fork, thread.call_at(member.region));
  }

  std::vector<ThreadRecords> records;  ///< by thread; none if the process has neither teams nor locks
  Slice<Team> teams;
  std::uint32_t largest_team = 1;
  std::uint32_t barrier_instances = 0;
  std::vector<DeviceRecords> devices;  ///< by thread or stream; none if the process has no such records
};

struct Replay {
  LocalTrace trace;
  ByRank<MpiRecords> mpi;
  ByRank<Threading> threading;
  ByLocation<Survey> surveys;
};

/// How the trace is read.
struct Reading {
  const ClockCorrection& correction;
  FocusedTime focus;
  const CodePattern* watched;  ///< the function whose visits the surveys list; only without a focus
};

/// Adds the profile and the counts to the report.
Replay replay(const Context& context, const Reading& reading, LocalReport& report);

}  // namespace scout
