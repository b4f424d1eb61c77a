// The handlers that record a call, which the table in calls.hpp chooses from. Each lets the call proceed, and logs what
// it did if it succeeded. Arguments are read only where MPI calls them significant.
//
// A `request` makes an operation non-blocking, and a `flag` makes it a poll. A status that is taken by reference is
// replaced if the program ignores it.
#pragma once

#include <mpi.h>

#include <optional>

#include "call.hpp"

namespace scout::recorder {

/// An array of counts of either width, or none.
struct Counts {
  Counts() = default;
  Counts(const int* counts) : small(counts) {}
  Counts(const MPI_Count* counts) : large(counts) {}

  const int* small = nullptr;
  const MPI_Count* large = nullptr;
};

/// The data for each peer: the same for all, or by arrays of counts and perhaps of types.
class Amount {
 public:
  Amount() = default;
  Amount(MPI_Count count, MPI_Datatype type) : count_(count), type_(type) {}
  Amount(Counts counts, MPI_Datatype type) : counts_(counts), type_(type) {}
  Amount(Counts counts, const MPI_Datatype* types) : counts_(counts), types_(types) {}

  [[nodiscard]] std::uint64_t bytes(int peer = 0) const;
  [[nodiscard]] std::uint64_t total_bytes(int peers) const;

 private:
  MPI_Count count_ = 0;
  Counts counts_;
  MPI_Datatype type_{};
  const MPI_Datatype* types_ = nullptr;
};

/// The request that a call returns, if it has one.
struct NewRequest {
  NewRequest(const MPI_Request* request = nullptr, bool persists = false) : handle(request), is_persistent(persists) {}

  const MPI_Request* handle;  ///< null in a blocking call
  bool is_persistent;
};
inline NewRequest persistent(const MPI_Request* request) { return {request, true}; }

// session.cpp
void initialize(Call& call);
void finalize(Call& call);
void abort_job(Call& call, int code);
void switch_measurement(Call& call, int level);

// messages.cpp
struct Envelope {
  MPI_Count count;
  MPI_Datatype type;
  int peer;
  int tag;
  MPI_Comm comm;
};
/// The other end of a message. That of a receive may have wildcards.
struct Partner {
  int peer;
  int tag;
  MPI_Comm comm;
};
void send(Call& call, const Envelope& message, NewRequest request = {});
void receive(Call& call, const Partner& from, MPI_Status*& status);
void post_receive(Call& call, const Partner& from, NewRequest request);
void exchange(Call& call, const Envelope& message, const Partner& from, MPI_Status*& status);
void post_exchange(Call& call, const Envelope& out, const Envelope& in, const MPI_Request* request);
bool probe(Call& call, const Partner& from, const int* flag = nullptr);
void match(Call& call, const Partner& from, const MPI_Message* message, const int* flag = nullptr);
void receive_matched(Call& call, const MPI_Message* message, MPI_Status*& status);
void post_matched(Call& call, const MPI_Message* message, const MPI_Request* request);

// requests.cpp
void start(Call& call, int count, const MPI_Request* requests);
void complete_one(Call& call, const MPI_Request* request, MPI_Status*& status, const int* flag = nullptr);
void complete_any(Call& call, int count, const MPI_Request* requests, const int* index, MPI_Status*& status,
                  const int* flag = nullptr);
void complete_all(Call& call, int count, const MPI_Request* requests, MPI_Status*& statuses, const int* flag = nullptr);
void complete_some(Call& call, int count, const MPI_Request* requests, const int* done, const int* indices,
                   MPI_Status*& statuses, const int* flag = nullptr);
void post_file_read(Call& call, const MPI_Request* request);
void post_file_write(Call& call, const MPI_Request* request);
void cancel(Call& call, const MPI_Request* request);
void inspect(Call& call, MPI_Request request, MPI_Status*& status, const int* flag);
void free_request(Call& call, MPI_Request* request);

// collectives.cpp
void barrier(Call& call, MPI_Comm comm, NewRequest request = {});
void one_to_all(Call& call, Op op, const Amount& out, const Amount& in, int root, MPI_Comm comm,
                NewRequest request = {});
void all_to_one(Call& call, Op op, const Amount& out, const Amount& in, int root, MPI_Comm comm,
                NewRequest request = {});
void all_to_all(Call& call, Op op, const void* data, const Amount& out, const Amount& in, MPI_Comm comm,
                NewRequest request = {});
void reduce_scatter(Call& call, Op op, const Amount& blocks, MPI_Comm comm, NewRequest request = {});
void scan(Call& call, Op op, const Amount& data, MPI_Comm comm, NewRequest request = {});
void neighborhood(Call& call, Op op, const Amount& out, const Amount& in, MPI_Comm comm, NewRequest request = {});

// files.cpp
void open_file(Call& call, MPI_Comm comm, int mode, const MPI_File* file);
void close_file(Call& call, const MPI_File* file);
/// For a blocking call that all members of the file's communicator make.
void use_file(Call& call, MPI_File file, FileOp op = FileOp::other, const Amount& data = {});

// communicators.cpp
/// For a call that all members of `parent` make.
void derive(Call& call, MPI_Comm parent, const MPI_Comm* made);
void derive_later(Call& call, MPI_Comm parent, const MPI_Comm* made);
/// For a call that only the members of the new communicator have in common.
void create_from_members(Call& call, int tag, const MPI_Comm* made);
void free_communicator(Call& call, const MPI_Comm* comm);

// windows.cpp
void create_window(Call& call, MPI_Comm comm, const MPI_Win* win);
void free_window(Call& call, const MPI_Win* win);
void fence(Call& call, MPI_Win win);
void open_epoch(Call& call, Epoch epoch, MPI_Group group, MPI_Win win);
void close_epoch(Call& call, Epoch epoch, MPI_Win win, const int* flag = nullptr);
void lock(Call& call, int type, std::optional<int> target, MPI_Win win);
void unlock(Call& call, std::optional<int> target, MPI_Win win);
void transfer(Call& call, Access access, const Amount& out, const Amount& in, int target, MPI_Win win);
inline Amount operand(MPI_Count count, MPI_Datatype type, MPI_Op op) { return {op == MPI_NO_OP ? 0 : count, type}; }

/// For a call that communicates in a way that is not understood. It is reported, and its time counts as MPI's.
inline void unknown(Call& call, const int* flag = nullptr) {
  call.mark_unknown();
  call.poll(flag);
}
/// The same for one whose name starts with `MPIX_`.
inline void extension(Call& call) { unknown(call); }

/// The flag of a call that programs spin on, and that has nothing to report.
inline constexpr int never = 0;

}  // namespace scout::recorder
