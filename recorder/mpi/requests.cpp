// Follows requests from their start to their completion.
#include <atomic>
#include <deque>
#include <utility>

#include "handles.hpp"

namespace scout::recorder {
namespace {

using Step = record::Request::Step;

struct Active {
  Operation operation;
  std::uint64_t request;
  bool is_cancelling = false;
  bool is_logged = false;  ///< the program has seen it complete, but still holds the request
};

/// The operations under way. A handle can stand for several: MPI libraries return the same one for all sends that
/// finish at once, and give a handle to one thread before another has logged that it is done with it. So a thread takes
/// the oldest operation of its own, or else the oldest of another.
class ActiveRequests {
 public:
  void add(MPI_Request handle, std::uint32_t thread, const Operation& operation, std::uint64_t request) {
    const std::lock_guard lock(mutex_);
    Entry* entry = spare_ != nullptr ? std::exchange(spare_, spare_->next) : &entries_.emplace_back();
    entry->active.operation = operation;
    entry->active.request = request;
    entry->active.is_cancelling = entry->active.is_logged = false;
    entry->thread = thread;
    entry->next = nullptr;
    if (by_handle_.size() > 2 * entries_.size() + 1024) [[unlikely]]
      erase_if(by_handle_, [](const auto& each) { return each.second.first == nullptr; });
    Queue& queue = by_handle_[handle];
    (queue.first == nullptr ? queue.first : queue.last->next) = entry;
    queue.last = entry;
    if (operation.is_on_file()) ++files_;
  }

  std::optional<Active> take(MPI_Request handle, std::uint32_t thread) {
    const std::lock_guard lock(mutex_);
    const auto found = by_handle_.find(handle);
    if (found == by_handle_.end() || found->second.first == nullptr) return std::nullopt;
    Queue& queue = found->second;
    const auto [before, entry] = queue.find(thread);
    (before == nullptr ? queue.first : before->next) = entry->next;
    if (entry == queue.last) queue.last = before;
    entry->next = std::exchange(spare_, entry);
    if (entry->active.operation.is_on_file()) --files_;
    return entry->active;
  }

  /// The request of one of these handles if all that are active are on files, or else 0.
  std::uint64_t file_request(std::span<const MPI_Request> handles, std::uint32_t thread) {
    const std::lock_guard lock(mutex_);
    std::uint64_t request = 0;
    for (MPI_Request handle : handles) {
      const Active* active = find(handle, thread);
      if (active == nullptr) continue;
      if (!active->operation.is_on_file()) return 0;
      request = active->request;
    }
    return request;
  }
  [[nodiscard]] bool has_files() const { return files_.load(std::memory_order_relaxed) > 0; }

  /// Sets a flag of the operation. Returns what it was before.
  std::optional<Active> mark(MPI_Request handle, std::uint32_t thread, bool Active::*flag) {
    const std::lock_guard lock(mutex_);
    Active* active = find(handle, thread);
    if (active == nullptr) return std::nullopt;
    const Active before = *active;
    active->*flag = true;
    return before;
  }

 private:
  struct Entry {
    Active active;
    std::uint32_t thread;
    Entry* next;
  };
  /// Those of one handle, oldest first. An empty one is kept for a while, since MPI soon gives its handle out again.
  struct Queue {
    /// Returns the entry before it too, if there is one. A long queue is of sends that have finished, so any will do.
    [[nodiscard]] std::pair<Entry*, Entry*> find(std::uint32_t thread) const {
      constexpr int longest_search = 64;
      Entry* before = nullptr;
      Entry* entry = first;
      for (int i = 0; i < longest_search && entry != nullptr; ++i, before = std::exchange(entry, entry->next)) {
        if (entry->thread == thread) return {before, entry};
      }
      return {nullptr, first};
    }

    Entry* first = nullptr;
    Entry* last = nullptr;
  };

  Active* find(MPI_Request handle, std::uint32_t thread) {
    const auto found = by_handle_.find(handle);
    Entry* entry = found != by_handle_.end() ? found->second.find(thread).second : nullptr;
    return entry != nullptr ? &entry->active : nullptr;
  }

  MpiMutex mutex_;
  boost::unordered_flat_map<MPI_Request, Queue> by_handle_;
  std::deque<Entry> entries_;
  Entry* spare_ = nullptr;
  std::atomic<int> files_ = 0;
};

/// Receives that the program freed while they were active. Each still takes a message, and only its status tells
/// which. So the recorder holds the request in the program's place until it completes.
struct FreedReceives {
  std::mutex mutex;
  std::deque<std::pair<MPI_Request, Active>> requests;
  std::atomic<bool> has_any = false;
};

auto& active_requests = *new ActiveRequests;
auto& persistent_requests = *new HandleTable<MPI_Request, Operation>;
auto& freed_receives = *new FreedReceives;

void log_completion(Call& call, Active& active, const MPI_Status& status) {
  auto& [operation, request, is_cancelling, is_logged] = active;
  if (is_logged) return;
  int cancelled = 0;
  if (is_cancelling && !operation.is_on_file()) PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0) return call.log(record::Request{Step::cancelled, request});
  switch (operation.type) {
    case Operation::Type::send: return call.log(record::Request{Step::send_completed, request});
    case Operation::Type::receive: return log_receive(call, operation.message.communicator, status, request);
    case Operation::Type::described_receive: operation.message.request = request; return call.log(operation.message);
    case Operation::Type::collective: operation.collective.request = request; return call.log(operation.collective);
    case Operation::Type::read:
    case Operation::Type::write: return call.log(record::Request{Step::file_completed, request});
  }
}

void log_completion(Call& call, MPI_Request handle, const MPI_Status& status) {
  if (handle == MPI_REQUEST_NULL) return;
  while (auto active = active_requests.take(handle, call.thread().number())) {
    log_completion(call, *active, status);
    if (!active->operation.shares_request) return;
  }
}

/// Frees the request if it has completed.
bool log_if_complete(Call& call, MPI_Request handle, Active& active) {
  int is_complete = 0;
  MPI_Status status;
  PMPI_Request_get_status(handle, &is_complete, &status);
  if (is_complete == 0) return false;
  log_completion(call, active, status);
  PMPI_Request_free(&handle);
  return true;
}

/// Of a receive or a collective.
record::Need need_of(const Operation& operation) {
  using enum record::Need::Type;
  if (operation.is_receive())
    return {receive, operation.message.peer, operation.message.tag, operation.message.communicator};
  return {collective, operation.collective.root, any_tag, operation.collective.communicator};
}

/// Makes a call that may complete requests, and logs those that `list_completed` passes to its argument as an index
/// and a status.
template <class ListCompleted>
void complete(Call& call, int count, const MPI_Request* requests, const int* flag, ListCompleted list_completed) {
  const std::span handles = copy_handles(call.thread(), count, requests, !call.is_made());
  if (active_requests.has_files()) call.mark_file_test(active_requests.file_request(handles, call.thread().number()));
  call.await(handles);
  const bool succeeded = call.poll(flag);
  if (!succeeded && call.result() == MPI_SUCCESS) return;
  int error = MPI_SUCCESS;
  if (!succeeded) PMPI_Error_class(call.result(), &error);
  log_freed_receives(call);
  if (succeeded || error == MPI_ERR_TRUNCATE || error == MPI_ERR_IN_STATUS) {
    list_completed([&](int index, const MPI_Status& status) {
      if (index < 0 || index >= count || (error == MPI_ERR_IN_STATUS && !took_message(status.MPI_ERROR))) return;
      log_completion(call, std::exchange(handles[static_cast<std::size_t>(index)], requests[index]), status);
    });
  }
  for (std::size_t i = 0; !succeeded && i < handles.size(); ++i) {
    if (requests[i] != handles[i]) active_requests.take(handles[i], call.thread().number());
  }
}

}  // namespace

// It stops at the first that is still active, so that many of them do not slow down every call.
void log_freed_receives(Call& call) {
  auto& [mutex, requests, has_any] = freed_receives;
  if (!has_any.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(mutex);
  while (!requests.empty() && log_if_complete(call, requests.front().first, requests.front().second))
    requests.pop_front();
  has_any = !requests.empty();
  if (!has_any) return;
  requests.push_back(requests.front());
  requests.pop_front();
}

void release_freed_receives(Call& call) {
  for (auto& [handle, active] : std::exchange(freed_receives.requests, {})) {
    if (!log_if_complete(call, handle, active)) PMPI_Request_free(&handle);
  }
}

void post(Call& call, NewRequest started, const Operation& operation) {
  if (started.is_persistent) return persistent_requests.put(*started.handle, operation);
  const std::uint64_t request = call.thread().new_request();
  std::uint64_t handle = 0;
  std::memcpy(&handle, started.handle, sizeof(MPI_Request));
  if (operation.type == Operation::Type::send) {
    record::Message message = operation.message;
    message.request = request;
    call.log(message, std::span<const std::uint64_t>(&handle, 1));
  } else if (operation.is_on_file()) {
    call.log(
        record::Request{operation.type == Operation::Type::read ? Step::read_posted : Step::write_posted, request});
  } else {
    const record::Posting posting{need_of(operation), handle};
    call.log(record::Request{operation.is_receive() ? Step::receive_posted : Step::collective_posted, request},
             std::span(&posting, 1));
  }
  active_requests.add(*started.handle, call.thread().number(), operation, request);
}

[[gnu::flatten]] void start(Call& call, int count, const MPI_Request* requests) {
  const std::span handles = copy_handles(call.thread(), count, requests);
  if (!call.proceed()) return;
  for (std::size_t i = 0; i < handles.size(); ++i) {
    const bool moved = requests[i] != handles[i];
    const auto operation = moved ? persistent_requests.take(&handles[i]) : persistent_requests.find(handles[i]);
    if (!operation) continue;
    if (moved) persistent_requests.put(requests[i], *operation);
    post(call, &requests[i], *operation);
  }
}

void complete_one(Call& call, const MPI_Request* request, MPI_Status*& status, const int* flag) {
  ensure_status(call.thread(), status);
  complete(call, 1, request, flag, [&](auto completed) { completed(0, *status); });
}

void complete_any(Call& call, int count, const MPI_Request* requests, const int* index, MPI_Status*& status,
                  const int* flag) {
  ensure_status(call.thread(), status);
  complete(call, count, requests, flag, [&](auto completed) { completed(*index, *status); });
}

void complete_all(Call& call, int count, const MPI_Request* requests, MPI_Status*& statuses, const int* flag) {
  ensure_statuses(call.thread(), statuses, MPI_STATUSES_IGNORE, count);
  complete(call, count, requests, flag, [&](auto completed) {
    for (int i = 0; i < count; ++i) completed(i, statuses[i]);
  });
}

void complete_some(Call& call, int count, const MPI_Request* requests, const int* done, const int* indices,
                   MPI_Status*& statuses, const int* flag) {
  ensure_statuses(call.thread(), statuses, MPI_STATUSES_IGNORE, count);
  complete(call, count, requests, flag, [&](auto completed) {
    for (int i = 0; i < *done; ++i) completed(indices[i], statuses[i]);
  });
}

void post_file_read(Call& call, const MPI_Request* request) {
  if (call.proceed()) post(call, request, {.type = Operation::Type::read});
}

void post_file_write(Call& call, const MPI_Request* request) {
  if (call.proceed()) post(call, request, {.type = Operation::Type::write});
}

void cancel(Call& call, const MPI_Request* request) {
  if (request != nullptr) active_requests.mark(*request, call.thread().number(), &Active::is_cancelling);
  call.proceed();
}

void inspect(Call& call, MPI_Request request, MPI_Status*& status, const int* flag) {
  ensure_status(call.thread(), status);
  if (!call.poll(flag)) return;
  auto active = active_requests.mark(request, call.thread().number(), &Active::is_logged);
  if (active) log_completion(call, *active, *status);
}

void free_request(Call& call, MPI_Request* request) {
  call.enter();
  persistent_requests.take(request);
  std::optional<Active> active;
  for (bool has_more = request != nullptr; has_more; has_more = active && active->operation.shares_request) {
    active = active_requests.take(*request, call.thread().number());
    if (active && !active->is_logged && active->operation.type == Operation::Type::send) {
      call.log(record::Request{Step::send_completed, active->request});
    }
  }
  if (active && !active->is_logged && active->operation.is_receive()) {
    const std::lock_guard lock(freed_receives.mutex);
    freed_receives.requests.emplace_back(std::exchange(*request, MPI_REQUEST_NULL), *active);
    freed_receives.has_any = true;
  } else {
    call.forward();
  }
  log_freed_receives(call);
}

}  // namespace scout::recorder
