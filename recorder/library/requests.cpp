// Follows requests from their start to their completion.
#include <map>
#include <tuple>

#include "handles.hpp"
#include "recipes.hpp"

namespace scout::recorder {
namespace {

using Step = record::Request::Step;

/// The operations under way. A handle can stand for several: MPI libraries return the same one for all sends that
/// finish at once, and give a handle to one thread before another has logged that it is done with it. So a thread takes
/// the oldest operation of its own, or else the oldest of another.
class ActiveRequests {
 public:
  struct Active {
    Operation operation;
    std::uint64_t request;
    bool is_cancelling = false;
  };

  void add(MPI_Request handle, std::uint32_t thread, const Active& active) {
    const std::lock_guard lock(mutex_);
    active_.emplace(Key(handle, thread, active.request), active);
  }

  std::optional<Active> take(MPI_Request handle, std::uint32_t thread) {
    const std::lock_guard lock(mutex_);
    const auto found = find(handle, thread);
    return found == active_.end() ? std::nullopt : std::optional(active_.extract(found).mapped());
  }

  void mark_cancelling(MPI_Request handle, std::uint32_t thread) {
    const std::lock_guard lock(mutex_);
    if (const auto found = find(handle, thread); found != active_.end()) found->second.is_cancelling = true;
  }

 private:
  using Key = std::tuple<MPI_Request, std::uint32_t, std::uint64_t>;

  std::map<Key, Active>::iterator find(MPI_Request handle, std::uint32_t thread) {
    for (const std::uint32_t first_thread : {thread, 0U}) {
      const auto found = active_.lower_bound({handle, first_thread, 0});
      if (found != active_.end() && std::get<0>(found->first) == handle) return found;
    }
    return active_.end();
  }

  std::mutex mutex_;
  std::map<Key, Active> active_;
};

auto& active_requests = *new ActiveRequests;
auto& persistent_requests = *new HandleTable<MPI_Request, Operation>;

void log_completion(Call& call, MPI_Request handle, const MPI_Status& status) {
  if (handle == MPI_REQUEST_NULL) return;
  auto active = active_requests.take(handle, call.thread().number());
  if (!active) return;
  auto& [operation, request, is_cancelling] = *active;
  int cancelled = 0;
  if (is_cancelling) PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0) return call.log(record::Request{Step::cancelled, request});
  switch (operation.type) {
    case Operation::Type::send: return call.log(record::Request{Step::send_completed, request});
    case Operation::Type::receive: return log_receive(call, operation.message.communicator, status, request);
    case Operation::Type::collective: operation.collective.request = request; return call.log(operation.collective);
  }
}

/// Makes a call that may complete requests, and logs those that `list_completed` passes to its argument as an index
/// and a status.
template <class ListCompleted>
void complete(Call& call, int count, const MPI_Request* requests, const int* flag, ListCompleted list_completed) {
  std::vector<MPI_Request>& handles = call.thread().handles;  // the call overwrites them
  handles.assign(requests, requests + (requests != nullptr && count > 0 ? count : 0));
  if (call.poll(flag)) {
    list_completed([&](int index, const MPI_Status& status) {
      if (index >= 0 && index < count) log_completion(call, handles[static_cast<std::size_t>(index)], status);
    });
  } else if (call.result() != MPI_SUCCESS) {
    for (std::size_t i = 0; i < handles.size(); ++i) {
      if (requests[i] != handles[i]) active_requests.take(handles[i], call.thread().number());
    }
  }
}

}  // namespace

void post(Call& call, MPI_Request handle, const Operation& operation) {
  const std::uint64_t request = call.thread().new_request();
  if (operation.type == Operation::Type::send) {
    record::Message message = operation.message;
    message.request = request;
    call.log(message);
  } else {
    const bool receives = operation.type == Operation::Type::receive;
    call.log(record::Request{receives ? Step::receive_posted : Step::collective_posted, request});
  }
  active_requests.add(handle, call.thread().number(), {operation, request});
}

void prepare(MPI_Request handle, const Operation& operation) { persistent_requests.put(handle, operation); }

void start(Call& call, int count, const MPI_Request* requests) {
  // Open MPI may start a request under a new handle.
  std::vector<MPI_Request>& handles = call.thread().handles;
  handles.assign(requests, requests + (requests != nullptr && count > 0 ? count : 0));
  if (!call.proceed()) return;
  for (std::size_t i = 0; i < handles.size(); ++i) {
    const bool moved = requests[i] != handles[i];
    const auto operation = moved ? persistent_requests.take(&handles[i]) : persistent_requests.find(handles[i]);
    if (!operation) continue;
    if (moved) prepare(requests[i], *operation);
    post(call, requests[i], *operation);
  }
}

void complete_one(Call& call, const MPI_Request* request, MPI_Status*& status, const int* flag) {
  ensure_status(call, status);
  complete(call, 1, request, flag, [&](auto completed) { completed(0, *status); });
}

void complete_any(Call& call, int count, const MPI_Request* requests, const int* index, MPI_Status*& status,
                  const int* flag) {
  ensure_status(call, status);
  complete(call, count, requests, flag, [&](auto completed) { completed(*index, *status); });
}

void complete_all(Call& call, int count, const MPI_Request* requests, MPI_Status*& statuses, const int* flag) {
  ensure_statuses(call, statuses, MPI_STATUSES_IGNORE, count);
  complete(call, count, requests, flag, [&](auto completed) {
    for (int i = 0; i < count; ++i) completed(i, statuses[i]);
  });
}

void complete_some(Call& call, int count, const MPI_Request* requests, const int* done, const int* indices,
                   MPI_Status*& statuses, const int* flag) {
  ensure_statuses(call, statuses, MPI_STATUSES_IGNORE, count);
  complete(call, count, requests, flag, [&](auto completed) {
    for (int i = 0; i < *done; ++i) completed(indices[i], statuses[i]);
  });
}

void cancel(Call& call, const MPI_Request* request) {
  if (request != nullptr) active_requests.mark_cancelling(*request, call.thread().number());
  call.proceed();
}

void free_request(Call& call, const MPI_Request* request) {
  persistent_requests.take(request);
  const auto active = request != nullptr ? active_requests.take(*request, call.thread().number()) : std::nullopt;
  if (!call.proceed() || !active) return;
  if (active->operation.type == Operation::Type::send) {
    call.log(record::Request{Step::send_completed, active->request});
  } else if (active->is_cancelling) {
    call.log(record::Request{Step::cancelled, active->request});
  }
}

}  // namespace scout::recorder
