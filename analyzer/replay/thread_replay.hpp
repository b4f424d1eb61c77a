// Follows a thread through its teams and tasks, and keeps its barriers and locks.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "analyzer/replay/fork_log.hpp"
#include "analyzer/replay/replay_context.hpp"

namespace scout {

class ThreadReplay {
 public:
  /// `close_calls` leaves all calls of the current task. A process with a single location has no fork log.
  ThreadReplay(ReplayContext& context, ForkLog* forks, std::function<void(Ticks)> close_calls);

  void fork(Ticks now);
  void join(Ticks now);
  [[gnu::noinline]] void begin_team(Ticks now, std::uint32_t comm);
  void end_team(Ticks now);
  [[nodiscard]] bool is_worker() const;
  [[gnu::noinline]] void switch_task(Ticks now, std::uint32_t creator, std::uint32_t generation);
  [[gnu::noinline]] void complete_task(Ticks now);
  void use_lock(Ticks now, std::uint8_t paradigm, std::uint32_t lock, std::uint32_t order, bool is_release);

  /// Whether the current task waits for the region that gives it a stub.
  [[nodiscard]] bool needs_stub() const { return needs_stub_; }
  void entering(RegionId region);
  void entered(RegionKind kind);
  [[gnu::noinline]] void leaving(RegionKind kind);

  void finish(Ticks now, Replayed& out);

 private:
  /// A run of a task, as far as it is not yet charged to the stub.
  struct Run {
    LocalPath host = 0;
    Ticks time = 0;
    std::vector<double> readings;
  };
  struct Task {
    std::vector<CallStack::Frame> suspended_calls;
    RegionId region;
    std::vector<Run> runs;
    bool is_counted = false;
  };
  /// The thread's state in one team, or outside all.
  struct Level {
    std::uint32_t membership = absent;
    std::uint32_t barriers = 0;
    std::map<std::uint64_t, Task> tasks;
    std::optional<std::uint64_t> running;
  };
  struct TeamHistory {
    std::size_t count = 0;
    std::vector<LocalPath> master_forks;
  };

  void start_run(Ticks now, Level& level, std::uint64_t id);
  void end_run(Ticks now, Level& level);
  void charge_stub(Task& task);
  void end_level(Ticks now);

  ReplayContext& context_;
  CallStack& stack_;
  ReplayColumns& columns_;
  ForkLog* forks_;
  std::function<void(Ticks)> close_calls_;
  bool is_master_;
  std::vector<Level> levels_;
  boost::unordered_flat_map<std::uint32_t, TeamHistory> teams_;
  Fork pending_fork_{};
  bool has_pending_fork_ = false;
  std::vector<std::uint32_t> unjoined_;
  std::uint32_t open_barriers_ = 0;
  Ticks task_begin_ = 0;
  bool needs_stub_ = false;
};

}  // namespace scout
