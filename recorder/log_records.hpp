// What each kind of record in a log holds. A call is an Enter, the records of what it did, and a Leave.
#pragma once

#include <cstdint>
#include <span>

#include "calls.hpp"
#include "hooks.hpp"
#include "log_format.hpp"

namespace scout::recorder {

/// Names a communicator or a window. All members compute the same one.
using Identity = std::uint64_t;
inline constexpr Identity world_identity = 1;
inline constexpr Identity self_identity = 2;
/// The number of a request has that of its thread above this many bits.
inline constexpr int request_thread_shift = 44;

/// Sites have one range of numbers for MPI's functions and OpenMP's constructs.
inline constexpr std::uint32_t first_construct = 1 << 16;
constexpr Function as_function(Construct construct) {
  return Function{first_construct + static_cast<std::uint32_t>(construct)};
}
constexpr bool is_construct(Function function) { return function >= Function{first_construct}; }

/// The values are those of OTF2_CollectiveOp.
enum class Op : std::uint32_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  allreduce,
  reduce,
  reduce_scatter,
  scan,
  exscan,
  reduce_scatter_block,
  create_handle,
  destroy_handle,
};
enum class Direction : std::uint32_t { send, receive };
enum class Epoch : std::uint16_t { access, exposure };
enum class Access : std::uint32_t { put, get, accumulate, fetch, swap };
enum class FileOp : std::uint32_t { open_to_read, open_to_write, open_for_both, close, read, write, other };

// Ranks that are none, with the values of OTF2.
inline constexpr std::uint32_t no_rank = 0xffff'ffff;
inline constexpr std::uint32_t root_is_self = 0xffff'fffe;
inline constexpr std::uint32_t root_in_this_group = 0xffff'fffd;
inline constexpr std::uint32_t any_tag = 0xffff'ffff;

namespace record {
#pragma pack(push, 4)

/// What an operation needs of other ranks, as far as its arguments tell before it ends.
struct Need {
  enum class Type : std::uint32_t { send, receive, probe, collective, window_collective } type;
  std::uint32_t peer;  ///< or the root; no_rank: any, or none
  std::uint32_t tag;
  Identity scope;  ///< a communicator or a window; 0: any

  bool operator==(const Need&) const = default;
};

/// The tail of the Request that starts a non-blocking operation. A Message has its need, and only the handle as its
/// tail. Older logs have neither.
struct Posting {
  Need need;
  std::uint64_t handle;  ///< the bytes of the MPI_Request, then zeros
};

/// The tail is the Needs of a blocking call. It is taken back when the call returns, so only one that never did keeps
/// it. In a run of probes it stays, and covers all of them so far.
struct Awaited {
  static constexpr Kind kind = Kind::awaited;
  std::uint32_t needs;
};

/// Likewise for MPI_Wait and its like. The tail is their MPI_Requests.
struct AwaitedRequests {
  static constexpr Kind kind = Kind::awaited_requests;
  std::uint32_t handle_size;
};

/// The executable or a shared library. The tail is its path, and from version 3 on a zero and its `build` in decimal.
struct Module {
  static constexpr Kind kind = Kind::module;

  /// Tells a file from the one that replaced it. It is 0 without a GNU build id.
  static std::uint64_t build(std::span<const unsigned char> build_id) {
    std::uint64_t digest = 0;
    for (const unsigned char byte : build_id) digest = digest * 257 + byte;
    return digest;
  }

  Address bias;
  Address begin;
  Address end;
};

/// A Python function, which sites name by `address`. The tail is its name, a zero, and its file.
struct ScriptFunction {
  static constexpr Kind kind = Kind::script_function;
  Address address;
  std::uint32_t line;
};

/// An MPI function or a construct, with its callers. Sites are numbered from 0. The tail is the callers, innermost
/// first.
struct Site {
  static constexpr Kind kind = Kind::site;
  Function function;
  std::uint32_t is_script;
};

/// The tail is the interrupted instruction, then its callers if it was safe to look for them.
struct Sample {
  static constexpr Kind kind = Kind::sample;
  std::uint32_t periods;
};

struct Enter {
  static constexpr Kind kind = Kind::enter;
  std::uint32_t site;
  Nanoseconds time;
};

struct Leave {
  static constexpr Kind kind = Kind::leave;
  Nanoseconds time;
};

/// All calls from one site in a run of polls that found nothing, as if they were one. Only older logs have it.
struct Polls {
  static constexpr Kind kind = Kind::polls;
  std::uint32_t site;
  Nanoseconds before;  ///< the time since the end of the previous call
  Nanoseconds inside;
};

/// The same, with the time since the end of the previous call in two parts.
struct SplitPolls {
  static constexpr Kind kind = Kind::split_polls;
  std::uint32_t site;
  Nanoseconds work;
  Nanoseconds idle;
  Nanoseconds inside;
};

/// The next call is a poll too, and ends the run. Only older logs have it.
struct LastPoll {
  static constexpr Kind kind = Kind::last_poll;
  std::uint32_t follows_idle_time;
};

/// The same, with the idle part of the time since the end of the previous call.
struct SplitLastPoll {
  static constexpr Kind kind = Kind::split_last_poll;
  Nanoseconds idle;
};

/// MPI_Pcontrol, which lies between two calls.
struct Switch {
  static constexpr Kind kind = Kind::measurement_switch;
  std::uint32_t is_on;
  Nanoseconds time;
};

/// A thread begins to run the program's code. Without this, it does so from its first MPI call, or only in teams.
struct ThreadBegin {
  static constexpr Kind kind = Kind::thread_begin;
  Nanoseconds time;
};

/// It ends, or ends the process.
struct ThreadStop {
  static constexpr Kind kind = Kind::thread_stop;
  Nanoseconds time;
};

/// The log may go on with another thread.
struct ThreadEnd {
  static constexpr Kind kind = Kind::thread_end;
};

/// Written by the first member. The tail is the world ranks of its group, then those of the remote group, if any.
struct Communicator {
  static constexpr Kind kind = Kind::communicator;
  Identity identity;
  std::uint32_t size;
};

struct Window {
  static constexpr Kind kind = Kind::window;
  Identity identity;
  Identity communicator;
};

/// The start of a send, or the end of a receive.
struct Message {
  static constexpr Kind kind = Kind::message;
  Direction direction;
  std::uint32_t peer;
  std::uint32_t tag;
  Identity communicator;
  std::uint64_t bytes;
  std::uint64_t request;  ///< 0 in a blocking call
};

/// The other end of a non-blocking operation.
struct Request {
  static constexpr Kind kind = Kind::request;
  enum class Step : std::uint32_t {
    receive_posted,
    collective_posted,
    send_completed,
    cancelled,
    read_posted,
    write_posted,
    file_tested,
    file_completed,
  } step;
  std::uint64_t request;
};

/// The end of a collective.
struct Collective {
  static constexpr Kind kind = Kind::collective;
  Op op;
  std::uint32_t root;
  Identity communicator;
  std::uint64_t sent;
  std::uint64_t received;
  std::uint64_t request;  ///< 0 in a blocking call
};

struct WindowCollective {
  static constexpr Kind kind = Kind::window_collective;
  Op op;
  Identity window;
};

/// If it opens the epoch, the tail is the world ranks of its group.
struct EpochBound {
  static constexpr Kind kind = Kind::epoch;
  Epoch epoch;
  std::uint16_t opens;
  Identity window;
};

struct Lock {
  static constexpr Kind kind = Kind::lock;
  enum class Step : std::uint32_t { shared, exclusive, release } step;
  std::uint32_t target;  ///< no_rank: all
  Identity window;
};

struct Transfer {
  static constexpr Kind kind = Kind::transfer;
  Access access;
  std::uint32_t target;
  Identity window;
  std::uint64_t sent;
  std::uint64_t received;
};

/// A blocking call that all members of a file's communicator make.
struct FileCollective {
  static constexpr Kind kind = Kind::file_collective;
  FileOp op;
  Identity communicator;
  std::uint64_t bytes;  ///< as requested
};

/// The tail is the words of the process's command line, each ended by a zero.
struct Command {
  static constexpr Kind kind = Kind::command;
};

/// The call communicated, and no record says how.
struct Unknown {
  static constexpr Kind kind = Kind::unknown;
};

struct Abort {
  static constexpr Kind kind = Kind::abort;
  std::int32_t code;
};

/// Follows MPI_Finalize. The tail is the number of Leaves and TeamBegins in each log of the process, which shows if one
/// lacks its end.
struct ProcessEnd {
  static constexpr Kind kind = Kind::process_end;
  std::uint32_t logs;
};

/// The tail is the bytes of the thread's cpu_set_t.
struct Binding {
  static constexpr Kind kind = Kind::binding;
  std::uint32_t cpus_of_node;
};

/// How long the thread was off the CPU since the last such record. Any long spell ended just before `time`.
struct OffCpu {
  static constexpr Kind kind = Kind::off_cpu;
  Nanoseconds time;
  Nanoseconds preempted;  ///< it could have run
  Nanoseconds blocked;
};

/// So many samples have found the thread in the recorder since the last such record.
struct Overhead {
  static constexpr Kind kind = Kind::overhead;
  std::uint32_t periods;
};

/// The tail is Python's functions, innermost first. They also stand for the callers of the routines since the last such
/// record, so there may be no periods.
struct ScriptSample {
  static constexpr Kind kind = Kind::script_sample;
  std::uint32_t periods;
  std::uint32_t line;  ///< of the innermost
};

/// The file of the next routine. The tail is its path.
struct FileName {
  static constexpr Kind kind = Kind::file_name;
};

/// Written when it has returned. These are numbered from 0. The tail is the callers, if they are known.
struct Routine {
  static constexpr Kind kind = Kind::routine_call;
  recorder::Routine routine;
  Nanoseconds enter;  ///< 0 if it was not timed
  Nanoseconds leave;
  std::uint64_t bytes;
};

/// Further calls like an earlier one, which were not timed.
struct FoldedCalls {
  static constexpr Kind kind = Kind::folded_calls;
  std::uint32_t like;
  std::uint32_t calls;
  std::uint64_t bytes;
};

/// A sample in such a call.
struct FileSample {
  static constexpr Kind kind = Kind::file_sample;
  std::uint32_t periods;
  std::uint32_t like;
};

struct Fork {
  static constexpr Kind kind = Kind::fork;
  std::uint32_t site;
  Nanoseconds time;
};

/// On each member, the master too. A worker does not see the end of its team: that is the master's Join.
struct TeamBegin {
  static constexpr Kind kind = Kind::team_begin;
  Team team;
  Nanoseconds time;
};

/// Like an Enter. The one that ends a parallel region has no Leave.
struct ImplicitBarrier {
  static constexpr Kind kind = Kind::implicit_barrier;
  Nanoseconds time;
};

struct Join {
  static constexpr Kind kind = Kind::join;
  Nanoseconds time;
};

/// Of a task that does not run within another.
struct TaskBegin {
  static constexpr Kind kind = Kind::task_begin;
  Address function;
  Nanoseconds time;
};

struct TaskEnd {
  static constexpr Kind kind = Kind::task_end;
  Nanoseconds time;
};

/// In a call that found an OpenMP lock taken. The turns of a lock ascend.
struct LockAcquired {
  static constexpr Kind kind = Kind::lock_acquired;
  std::uint32_t lock;
  std::uint32_t turn;
};

/// Between calls, if another thread waits for the lock.
struct LockReleased {
  static constexpr Kind kind = Kind::lock_released;
  Construct construct;
  std::uint32_t lock;
  std::uint32_t turn;
  Nanoseconds time;
};

#pragma pack(pop)
}  // namespace record
}  // namespace scout::recorder
