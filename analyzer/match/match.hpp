// The parts of the matching. Both add to the candidates, in any order; but a receive holds its own.
#pragma once

#include "analyzer/stages.hpp"

namespace scout {

void match_messages(const Context& context, Share& share, Column<Candidate>& candidates);
void match_collectives(const Context& context, Share& share, Column<Candidate>& candidates);

/// A send on its way to the worker of its receiver.
struct SendEntry {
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
  RegionKind completion_kind;
  bool is_synchronous;
};

/// A receive that left no record still takes a send. For each send to a process, in order of arrival: whether one does.
std::vector<bool> taken_by_blind_receives(const TracedProcess& process, std::span<const SendEntry> sends);

}  // namespace scout
