#include "thread.hpp"

#include <fmt/core.h>

#include <limits>

#include "polls.hpp"

namespace scout::recorder {
namespace {

using otf2::Amount;

/// What a rehearsal learns for the real conversion, which reads the same records again.
struct Lessons {
  /// The part of a call that is taken to be the recorder's. It comes before the call, in a region of its own.
  [[nodiscard]] Nanoseconds cost_of(std::uint32_t site) const { return std::min(cost_of_a_call, shortest_calls[site]); }

  Gaps gaps;
  PollLoops loops = {};
  Nanoseconds overhead = 0;  ///< outside polls
  std::int64_t timed_calls = 0;
  Nanoseconds cost_of_a_call = 0;
  std::vector<Nanoseconds> shortest_calls = {};  ///< by site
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

  ThreadSummary convert() && {
    LogReader reader(survey_.log);
    for (RawRecord record = reader.next(); record.kind != Kind::end; record = reader.next()) read(record);
    end_log();
    return std::move(summary_);
  }

 private:
  struct OffCpu {
    Nanoseconds preempted = 0;
    Nanoseconds blocked = 0;
  };

  void read(const RawRecord& raw) {
    switch (raw.kind) {
      case Kind::enter: return enter_call(raw.as<record::Enter>());
      case Kind::leave: return leave_call(raw.as<record::Leave>().time);
      case Kind::sample: return add_sample(survey_.samples.at(next_sample_++), raw.as<record::Sample>().periods);
      case Kind::script_sample:
        return add_sample(survey_.samples.at(next_sample_++), raw.as<record::ScriptSample>().periods);
      case Kind::file_sample:
        return add_sample(survey_.routines.at(raw.as<record::FileSample>().like).place,
                          raw.as<record::FileSample>().periods);
      case Kind::off_cpu: return off_cpu_.push_back(raw.as<record::OffCpu>());
      case Kind::overhead: return add_overhead(raw.as<record::Overhead>().periods);
      case Kind::polls: {
        const auto polls = raw.as<record::Polls>();
        enter_call({polls.site, cursor_.time() + polls.before});
        return leave_call(cursor_.time() + polls.inside);
      }
      case Kind::split_polls: return add_polls(raw.as<record::SplitPolls>(), false);
      case Kind::last_poll: last_poll_ = raw.as<record::LastPoll>(); return;
      case Kind::measurement_switch: return cursor_.add_switch(raw.as<record::Switch>());
      case Kind::routine_call: return call_routine(raw.as<record::Routine>());
      case Kind::folded_calls: return folds_.push_back(raw.as<record::FoldedCalls>());
      case Kind::thread_begin: return begin_thread(raw.as<record::ThreadBegin>().time);
      case Kind::thread_stop: return stop_thread(raw.as<record::ThreadStop>().time);
      case Kind::thread_end: return stop_thread(cursor_.time());
      case Kind::fork: return fork(raw.as<record::Fork>());
      case Kind::team_begin: return begin_team(raw.as<record::TeamBegin>());
      case Kind::implicit_barrier: return enter_implicit_barrier(raw.as<record::ImplicitBarrier>().time);
      case Kind::join: return join(raw.as<record::Join>().time);
      case Kind::task_begin: return begin_task(raw.as<record::TaskBegin>().time);
      case Kind::task_end: return close_scope(Scope::Kind::task, raw.as<record::TaskEnd>().time);
      case Kind::lock_acquired: acquired_ = raw.as<record::LockAcquired>(); return;
      case Kind::lock_released: return release_lock(raw.as<record::LockReleased>());
      case Kind::unknown:
        if (is_in_mpi()) summary_.unknown_calls.insert(paths_.region(site_at(scopes_.back().site).path).name);
        return;
      case Kind::abort:
        summary_.abort += fmt::format(" with code {}", std::int32_t{raw.as<record::Abort>().code});
        return;
      case Kind::module:
      case Kind::script_function:
      case Kind::site:
      case Kind::file_name:
      case Kind::binding:
      case Kind::command:
      case Kind::process_end:
      case Kind::awaited:
      case Kind::awaited_requests: return;
      default: return details_.push_back(raw);
    }
  }

  [[nodiscard]] bool is_rehearsal() const { return cursor_.events() == nullptr; }
  [[nodiscard]] const Survey::Site& site_at(std::uint32_t site) const {
    if (site >= survey_.sites.size()) throw Error("a call is out of place");
    return survey_.sites[site];
  }
  [[nodiscard]] bool is_in_mpi() const {
    return scopes_.back().kind == Scope::Kind::call && !is_construct(site_at(scopes_.back().site).function);
  }

  // Gaps

  void add_sample(Place place, std::uint32_t periods) {
    if (periods > 0) samples_.push_back({place, periods});
  }

  void add_overhead(std::uint32_t periods) {
    if (!polls_.empty()) {
      poll_overhead_ += periods;
    } else if (is_rehearsal()) {
      lessons_.overhead += periods * sampling_period;
    }
  }

  OffCpu take_off_cpu(Nanoseconds until) {
    OffCpu sum;
    for (; !off_cpu_.empty() && off_cpu_.front().time <= until; off_cpu_.pop_front())
      sum = {sum.preempted + off_cpu_.front().preempted, sum.blocked + off_cpu_.front().blocked};
    return sum;
  }

  void add_to_call(OffCpu off) {
    cursor_.add(Amount::preempted, off.preempted);
    cursor_.add(Amount::blocked, off.blocked);
  }

  void spend_off_cpu(PathId path, Amount amount, Nanoseconds length) {
    if (length == 0) return;
    cursor_.spend(path, length);
    cursor_.add(amount, length);
  }

  /// Up to the call at the path `to`, or up to the end of the scope.
  void pass_gap(PathId to, Nanoseconds until, std::optional<std::uint32_t> site = std::nullopt) {
    if (!polls_.empty()) write_polls();
    if (summary_.begin == 0) summary_.begin = summary_.started = until;
    Scope& scope = scopes_.back();
    if (scope.is_call() || (scope.kind == Scope::Kind::thread && !is_running_)) {
      if (!scope.is_call()) take_off_cpu(until);
      samples_.clear();
      return cursor_.advance(until);
    }
    const Nanoseconds length = std::max<Nanoseconds>(0, until - cursor_.time());
    OffCpu off = off_cpu_.empty() ? OffCpu() : take_off_cpu(until);
    off.preempted = std::min(off.preempted, length);
    off.blocked = std::min(off.blocked, length - off.preempted);
    const std::uint32_t to_site = site ? *site + 1 : 0;
    const std::uint64_t sites = std::uint64_t{std::exchange(scope.last_site, to_site)} << 32 | to_site;
    const Gap gap{scope.construct,
                  std::exchange(scope.last, to),
                  to,
                  length - off.preempted - off.blocked,
                  samples_,
                  false,
                  sites};
    if (is_rehearsal()) {
      lessons_.gaps.learn(gap);
    } else if (length > 0 || !folds_.empty()) {
      const PathId holder = lessons_.gaps.fill(gap, cursor_);
      if (!folds_.empty()) write_folds(holder, off.blocked);
      if (off.blocked > 0) spend_off_cpu(paths_.child(holder, blocked_), Amount::blocked, off.blocked);
      if (off.preempted > 0) spend_off_cpu(paths_.child(holder, preempted_), Amount::preempted, off.preempted);
    }
    cursor_.advance(until);
    samples_.clear();
    folds_.clear();
  }

  void spend_in_recorder(PathId call, Nanoseconds cost) {
    if (cost > 0) cursor_.spend(paths_.child(paths_.parent(call), recorder_), cost);
  }

  // Calls

  void open_scope(PathId path, Scope scope) {
    cursor_.move_to(path);
    cursor_.descend();
    if (scope.team == OTF2_UNDEFINED_COMM) scope.team = scopes_.back().team;
    scopes_.back().last = path;
    scopes_.push_back(scope);
  }

  /// Ends the innermost scope, whatever it is.
  void close_scope(Nanoseconds time) {
    const Scope scope = scopes_.back();
    if (scope.is_call()) {
      if (!off_cpu_.empty()) add_to_call(take_off_cpu(time));
      const OTF2_TimeStamp entered = cursor_.timestamp();
      cursor_.advance(time);
      write_details(entered);
    } else {
      pass_gap({}, time);
    }
    cursor_.ascend();
    scopes_.pop_back();
    cursor_.move_to(scopes_.size() > 1 || is_running_ ? paths_.parent(scopes_.back().last) : PathId());
    if (scope.kind == Scope::Kind::task) {
      cursor_.move_to({});
      cursor_.ascend();
      cursor_.write(OTF2_EvtWriter_ThreadTaskComplete, scope.team, 0, scope.site);
      cursor_.write(OTF2_EvtWriter_ThreadTaskSwitch, scope.team, 0, 0);
      scopes_.back().last = {};
    }
    if (scope.kind == Scope::Kind::own_team || scope.kind == Scope::Kind::other_team)
      cursor_.write(OTF2_EvtWriter_ThreadTeamEnd, scope.team);
  }

  /// Ends the innermost of that kind, and all within it.
  void close_scope(Scope::Kind kind, Nanoseconds time) {
    const auto found =
        std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const Scope& each) { return each.kind == kind; });
    for (auto count = found == scopes_.rend() ? 0 : found - scopes_.rbegin() + 1; count > 0; --count) close_scope(time);
  }

  void write_details(OTF2_TimeStamp entered) {
    if (!is_rehearsal() && !details_.empty())
      process_.operations.write(*cursor_.events(), details_, entered, cursor_.timestamp());
    details_.clear();
    if (const auto lock = std::exchange(acquired_, std::nullopt))
      cursor_.write(OTF2_EvtWriter_ThreadAcquireLock, OTF2_PARADIGM_OPENMP, lock->lock, lock->turn);
  }

  void enter_call(record::Enter call) {
    const auto [path, function] = site_at(call.site);
    if (is_in_mpi()) throw Error("a call is out of place");
    if (scopes_.back().kind == Scope::Kind::implicit_barrier) leave_ended_team(call.time);
    const auto last_poll = std::exchange(last_poll_, std::nullopt);
    if (last_poll) {
      const Nanoseconds gap = std::max<Nanoseconds>(0, call.time - cursor_.time() - polled_time_);
      const Nanoseconds idle = last_poll->follows_idle_time != 0 ? gap : 0;
      add_polls({call.site, gap - idle, idle, 0}, true);
      write_polls(call.time);
    } else {
      pass_gap(path, call.time, call.site);
      if (!is_construct(function)) spend_in_recorder(path, lessons_.cost_of(call.site));
    }
    open_scope(path, {.kind = Scope::Kind::call, .site = call.site, .time = call.time});
    if (is_construct(function)) return;
    ++summary_.calls;
    sleeps_ = {0, 0, call.time};
    is_running_ = !survey_.is_worker;
    summary_.has_finalized = function == Function::Finalize;
    if (function == Function::Abort) summary_.abort = fmt::format("rank {} called MPI_Abort", survey_.log.header.rank);
  }

  void leave_call(Nanoseconds time) {
    const Scope& call = scopes_.back();
    if (!call.is_call()) throw Error("a return is out of place");
    if (is_rehearsal() && call.kind == Scope::Kind::call) {
      lessons_.shortest_calls[call.site] = std::min(lessons_.shortest_calls[call.site], time - call.time);
      ++lessons_.timed_calls;
    }
    if (summary_.calls == 1 && is_in_mpi()) summary_.started = time;
    close_scope(time);
  }

  // The C library

  void write_transfer(const Survey::RoutineCall& call, std::uint64_t bytes, Nanoseconds until) {
    const Action action = action_of(call.routine);
    if (is_rehearsal() || (action != Action::reads && action != Action::writes)) return cursor_.advance(until);
    const OTF2_IoHandleRef file = process_.definitions.posix_file(call.file);
    cursor_.write(OTF2_EvtWriter_IoOperationBegin, file,
                  action == Action::reads ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
                  OTF2_IO_OPERATION_FLAG_NONE, bytes, 0);
    cursor_.advance(until);
    cursor_.write(OTF2_EvtWriter_IoOperationComplete, file, bytes, 0);
  }

  void note_sleep(const record::Routine& times) {
    sleeps_ = {sleeps_.length > 0 ? sleeps_.first : next_routine_, sleeps_.length + times.leave - times.enter,
               sleeps_.since};
    if (lessons_.last_sleeps == next_routine_)
      process_.last_states.write(*cursor_.events(), survey_.log.header.thread, cursor_.timestamp());
  }

  void call_routine(const record::Routine& times) {
    Survey::RoutineCall& call = survey_.routines.at(next_routine_++);
    const PathId outermost = scopes_.size() > 1 ? PathId() : paths_.at_depth(paths_.parent(scopes_.back().last), 1);
    if (call.place.lacks_callers) call.place = {paths_.graft(outermost, call.place.path)};
    if (scopes_.size() == 1 && !is_running_) return;
    if (times.enter == 0) {
      samples_.push_back({{paths_.parent(call.place.path)}, 0});
      return folds_.push_back({static_cast<std::uint32_t>(next_routine_ - 1), 1, times.bytes});
    }
    pass_gap(call.place.path, times.enter);
    cursor_.move_to(call.place.path);
    if (action_of(call.routine) == Action::sleeps) note_sleep(times);
    write_transfer(call, times.bytes, times.leave);
    cursor_.count_calls(1);
    OffCpu off = take_off_cpu(times.leave);
    if (action_of(call.routine) == Action::sleeps) cursor_.add(Amount::sleeping, std::exchange(off.blocked, 0));
    add_to_call(off);
    cursor_.move_to(paths_.parent(call.place.path));
  }

  /// Samples have given the calls their time on the CPU. They also take what they credibly can of the time that the
  /// thread was blocked.
  void write_folds(PathId holder, Nanoseconds& blocked) {
    constexpr Nanoseconds for_a_call = 20'000;
    constexpr Nanoseconds for_a_byte = 100;
    for (const record::FoldedCalls& fold : folds_) {
      const Survey::RoutineCall& call = survey_.routines.at(fold.like);
      const Nanoseconds taken =
          std::min(blocked, fold.calls * for_a_call + static_cast<Nanoseconds>(fold.bytes) * for_a_byte);
      blocked -= taken;
      cursor_.move_to(call.place.path);
      write_transfer(call, fold.bytes, cursor_.time() + taken);
      cursor_.add(Amount::blocked, taken);
      cursor_.count_calls(fold.calls);
      cursor_.move_to(holder);
    }
  }

  // Polls

  void add_polls(const record::SplitPolls& times, bool is_last) {
    const PathId previous = polls_.empty() ? scopes_.back().last : polls_.back().path;
    if (is_in_mpi() || !previous.valid()) throw Error("a poll is out of place");
    polled_time_ += times.work + times.idle + times.inside;
    polls_.push_back(
        {previous, site_at(times.site).path, times, std::exchange(samples_, {}), std::exchange(details_, {}), is_last});
  }

  [[nodiscard]] Gap gap_before(const Polls& polls, Nanoseconds length) const {
    return {scopes_.back().construct, polls.previous, polls.path, length, polls.samples, true};
  }

  void write_work(double preempted_share) {
    for (const Polls& polls : polls_) {
      const auto preempted = static_cast<Nanoseconds>(preempted_share * static_cast<double>(polls.times.work));
      if (polls.times.work <= 0) continue;
      const PathId holder = lessons_.gaps.fill(gap_before(polls, polls.times.work - preempted), cursor_);
      if (preempted > 0) spend_off_cpu(paths_.child(holder, preempted_), Amount::preempted, preempted);
    }
  }

  /// The polls and the idle time follow each other, and so make one wait.
  void write_waiting(Nanoseconds preempted) {
    for (Polls& polls : polls_) {
      if (polls.is_last) continue;
      cursor_.move_to(polls.path);
      cursor_.add(Amount::preempted, std::exchange(preempted, 0));
      const OTF2_TimeStamp entered = cursor_.timestamp();
      cursor_.advance(cursor_.time() + polls.times.inside);
      details_.swap(polls.details);
      write_details(entered);
      details_.swap(polls.details);
      cursor_.move_to(paths_.parent(polls.path));
      ++summary_.calls;
    }
    for (const Polls& polls : polls_) {
      if (polls.times.idle <= 0) continue;
      const PathId idle = lessons_.gaps.idle(gap_before(polls, 0));
      cursor_.spend(idle, polls.times.idle);
      cursor_.move_to(paths_.parent(idle));
    }
  }

  /// The work comes first, and the wait leads up to the poll that succeeds. Unless the loop does not wait.
  void write_polls(std::optional<Nanoseconds> until = std::nullopt) {
    const Nanoseconds end = until.value_or(cursor_.time() + polled_time_);
    const Nanoseconds preempted = std::min(take_off_cpu(end).preempted, polled_time_);
    if (is_rehearsal()) {
      lessons_.loops.learn(polls_, std::exchange(poll_overhead_, 0));
      for (const Polls& polls : polls_) lessons_.gaps.learn(gap_before(polls, 0));
    } else {
      const double working_share = lessons_.loops.working_share(polls_);
      Nanoseconds work = 0;
      for (Polls& polls : polls_) {
        const auto [site, own, idle, inside] = polls.times;
        const auto found = static_cast<Nanoseconds>(working_share * static_cast<double>(idle + inside));
        if (working_share > 0)
          polls.times = {site, own + std::max(found, idle), 0, idle + inside - std::max(found, idle)};
        work += polls.times.work;
      }
      const double share = static_cast<double>(preempted) / static_cast<double>(std::max<Nanoseconds>(polled_time_, 1));
      if (working_share == 0) write_work(share);
      write_waiting(preempted - static_cast<Nanoseconds>(share * static_cast<double>(work)));
      if (working_share > 0) write_work(share);
    }
    cursor_.advance(end);
    scopes_.back().last = polls_.back().path;
    polls_.clear();
    polled_time_ = 0;
  }

  // OpenMP

  void fork(record::Fork fork) {
    const Survey::Fork& facts = survey_.forks.at(summary_.forks++);
    const PathId path = site_at(fork.site).path;
    if (scopes_.size() == 1 && !is_running_) begin_thread(fork.time);
    pass_gap(path, fork.time, fork.site);
    spend_in_recorder(path, lessons_.cost_of_a_call);
    cursor_.move_to(paths_.parent(path));
    cursor_.write(OTF2_EvtWriter_ThreadFork, OTF2_PARADIGM_OPENMP, process_.team_sizes[facts.members]);
    lessons_.timed_calls += is_rehearsal() ? 1 : 0;
  }

  /// A worker stays in the last barrier of its team until the master joins it.
  void leave_ended_team(Nanoseconds time) {
    if (scopes_.size() < 2 || scopes_[1].kind != Scope::Kind::other_team || scopes_[1].time > time) return;
    close_scope(Scope::Kind::other_team, Nanoseconds{scopes_[1].time});
  }

  void begin_team(record::TeamBegin begin) {
    const Survey::Fork* fork = fork_of(process_.logs, begin.team);
    const bool is_own = begin.team.master == survey_.log.header.thread;
    if (!is_own && scopes_.size() > 1) close_scope(Scope::Kind::other_team, std::min(scopes_[1].time, begin.time));
    if (fork == nullptr) return;
    const auto [known, is_new] = parallel_regions_.try_emplace({std::uint32_t{begin.team.master}, fork->site});
    if (is_new) {
      known->second = is_own ? site_at(fork->site).path
                             : paths_.child({}, process_.logs[begin.team.master]->parallel_regions.at(fork->site));
    }
    if (summary_.begin == 0) summary_.begin = summary_.started = begin.time;
    // Before the fork, a worker had nothing to do.
    const Nanoseconds preempted = std::min(take_off_cpu(begin.time).preempted, begin.time - fork->time);
    samples_.clear();
    cursor_.advance(begin.time);
    const OTF2_CommRef team = process_.teams[fork->members];
    cursor_.write(OTF2_EvtWriter_ThreadTeamBegin, team);
    open_scope(known->second, {.kind = is_own ? Scope::Kind::own_team : Scope::Kind::other_team,
                               .construct = paths_[known->second].region,
                               .time = fork->join != 0 ? fork->join : end_of_log(),
                               .team = team});
    cursor_.add(Amount::preempted, preempted);
  }

  void enter_implicit_barrier(Nanoseconds time) {
    pass_gap(implicit_barrier_, time);
    open_scope(implicit_barrier_, {.kind = Scope::Kind::implicit_barrier});
  }

  void join(Nanoseconds time) {
    close_scope(Scope::Kind::own_team, time);
    cursor_.advance(time);
    cursor_.write(OTF2_EvtWriter_ThreadJoin, OTF2_PARADIGM_OPENMP);
  }

  // The records of a task lie on top of whatever the thread was in.
  void begin_task(Nanoseconds time) {
    const PathId path = survey_.tasks.at(next_task_++);
    if (scopes_.size() == 1) return;
    if (scopes_.back().is_call()) add_to_call(take_off_cpu(time));
    pass_gap({}, time);
    cursor_.move_to({});
    const auto generation = static_cast<std::uint32_t>(next_task_ % 0xffff'ffff + 1);
    cursor_.write(OTF2_EvtWriter_ThreadTaskSwitch, scopes_.back().team, 0, generation);
    cursor_.descend();
    open_scope(path, {.kind = Scope::Kind::task, .construct = paths_[path].region, .site = generation});
  }

  /// It is a call that takes no time, beside the one that acquired the lock.
  void release_lock(record::LockReleased release) {
    const auto [known, is_new] = releases_.try_emplace({paths_.parent(scopes_.back().last), release.construct});
    if (is_new) known->second = paths_.child(known->first.first, regions::of_release(release.construct));
    pass_gap(known->second, release.time);
    cursor_.move_to(known->second);
    cursor_.write(OTF2_EvtWriter_ThreadReleaseLock, OTF2_PARADIGM_OPENMP, release.lock, release.turn);
    cursor_.move_to(known->first.first);
  }

  // The ends of a thread

  void begin_thread(Nanoseconds time) {
    if (survey_.is_worker) return;
    pass_gap({}, time);
    is_running_ = true;
    if (survey_.log.header.thread != 0)
      cursor_.write(OTF2_EvtWriter_ThreadBegin, OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_UINT64);
  }

  void stop_thread(Nanoseconds time) {
    leave_ended_team(time);
    while (scopes_.size() > 1) close_scope(time);
    if (is_running_) pass_gap({}, time);
    cursor_.write_switches(std::numeric_limits<Nanoseconds>::max());
    cursor_.move_to({});
    scopes_.back().last = {};
    is_running_ = false;
  }

  /// A log that went on as long as its process ends with the run.
  [[nodiscard]] Nanoseconds end_of_log() const {
    return survey_.log.header.error == 0 ? process_.end_of_run : survey_.log.header.last_seen;
  }

  void end_log() {
    const LogHeader& header = survey_.log.header;
    if (!polls_.empty()) write_polls();
    if (scopes_.back().kind == Scope::Kind::implicit_barrier) leave_ended_team(std::numeric_limits<Nanoseconds>::max());
    if (summary_.has_finalized && scopes_.size() == 1) return stop_thread(cursor_.time());
    const bool is_active = is_running_ || scopes_.size() > 1;
    const bool lasts = scopes_.size() > 1 || (header.thread == 0 && header.error == 0);
    // A call that has logged what it did was about to return.
    if (is_active && survey_.calls_mpi && header.error == 0 && !process_.has_ended && details_.empty()) {
      write_last_state();
      if (lasts) cursor_.advance(end_of_log());
      return stop_thread(cursor_.time());
    }
    stop_thread(lasts ? end_of_log() : header.last_seen);
  }

  void write_last_state() {
    const Nanoseconds seen = survey_.log.header.last_seen;
    if (!scopes_.back().is_call()) {
      const PathId function =
          lessons_.gaps.last_function({scopes_.back().construct, scopes_.back().last, {}, 0, samples_});
      pass_gap({}, seen);
      cursor_.move_to(function);
    }
    cursor_.advance(seen);
    if (is_rehearsal() && !is_in_mpi() && 2 * sleeps_.length > seen - sleeps_.since)
      lessons_.last_sleeps = sleeps_.first;
    if (!is_rehearsal() && !lessons_.last_sleeps)
      process_.last_states.write(*cursor_.events(), survey_.log.header.thread, cursor_.timestamp());
  }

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
  std::optional<record::LastPoll> last_poll_;
};

}  // namespace

ThreadSummary convert_thread(ProcessContext& process, Survey& log, otf2::EventWriter& events) {
  Lessons lessons{Gaps(log.paths)};
  lessons.shortest_calls.assign(log.sites.size(), std::numeric_limits<Nanoseconds>::max());
  const ThreadSummary rehearsed = ThreadConverter(process, log, lessons, nullptr).convert();
  // Below a percent, it is not worth two more records for each call. A part of it lies behind the real call, and moving
  // a send by that much could take it past its receive.
  const bool is_noticeable =
      lessons.overhead > std::max(10 * sampling_period, (process.end_of_run - rehearsed.started) / 100);
  if (is_noticeable) lessons.cost_of_a_call = lessons.overhead / std::max<std::int64_t>(lessons.timed_calls, 1) * 4 / 5;

  ThreadSummary summary = ThreadConverter(process, log, lessons, &events).convert();
  summary.overhead = log.log.header.overhead + lessons.overhead + lessons.loops.overhead();
  return summary;
}

}  // namespace scout::recorder
