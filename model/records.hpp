// The tables of MPI and thread records, from the replay until the waits are known.
#pragma once

#include <cstdint>

#include "model/tables.hpp"

namespace scout {

/// A communicator and a world rank. Either is not valid if the record named an undefined one.
struct Link {
  CommId comm;
  Rank peer;
};

struct Envelope {
  std::uint32_t link;  ///< `absent` if the request was cancelled or never completed
  std::uint32_t tag;
  Compact size;
};

struct Send {
  Position posting;
  Position completion;
  Compact offset;  ///< the time of the posting record, from the Enter of its call
  Envelope envelope;
};

struct Posted {
  Position posting;
  Envelope envelope;
};

/// The send that a receive was matched with.
struct MatchedSend {
  Ref send;
  Compact flight;  ///< from the send record to the receive record
  Compact wait;    ///< of a late sender, or 0; negative if the message is empty
  Compact lag;     ///< from the Leave of the send's call to that of the receive's
};

struct Receive {
  Position completion;
  Compact offset;  ///< the time of the completion record, from the Enter of its call
  union {
    Posted posted;        ///< until the matching
    MatchedSend matched;  ///< from then on
  };
};

/// What remains of a send after the matching.
struct PostedSend {
  Position posting;  ///< `absent` if nothing was sent
  Compact offset;
  Rank receiver;
};

/// A probe, at its Leave, and the receive that it belongs to.
struct Probe {
  Position position;
  Position receive_posting;
};

/// A process numbers its collectives on each communicator or window separately in each of these.
enum class Sequence : std::uint8_t {
  blocking,
  blocking_handle,
  nonblocking,
  nonblocking_handle,
  init,
  finalize,
  window,
  file,
  none,  ///< cancelled, never completed or ignored
};

constexpr bool is_blocking(Sequence sequence) {
  return sequence != Sequence::nonblocking && sequence != Sequence::nonblocking_handle;
}

struct Operands {
  std::uint32_t scope;  ///< a communicator or a window
  std::uint32_t root;
};

/// A dependency within a collective. Its logical receivers cannot end before all of its logical senders have begun.
struct DependencyId {
  WorkerId owner;  ///< of the instance; it numbers the dependencies
  std::uint32_t number;
};

/// The part that one member has in the dependencies of its collective.
struct DependencyRole {
  bool is_complete : 1;
  bool is_inferred : 1;
  bool is_awaited : 1;
  bool awaits : 1;
  bool is_inter : 1;  ///< it then awaits the dependency of the other side, whose number differs in the last bit
  bool is_scan : 1;   ///< it then awaits the dependency of the member before it
  bool relays : 1;    ///< whether its dependency, once met, is a logical sender of the next
};

struct Collective {
  Position posting;
  Position completion;
  Compact begin_offset;  ///< from the Enter of the posting call
  Compact end_offset;    ///< from the Enter of the completing call
  union {
    Operands operands;        ///< until the matching
    DependencyId dependency;  ///< from then on
  };
  Sequence sequence;
  std::uint8_t operation;  ///< as OTF2 numbers them
  bool sends : 1;
  bool receives : 1;
  DependencyRole role;
};

struct WindowRecord {
  enum class Kind : std::uint8_t { collective, start, complete, post, wait, test, lock, unlock, transfer };

  Position position;
  Compact offset;
  std::uint32_t window;
  std::uint32_t target;  ///< a world rank, `absent` for all; or a group
  Kind kind;
  bool is_exclusive;
};

/// One thread's part in one instance of a team.
struct Membership {
  Ticks begin;
  Compact duration;
  std::uint32_t team;  ///< the team's communicator; once its instances are formed, one of those
  Position begin_position;
  Position end_position;
  Position region;          ///< the Enter of its parallel region, or `absent`
  std::uint32_t leave_row;  ///< the last call row before that region's Leave
  std::uint32_t fork;       ///< on the team's master; otherwise `absent`
  std::uint32_t depth;
};

struct Fork {
  Ticks time;
  Compact duration;  ///< until the join
  Position position;
  Position join;   ///< or `absent`
  LocalPath path;  ///< that encloses it
};

struct Barrier {
  std::uint32_t membership;
  std::uint32_t instance;  ///< its number in the team; once the instances are formed, in the process, or `absent`
  Position enter;
  Position leave;
};

/// A time in which a thread ran explicit tasks within a barrier.
struct TaskRun {
  Ticks begin;
  Ticks end;
};

struct LockRecord {
  Ticks time;  ///< of a release; for an acquisition, the Enter of its call
  Compact offset;
  Position position;  ///< `absent` unless waits for locks are traced
  std::uint32_t lock;
  std::uint32_t order;
  LocalPath path;
  bool is_pthread;
  bool is_release;
};

/// A thread's records of OpenMP and POSIX threads.
struct ThreadRecords {
  Slice<Membership> memberships;
  Slice<Fork> forks;
  Slice<Barrier> barriers;  ///< by Enter
  Slice<TaskRun> task_runs;
  Slice<LockRecord> locks;
};

/// The MPI records of a thread or of a process, in posting order.
struct MpiRecords {
  Slice<Link> links;
  Slice<Send> sends;
  Slice<Receive> receives;
  Slice<Collective> collectives;
  Slice<Probe> probes;             ///< by receive
  Slice<Position> blind_receives;  ///< calls of MPI_Mrecv that left no record: "blind" receives
  Slice<WindowRecord> window_records;
};

}  // namespace scout
