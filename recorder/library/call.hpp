// One MPI call as it passes through the recorder, and the thread that makes it.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "log.hpp"
#include "poll_gaps.hpp"
#include "sampler.hpp"
#include "sites.hpp"

namespace scout::recorder {

/// What the recorder keeps for a thread that calls MPI. When the thread ends, a later one takes it over.
class Thread {
 public:
  /// Null if the call is not to be recorded, as when MPI calls itself.
  static Thread* for_call(Function function);
  /// Starts to record the process, with the calling thread as its first.
  static void start_recording(std::string folder, const LogHeader& process);
  /// Ends the logs of all threads.
  static void stop_recording();
  void sync() const { log_.sync(); }

  /// Not 0, and unique in the process.
  std::uint64_t new_request() { return ++requests_ | std::uint64_t{number()} << request_thread_shift; }
  [[nodiscard]] std::uint32_t number() const { return log_.header().thread; }

  // Room for the arguments of one call.
  std::vector<MPI_Request> handles;
  std::vector<MPI_Status> statuses;

 private:
  friend class Call;

  static Thread* attach();
  static void detach(void* thread);
  static void on_tick(int, siginfo_t* signal, void* context);

  Log log_;
  Unwinder unwinder_;
  Sites sites_{log_, unwinder_};
  Sampler sampler_;
  volatile std::sig_atomic_t is_busy_ = 0;  ///< in a call, where the log is not the signal handler's to use
  volatile std::sig_atomic_t was_sampled_ = 0;
  std::int64_t calls_ = 0;
  std::uint64_t leaves_ = 0;
  std::uint64_t requests_ = 0;
  Nanoseconds last_leave_ = 0;

  /// The records of the current run of polls that found nothing.
  struct {
    bool is_open = false;
    std::uint64_t generation = 0;
    std::vector<record::SplitPolls*> records;
    std::optional<record::Need> probed;  ///< as last logged
  } polls_;
  PollGaps poll_gaps_;
};

/// Lives as long as the wrapper runs. A handler lets it proceed once, and then logs what it did.
class Call {
 public:
  /// `forward` makes the real call, with whatever the arguments are by then.
  template <class Forward>
  Call(Thread& thread, Function function, Forward& forward)
      : Call(thread, function, &forward, [](void* callable) { return (*static_cast<Forward*>(callable))(); }) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Before `proceed` or `poll`: what the call waits for, in case it never returns. It may have two needs.
  void await(const record::Need& need) { needs_[need_count_++] = need; }
  void await(std::span<const MPI_Request> requests) { requests_ = requests; }

  /// Makes the call. Returns whether it succeeded.
  bool proceed();
  /// The same for a call that sets `*found` if it has anything to report. Without `found`, it is `proceed`.
  bool poll(const int* found);
  /// Makes the call before there is a log. `enter` follows once there is.
  bool forward();
  void enter();
  /// Logs the end of the call before the wrapper returns.
  void leave();
  /// Logs a switch of the measurement in place of the call.
  void log_switch(bool is_on);
  /// The call communicates in a way that no record can tell.
  void mark_unknown() { is_unknown_ = true; }
  /// Before `poll`: if that finds nothing, it was a test of this request on a file.
  void mark_file_test(std::uint64_t request) { file_request_ = request; }

  template <class Record, class Item = char>
  void log(const Record& record, std::span<const Item> tail = {}) {
    thread_.log_.append(record, tail);
  }
  [[nodiscard]] LogHeader& header() const { return thread_.log_.header(); }
  [[nodiscard]] Thread& thread() const { return thread_; }
  [[nodiscard]] int result() const { return result_; }

 private:
  Call(Thread& thread, Function function, void* callable, int (*invoke)(void*));
  void fold(std::uint32_t site, bool follows_idle_time);
  void log_file_test();
  void* log_awaited();
  void log_probe();

  Thread& thread_;
  Function function_;
  void* callable_;
  int (*invoke_)(void*);
  Nanoseconds enter_;
  std::int64_t weight_;     ///< how many calls its overhead stands for; 0 if that is not measured
  Nanoseconds in_mpi_ = 0;  ///< only if it has a weight
  std::uint64_t file_request_ = 0;
  std::array<record::Need, 2> needs_;
  std::uint32_t need_count_ = 0;
  std::span<const MPI_Request> requests_;
  int result_ = MPI_SUCCESS;
  bool has_entered_ = false;
  bool is_idle_poll_ = false;
  bool is_unknown_ = false;
};

}  // namespace scout::recorder
