// Goes through the records of one log, and moves a cursor along them. It does so twice: the first time only to learn.
#pragma once

#include <limits>

#include "polls.hpp"
#include "thread.hpp"

namespace scout::recorder {

/// What a rehearsal learns for the real conversion, which reads the same records again.
struct Lessons {
  Gaps gaps;
  PollLoops loops = {};
  Nanoseconds overhead = 0;  ///< outside polls
  std::int64_t timed_calls = 0;
  Nanoseconds shortest_call = std::numeric_limits<Nanoseconds>::max();
  /// The part of each call that is taken to be the recorder's. It comes before the call, in a region of its own.
  Nanoseconds cost_of_a_call = 0;
  /// If it has mostly slept since its last MPI call, the first of those sleeps. There it was last seen to get on.
  std::optional<std::size_t> last_sleeps = {};
};

/// What the thread is in. Each but the first starts at a call path of the one before.
struct Scope {
  enum class Kind : std::uint8_t { thread, own_team, other_team, task, call, implicit_barrier };

  [[nodiscard]] bool is_call() const { return kind >= Kind::call; }

  Kind kind = Kind::thread;
  RegionId construct = {};
  PathId last = {};             ///< its latest call
  std::uint32_t last_site = 0;  ///< counted from 1; 0 if that call has none
  std::uint32_t site = 0;       ///< of a call
  Nanoseconds time = 0;         ///< when a call was entered, or when the master of another's team will join it
  OTF2_CommRef team = OTF2_UNDEFINED_COMM;
};

class ThreadConverter {
 public:
  /// Without `events`, it is the rehearsal.
  ThreadConverter(ProcessContext& process, Survey& survey, Lessons& lessons, otf2::EventWriter* events)
      : process_(process), survey_(survey), lessons_(lessons), cursor_(paths_, process.definitions, events) {}

  ThreadSummary convert() &&;

 private:
  using Amount = otf2::Amount;
  struct OffCpu {
    Nanoseconds preempted = 0;
    Nanoseconds blocked = 0;
  };

  void read(const RawRecord& raw);
  [[nodiscard]] bool is_rehearsal() const { return cursor_.events() == nullptr; }
  [[nodiscard]] const Survey::Site& site_at(std::uint32_t site) const;
  [[nodiscard]] bool is_in_mpi() const;

  // Gaps (thread_gaps.cpp)
  void add_sample(Place place, std::uint32_t periods);
  void add_overhead(std::uint32_t periods);
  OffCpu take_off_cpu(Nanoseconds until);
  void add_to_call(OffCpu off);
  void spend_off_cpu(PathId path, Amount amount, Nanoseconds length);
  /// Up to the call at the path `to`, or up to the end of the scope.
  void pass_gap(PathId to, Nanoseconds until, std::optional<std::uint32_t> site = std::nullopt);
  void spend_in_recorder(PathId call);

  // Calls
  void open_scope(PathId path, Scope scope);
  /// Ends the innermost scope, whatever it is.
  void close_scope(Nanoseconds time);
  /// Ends the innermost of that kind, and all within it.
  void close_scope(Scope::Kind kind, Nanoseconds time);
  void write_details(OTF2_TimeStamp entered);
  void enter_call(record::Enter call);
  void leave_call(Nanoseconds time);

  // The C library (thread_routines.cpp)
  void write_transfer(const Survey::RoutineCall& call, std::uint64_t bytes, Nanoseconds until);
  void note_sleep(const record::Routine& times);
  void call_routine(const record::Routine& times);
  /// Samples have given the calls their time on the CPU. They also take what they credibly can of the time that the
  /// thread was blocked.
  void write_folds(PathId holder, Nanoseconds& blocked);

  // Polls (thread_polls.cpp)
  void add_polls(const record::SplitPolls& times, bool is_last);
  [[nodiscard]] Gap gap_before(const Polls& polls, Nanoseconds length) const;
  /// The time off the CPU is spread evenly over the work.
  void write_work(OffCpu off, Nanoseconds work);
  /// The polls and the idle time follow each other, and so make one wait.
  void write_waiting(OffCpu off);
  /// The work comes first, and the wait leads up to the poll that succeeds. Unless the loop does not wait.
  void write_polls(std::optional<Nanoseconds> until = std::nullopt);

  // OpenMP (thread_openmp.cpp)
  void fork(record::Fork fork);
  /// A worker stays in the last barrier of its team until the master joins it.
  void leave_ended_team(Nanoseconds time);
  void begin_team(record::TeamBegin begin);
  void enter_implicit_barrier(Nanoseconds time);
  void join(Nanoseconds time);
  void begin_task(Nanoseconds time);
  /// It is a call that takes no time, beside the one that acquired the lock.
  void release_lock(record::LockReleased release);

  // The ends of a thread (thread_ends.cpp)
  void begin_thread(Nanoseconds time);
  void stop_thread(Nanoseconds time);
  /// A log that went on as long as its process ends with the run.
  [[nodiscard]] Nanoseconds end_of_log() const;
  void end_log();
  /// Returns the function in which it was last seen, if that was outside all calls.
  PathId write_last_state();

  ProcessContext& process_;
  Survey& survey_;
  CallPaths& paths_ = survey_.paths;
  Lessons& lessons_;
  Cursor cursor_;
  ThreadSummary summary_;
  const RegionId blocked_ = paths_.add(regions::blocked());
  const RegionId preempted_ = paths_.add(regions::preempted());
  const RegionId recorder_ = paths_.add(regions::recorder());
  const PathId implicit_barrier_ = paths_.child({}, regions::implicit_barrier());
  boost::unordered_flat_map<std::pair<std::uint32_t, std::uint32_t>, PathId> parallel_regions_;  ///< by master and site
  boost::unordered_flat_map<std::pair<PathId, Construct>, PathId> releases_;

  std::vector<Scope> scopes_{1};
  bool is_running_ = false;  ///< whether its time outside all teams counts
  std::size_t next_sample_ = 0;
  std::size_t next_routine_ = 0;
  std::size_t next_task_ = 0;
  struct {
    std::size_t first = 0;
    Nanoseconds length = 0;
    Nanoseconds since = 0;
  } sleeps_;  ///< since the last MPI call
  // Of the current gap or call:
  std::vector<Sample> samples_;
  std::vector<record::FoldedCalls> folds_;
  std::deque<record::OffCpu> off_cpu_;
  std::vector<RawRecord> details_;
  std::optional<record::LockAcquired> acquired_;
  // Of the current run of polls, after its first:
  std::vector<Polls> polls_;
  Nanoseconds polled_time_ = 0;
  std::uint32_t poll_overhead_ = 0;
  std::optional<record::SplitLastPoll> last_poll_;
};

}  // namespace scout::recorder
