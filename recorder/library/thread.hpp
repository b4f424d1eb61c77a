// What the recorder keeps for one thread of the program.
#pragma once

#include <atomic>
#include <utility>
#include <vector>

#include "clock.hpp"
#include "log.hpp"
#include "openmp.hpp"
#include "poll_run.hpp"
#include "python.hpp"
#include "routine_calls.hpp"
#include "sampler.hpp"
#include "scheduling.hpp"
#include "sites.hpp"

namespace scout::recorder {

class Thread {
 public:
  /// What it runs. That tells the signal handler what a sample means, and whether the log is free.
  enum class State : std::uint8_t { program, routine, openmp, mpi, recorder };

  [[nodiscard]] State state() const { return state_; }
  void set_state(State state) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    state_ = state;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  /// A routine never returns if a signal handler jumps out of it, so that state counts too.
  [[nodiscard]] bool runs_program() const { return state_ <= State::routine; }

  /// The time for a record, in the state `recorder`. After a long stretch, it logs the time off the CPU first.
  Nanoseconds stamp() {
    const Nanoseconds time = clock_.read();
    return time != 0 ? time : catch_up();
  }
  /// Enters that state, logs what was only counted, and returns the time.
  Nanoseconds begin_call() {
    set_state(State::recorder);
    routines.log_folded();
    const Nanoseconds time = stamp();
    if (polls.is_open()) polls.add_skipped(time);
    return time;
  }
  /// The same for what is no poll.
  Nanoseconds begin_record() {
    const Nanoseconds time = begin_call();
    polls.close();
    return time;
  }

  /// Empty if another thread unwinds just now.
  std::span<Address> try_unwind(std::span<Address> room, void* interruption = nullptr);
  /// For the signal handler.
  void take_sample(std::uint32_t periods, void* context);

  /// At the start, on the thread itself: logs the libraries and the binding.
  void describe();
  /// Before another thread takes over the log.
  void end();

  /// Not 0, and unique in the process.
  std::uint64_t new_request() { return ++requests_ | std::uint64_t{number()} << request_thread_shift; }
  [[nodiscard]] std::uint32_t number() const { return log.header().thread; }

 private:
  Nanoseconds catch_up();

  volatile State state_ = State::recorder;
  volatile bool was_sampled_ = false;
  std::atomic<std::uint32_t> overhead_ = 0;  ///< in periods, that are not logged yet
  std::uint64_t requests_ = 0;
  Clock clock_;
  Scheduling scheduling_;
  Unwinder unwinder_;
  Modules modules_;

 public:
  Log log;
  std::uint64_t milestones = 0;  ///< as a ProcessEnd counts them
  PollRun polls{log};
  RoutineCalls routines{*this};
  OpenMp openmp{*this};
  PythonStack python;
  Sites sites{log, unwinder_, modules_, python};
  Sampler sampler;
  /// Room for the requests and the statuses of one MPI call.
  std::vector<std::uint64_t> handles;
  std::vector<std::uint64_t> statuses;
};

}  // namespace scout::recorder
