// The parts of the matching.
#pragma once

#include "analyzer/match/match.hpp"

namespace scout {

/// A matching that is under way.
struct Matching {
  const Context& context;
  const LocalTrace& trace;
  ByRank<MpiRecords>& mpi;
  LocalReport& report;
  Matches matches;
  Column<Candidate> candidates = {};  ///< in any order
};

void match_messages(Matching& matching);
void match_collectives(Matching& matching);

/// A send on its way to the worker of its receiver.
struct SendEntry {
  static constexpr std::size_t batch_size = 32;

  Rank receiver;
  Rank sender;
  CommId comm;
  std::uint32_t tag;
  Ref posting;
  Ref completion;
  Ticks time;
  std::int64_t size;
  Ticks posting_enter;
  Ticks posting_leave;
  Ticks completion_enter;
  Ticks completion_leave;
  Position order;  ///< among the sends of its process
  RegionKind posting_kind;
  RegionKind completion_kind;
  bool is_synchronous;
};

/// A receive that left no record still takes a send. For each send to a process, in order of arrival: whether one does.
std::vector<bool> taken_by_blind_receives(const TracedProcess& process, const MpiRecords& mpi,
                                          std::span<const SendEntry> sends);

}  // namespace scout
