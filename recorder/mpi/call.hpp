// One MPI call as it passes through the recorder.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>

#include "library/process.hpp"

namespace scout::recorder {

/// Lives as long as the wrapper runs. A handler lets it proceed once, and then logs what it did.
class Call {
 public:
  /// Null if the call is not to be recorded, as when MPI calls itself.
  static Thread* thread_for(Function function) {
    if (function == Function::Init || function == Function::Init_thread) return Process::prepare();
    Thread* thread = Process::thread();
    return thread != nullptr && thread->state() <= Thread::State::openmp ? thread : nullptr;
  }

  /// `forward` makes the real call, with whatever the arguments are by then.
  template <class Forward>
  Call(Thread& thread, Function function, Forward& forward)
      : thread_(thread),
        function_(function),
        callable_(&forward),
        invoke_([](void* callable) { return (*static_cast<Forward*>(callable))(); }) {
    thread.set_state(Thread::State::recorder);
    if (!thread.polls.skips()) enter_ = thread.begin_call();
  }
  /// For a poll that was made already, and not timed.
  Call(Thread& thread, Function function, int result) : thread_(thread), function_(function), result_(result) {
    thread.set_state(Thread::State::recorder);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (has_entered_) leave();
    thread_.set_state(is_in_runtime_ ? Thread::State::openmp : Thread::State::program);
  }

  /// Before `proceed` or `poll`: what the call waits for, in case it never returns. It may have two needs.
  void await(const record::Need& need) { needs_[need_count_++] = need; }
  void await(std::span<const MPI_Request> requests) { requests_ = requests; }

  /// Makes the call. Returns whether it succeeded.
  bool proceed();
  /// The same for a call that sets `*found` if it has anything to report. Without `found`, it is `proceed`.
  bool poll(const int* found) {
    if (found == nullptr) return proceed();
    is_idle_poll_ = forward() && *found == 0;
    is_idle_poll_ && !is_timed() ? thread_.polls.count_skipped() : log_poll();
    return result_ == MPI_SUCCESS && !is_idle_poll_;
  }
  /// Whether it will be logged even if it is a poll that finds nothing.
  [[nodiscard]] bool is_timed() const { return enter_ != 0; }
  [[nodiscard]] bool is_made() const { return invoke_ == nullptr; }
  /// Makes the call before there is a log. `enter` follows once there is.
  bool forward() {
    thread_.set_state(Thread::State::mpi);
    if (!is_made()) result_ = invoke_(callable_);
    thread_.set_state(Thread::State::recorder);
    return result_ == MPI_SUCCESS;
  }
  void enter();
  /// Logs the end of the call before the wrapper returns.
  void leave();
  /// Logs a switch of the measurement in place of the call.
  void log_switch(bool is_on);
  /// The call communicates in a way that no record can tell.
  void mark_unknown() { is_unknown_ = true; }
  /// Before `poll`: if that finds nothing, it was a test of this request on a file.
  void mark_file_test(std::uint64_t request) { file_request_ = request; }

  template <class Record, class Item = Tag>
  void log(const Record& record, std::span<const Item> tail = {}) {
    thread_.log.append(record, tail);
  }
  [[nodiscard]] LogHeader& header() const { return thread_.log.header(); }
  [[nodiscard]] Thread& thread() const { return thread_; }
  [[nodiscard]] int result() const { return result_; }

 private:
  void take_time();
  void log_poll();
  void log_file_test();
  void* log_awaited();
  void log_probe();

  Thread& thread_;
  Function function_;
  void* callable_ = nullptr;
  int (*invoke_)(void*) = nullptr;
  Nanoseconds enter_ = 0;
  std::uint64_t file_request_ = 0;
  std::array<record::Need, 2> needs_;
  std::uint32_t need_count_ = 0;
  std::span<const MPI_Request> requests_;
  int result_ = MPI_SUCCESS;
  bool has_entered_ = false;
  bool is_idle_poll_ = false;
  bool is_unknown_ = false;
  bool is_in_runtime_ = thread_.state() == Thread::State::openmp;  ///< as in a task that is not recorded
};

/// A thread's room, as that many items.
template <class Item>
std::span<Item> room_for(std::vector<std::uint64_t>& room, int count) {
  const auto items = static_cast<std::size_t>(std::max(count, 0));
  constexpr std::size_t words = (sizeof(std::array<Item, 1>) + sizeof room[0] - 1) / sizeof room[0];
  if (room.size() < items * words) [[unlikely]]
    room.resize(items * words);
  return {reinterpret_cast<Item*>(room.data()), items};
}

}  // namespace scout::recorder
