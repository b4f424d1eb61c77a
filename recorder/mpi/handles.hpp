// What the recorder knows about the program's MPI handles. All threads share it.
#pragma once

#include <mpi.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>
#include <optional>
#include <vector>

#include "handlers.hpp"

namespace scout::recorder {

/// Locks only if threads may call MPI at the same time.
class MpiMutex {
 public:
  static inline bool is_needed = true;

  void lock() {
    if (is_needed) mutex_.lock();
  }
  void unlock() {
    if (is_needed) mutex_.unlock();
  }

 private:
  std::mutex mutex_;
};

/// MPI may give a handle out again as soon as it is freed. So take it out before the call that frees it.
template <class Handle, class Value>
class HandleTable {
 public:
  void put(Handle handle, const Value& value) {
    const std::lock_guard lock(mutex_);
    values_.insert_or_assign(handle, value);
  }
  std::optional<Value> find(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(handle);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }
  std::optional<Value> take(const Handle* handle) {
    if (handle == nullptr) return std::nullopt;
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(*handle);
    if (found == values_.end()) return std::nullopt;
    const Value value = found->second;
    values_.erase(found);
    return value;
  }

 private:
  MpiMutex mutex_;
  boost::unordered_flat_map<Handle, Value> values_;
};

struct Communicator {
  Identity identity = 0;
  int rank = 0;
  int size = 0;
  int peers = 0;  ///< the size of the remote group, or else of its own
  bool is_inter = false;
  std::uint64_t children = 0;
};

void define_builtin_communicators();
/// None if it reaches outside MPI_COMM_WORLD. The call is then marked as unknown.
std::optional<Communicator> find_communicator(Call& call, MPI_Comm comm);
/// Defines a communicator that only the trace has. All members of `comm`, which is known, do so.
Identity define_copy(Call& call, MPI_Comm comm);
/// For the next communicator or window that all members of `parent` create.
std::optional<Identity> next_child(MPI_Comm parent);
std::vector<int> world_ranks(MPI_Group group);

/// Before a blocking call that all members of a communicator make.
inline void await_members(Call& call, Identity communicator, int root = -1) {
  call.await(
      {record::Need::Type::collective, root < 0 ? no_rank : static_cast<std::uint32_t>(root), any_tag, communicator});
}

/// A non-blocking operation, with the record that is yet to be completed and logged.
struct Operation {
  /// The record of a receive comes from its status, unless it is described already.
  enum class Type : std::uint8_t { send, receive, described_receive, collective, read, write } type;
  bool shares_request = false;  ///< with the next operation
  record::Message message{};
  record::Collective collective{};

  [[nodiscard]] bool is_receive() const { return type == Type::receive || type == Type::described_receive; }
  [[nodiscard]] bool is_on_file() const { return type == Type::read || type == Type::write; }
};

/// Logs the start of an operation, and keeps it until it completes. A persistent one starts only in MPI_Start.
void post(Call& call, NewRequest started, const Operation& operation);
/// Whether a receive with this result took a message. One that was too long for the buffer is gone too.
bool took_message(int result);
/// Logs the receives that the program freed while they were active, and that have completed since.
void log_freed_receives(Call& call);
/// The same before MPI ends, which also frees the rest.
void release_freed_receives(Call& call);
void log_receive(Call& call, Identity communicator, const MPI_Status& status, std::uint64_t request = 0);

/// Wildcard receives need their status, whether or not the program wants it.
inline void ensure_statuses(Thread& thread, MPI_Status*& statuses, const MPI_Status* ignored, int count) {
  if (statuses != ignored || count <= 0) return;
  statuses = room_for<MPI_Status>(thread.statuses, count).data();
}
inline void ensure_status(Thread& thread, MPI_Status*& status) {
  ensure_statuses(thread, status, MPI_STATUS_IGNORE, 1);
}

/// A call overwrites the handles that it completes, and Open MPI may start a request under a new one. Without
/// `is_new`, it returns the last copy.
inline std::span<MPI_Request> copy_handles(Thread& thread, int count, const MPI_Request* requests, bool is_new = true) {
  const std::span handles = room_for<MPI_Request>(thread.handles, requests != nullptr ? count : 0);
  for (std::size_t i = 0; is_new && i < handles.size(); ++i) handles[i] = requests[i];
  return handles;
}

}  // namespace scout::recorder
